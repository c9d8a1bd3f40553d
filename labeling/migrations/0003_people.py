from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0002_stored_results'),
    ]

    operations = [
        migrations.AddField(
            model_name='member',
            name='removed',
            field=models.BooleanField(default=False),
        ),
    ]
