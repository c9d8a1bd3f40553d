import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('analysis', '0002_one_store_for_results'),
        ('labeling', '0006_sent_forms'),
    ]

    operations = [
        migrations.CreateModel(
            name='RecordedHypothesis',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.CharField(max_length=200)),
                ('by', models.CharField(max_length=200)),
                ('group', models.TextField()),
                ('versus', models.TextField()),
                ('expect', models.CharField(choices=[('higher', 'Higher'), ('lower', 'Lower'), ('different', 'Different'), ('same', 'Same')], max_length=10)),
                ('margin', models.FloatField(null=True)),
                ('statement', models.TextField()),
                ('recorded_at', models.DateTimeField(auto_now_add=True)),
                ('n_ratings', models.PositiveIntegerField()),
                ('n_model_labels', models.PositiveIntegerField()),
                ('withdrawn_at', models.DateTimeField(null=True)),
                ('n_ratings_when_withdrawn', models.PositiveIntegerField(default=0)),
                ('n_model_labels_when_withdrawn', models.PositiveIntegerField(default=0)),
                ('replaces', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='analysis.recordedhypothesis')),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='hypotheses', to='labeling.study')),
            ],
        ),
    ]
