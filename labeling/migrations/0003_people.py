import django.db.models.deletion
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
        migrations.AddField(
            model_name='trial',
            name='n_late',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.CreateModel(
            name='TrialCorrection',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('seconds', models.FloatField(null=True)),
                ('created_at', models.DateTimeField(auto_now_add=True)),
                ('trial', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='corrections', to='labeling.trial')),
            ],
        ),
    ]
