from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("knowledge", "0014_versions_left_behind"),
    ]

    operations = [
        migrations.RemoveField(
            model_name="ocrjob",
            name="result_price",
        ),
        migrations.RemoveField(
            model_name="ocrpage",
            name="is_billable",
        ),
        migrations.RemoveField(
            model_name="ocrpage",
            name="price",
        ),
        migrations.AddField(
            model_name="crawl",
            name="member_id",
            field=models.BigIntegerField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="ocrjob",
            name="member_id",
            field=models.BigIntegerField(editable=False, null=True),
        ),
    ]
