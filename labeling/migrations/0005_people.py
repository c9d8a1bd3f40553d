import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0004_accepted_majorities'),
    ]

    operations = [
        migrations.AddField(
            model_name='member',
            name='removed',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='participant',
            name='completion_code',
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name='participant',
            name='is_repeat',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='participant',
            name='task_session_digest',
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name='participant',
            name='task_study_digest',
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name='trial',
            name='n_late',
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name='participant',
            name='outcome',
            field=models.CharField(blank=True, choices=[('finished', 'finished'), ('no_texts', 'finished early: no texts left'), ('failed', 'failed the test'), ('skipped', 'skipped most texts'), ('full', 'found the study full')], max_length=12),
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
