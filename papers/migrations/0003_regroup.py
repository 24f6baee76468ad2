"""Groups the stored records again, so that those which conflict come apart."""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from papers.store.linking import DROP_KEY, relink
from papers.store.tables import Tables

_RECORDS_A_STEP = 1000
_LINKED = """
SELECT DISTINCT record_id FROM papers_key
WHERE "key" IN (SELECT "key" FROM papers_key GROUP BY "key" HAVING COUNT(*) > 1) ORDER BY record_id
"""


def regroup(_apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Each record that shares a key is taken out of the keys and arrives again, and its work is queued."""
    tables = Tables(schema_editor.connection.alias)
    with schema_editor.connection.cursor() as cursor:
        cursor.execute(_LINKED)
        numbers = [number for (number,) in cursor.fetchall()]
    steps = [numbers[start : start + _RECORDS_A_STEP] for start in range(0, len(numbers), _RECORDS_A_STEP)]
    for step in steps:
        tables.run(DROP_KEY, [(key, each.number) for each in tables.members("id", step) for key in each.keys])
    for step in steps:
        relink(tables, list(tables.members("id", step)))


class Migration(migrations.Migration):
    dependencies = [("papers", "0002_providers")]

    operations = [migrations.RunPython(regroup)]
