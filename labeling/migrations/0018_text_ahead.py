import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0017_rearrangements'),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name='hold',
            name='one_open_text_per_rater',
        ),
        migrations.AddField(
            model_name='hold',
            name='is_ahead',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name='participant',
            name='ahead',
            field=models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='labeling.trial'),
        ),
        migrations.AddConstraint(
            model_name='hold',
            constraint=models.UniqueConstraint(condition=models.Q(('packet', None)), fields=('round', 'member', 'is_ahead'), name='one_open_text_and_one_ahead'),
        ),
    ]
