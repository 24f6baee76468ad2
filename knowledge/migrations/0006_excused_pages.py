from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('knowledge', '0005_true_identities'),
    ]

    operations = [
        migrations.AddField(
            model_name='savedpage',
            name='is_excused',
            field=models.BooleanField(default=False),
        ),
    ]
