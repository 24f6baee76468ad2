"""Moves each plan's `price_…` columns into `prices`, edited or not, so that no plan's prices change."""

from typing import Any

from django.db import migrations, models

ITEMS = [
    *("search_fast", "search_basic", "search_advanced", "answer", "verify", "paper_search"),
    *("page", "page_query", "render", "map", "document"),
]


def gather(apps: Any, schema_editor: Any) -> None:
    for plan in apps.get_model("billing", "Plan").objects.using(schema_editor.connection.alias):
        plan.prices = {item: getattr(plan, f"price_{item}") for item in ITEMS}
        plan.save(update_fields=["prices"])


class Migration(migrations.Migration):
    dependencies = [("billing", "0006_reversals_and_repeats")]

    operations = [
        migrations.AddField("plan", "prices", models.JSONField(blank=True, default=dict, editable=False)),
        migrations.RunPython(gather),
        *(migrations.RemoveField("plan", f"price_{item}") for item in ITEMS),
    ]
