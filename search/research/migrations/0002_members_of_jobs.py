from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("research", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="research",
            name="member_id",
            field=models.BigIntegerField(editable=False, null=True),
        ),
    ]
