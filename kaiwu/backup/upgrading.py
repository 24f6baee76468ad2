"""This program turns an older release's backup into this one's, in an empty data folder."""

import sys
from pathlib import Path

import django
from django.db import connections
from django.db.migrations.executor import MigrationExecutor


def upgrade(old: Path, new: Path) -> None:
    django.setup()
    from core.commands import migrate
    from kaiwu.backup import archive, restoring, saving, schema

    with archive.opened(old) as (contents, manifest):
        migrations = set(schema.known(manifest.migrations, "backup"))
        for connection in connections.all():
            executor = MigrationExecutor(connection)
            everything = executor.migration_plan(executor.loader.graph.leaf_nodes())
            plan = [step for step in everything if (step[0].app_label, step[0].name) in migrations]
            executor.migrate(None, plan)
        restoring.load_tables(contents, manifest)
    migrate()
    saving.save(new)


if __name__ == "__main__":
    upgrade(*map(Path, sys.argv[1:]))
