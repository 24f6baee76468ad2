"""Queues every work for its authors and source, and lets those meet the ones imported from OpenAlex."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from papers.entities.tallies import linking_keys
from papers.store.bodies import encoded
from papers.store.grouping import Member
from papers.store.linking import relink
from papers.store.saving import REPLACE
from papers.store.tables import Tables

_RECORDS_A_STEP = 1000
_QUEUE_WORKS = """
INSERT INTO papers_change (collection, document_id)
SELECT DISTINCT 'mentions', work FROM papers_storedrecord WHERE collection = 'papers'
"""


def link_entities(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    database = schema_editor.connection.alias
    records = apps.get_model("papers", "StoredRecord").objects.using(database).exclude(collection="papers")
    tables, numbers, last = Tables(database), records.order_by("pk").values_list("pk", flat=True), 0
    while step := list(numbers.filter(pk__gt=last)[:_RECORDS_A_STEP]):
        old = list(tables.members("id", step))
        new = list(map(_with_linking_keys, old))
        tables.run(REPLACE, ((each.stored, each.number) for each in new))
        relink(tables, new, old)
        last = step[-1]


def _with_linking_keys(old: Member) -> Member:
    body = old.body.copy()
    body["keys"] = [*old.keys, *linking_keys(old.collection, body["values"])]
    return Member(old.number, old.collection, old.identity, body, encoded(body), old.work)


class Migration(migrations.Migration):
    dependencies = [("papers", "0004_mentions")]

    operations = [migrations.RunPython(link_entities), migrations.RunSQL(_QUEUE_WORKS)]
