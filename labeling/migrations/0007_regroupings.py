import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0006_sent_forms'),
    ]

    operations = [
        migrations.CreateModel(
            name='Regrouping',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=60)),
                ('column', models.TextField()),
                ('groups', models.JSONField(default=dict)),
                ('others', models.CharField(blank=True, max_length=200)),
                ('revision', models.PositiveIntegerField(default=1)),
                ('study', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='regroupings', to='labeling.study')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('study', 'name'), name='one_regrouping_per_name')],
            },
        ),
    ]
