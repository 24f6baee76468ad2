from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("billing", "0005_free_calls_and_public_plans"),
    ]

    operations = [
        migrations.AddField(
            model_name="idempotentcall",
            name="done_before",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AlterField(
            model_name="entry",
            name="kind",
            field=models.CharField(
                choices=[
                    ("reset", "Monthly credits"),
                    ("allowance", "Change of monthly credits"),
                    ("grant", "Grant"),
                    ("reversal", "Grant reversed"),
                    ("lapse", "Unused at the end of the month"),
                    ("hold", "Hold"),
                    ("settle", "Settled"),
                    ("release", "Released"),
                    ("expire", "Expired"),
                ],
                max_length=16,
                verbose_name="kind",
            ),
        ),
    ]
