from django.db import migrations, models


class Migration(migrations.Migration):
    # Renaming a model renames its content type, so that table must have its final shape.
    dependencies = [("analysis", "0001_initial"), ("contenttypes", "0002_remove_content_type_name")]

    operations = [
        # Both held only what a worker works out again when a page is next opened.
        migrations.DeleteModel(name="Result"),
        migrations.DeleteModel(name="Summary"),
        migrations.RenameModel(old_name="Corpus", new_name="ScoredCorpus"),
        migrations.AddField(model_name="textmeasures", name="others", field=models.JSONField(null=True)),
    ]
