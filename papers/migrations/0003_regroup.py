"""Queues the records that share a key, for `papers.store.upgrading` to group them again."""

from django.db import migrations

_QUEUE_LINKED = """
INSERT INTO papers_change (collection, document_id)
SELECT DISTINCT 'regroup', record_id FROM papers_key
WHERE "key" IN (SELECT "key" FROM papers_key GROUP BY "key" HAVING COUNT(*) > 1)
"""


class Migration(migrations.Migration):
    dependencies = [("papers", "0002_providers")]

    operations = [migrations.RunSQL(_QUEUE_LINKED)]
