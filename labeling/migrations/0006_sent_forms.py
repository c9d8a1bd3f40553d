from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('labeling', '0005_people'),
    ]

    operations = [
        migrations.CreateModel(
            name='SentForm',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('form', models.CharField(max_length=64)),
                ('content', models.CharField(max_length=64)),
                ('reply', models.BinaryField(null=True)),
                ('sent_at', models.DateTimeField(auto_now_add=True, db_index=True)),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('form', 'content'), name='form_is_sent_once')],
            },
        ),
    ]
