"""Queues every work for its authors and source, and every imported author and source for its linking keys."""

from django.db import migrations

_QUEUE_ENTITIES = """
INSERT INTO papers_change (collection, document_id)
SELECT 'rekey', id FROM papers_storedrecord WHERE collection <> 'papers'
"""
_QUEUE_WORKS = """
INSERT INTO papers_change (collection, document_id)
SELECT DISTINCT 'mentions', work FROM papers_storedrecord WHERE collection = 'papers'
"""


class Migration(migrations.Migration):
    dependencies = [("papers", "0004_mentions")]

    operations = [migrations.RunSQL(_QUEUE_ENTITIES), migrations.RunSQL(_QUEUE_WORKS)]
