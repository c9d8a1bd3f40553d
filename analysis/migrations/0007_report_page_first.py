from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("analysis", "0006_reviewing_cities"),
    ]

    operations = [
        migrations.AddField(
            model_name="report",
            name="page_ready",
            field=models.BooleanField(db_default=False, default=False),
        ),
    ]
