import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from django.conf import settings

from indexing.nodes import discard_text_indexes
from kaiwu import environment
from kaiwu.backup import rows, unfinished
from kaiwu.backup.archive import SECRET_KEY, BackupError, Manifest, SavedTable, member_of, opened
from kaiwu.backup.databases import Database, databases_of
from kaiwu.backup.files import restore_files
from kaiwu.backup.schema import DatabaseTable, applied_migrations, known, tables_after


def restore(path: Path) -> tuple[Manifest, str]:
    """Return what was restored, and the secret key that it was saved under."""
    with opened(path) as (archive, manifest), ExitStack() as stack:
        saved_key = archive.read(SECRET_KEY).decode()
        key = environment.text("KAIWU_SECRET_KEY", saved_key)
        is_current = known(manifest.migrations, "backup") == applied_migrations()
        tables = (archive, manifest) if is_current else stack.enter_context(_upgraded(path, key))
        load_tables(*tables, before_commit=lambda: _prepare_commit(archive))
    discard_text_indexes()  # A worker may have begun another from the old rows.
    if key != settings.SECRET_KEY:
        environment.replace_secret_key(settings.KAIWU_DATA_DIR, key)
    unfinished.marker().unlink()
    return manifest, saved_key


def _prepare_commit(archive: ZipFile) -> None:
    """Whatever fails in here leaves the old rows in place."""
    restore_files(archive)
    discard_text_indexes()
    unfinished.marker().touch()


def load_tables(
    archive: ZipFile, manifest: Manifest, before_commit: Callable[[], None] = lambda: None
) -> None:
    """The database must be at the backup's migrations."""
    databases = databases_of(tables_after(known(manifest.migrations, "backup")))
    if {table.name for tables in databases.values() for table in tables} != manifest.tables.keys():
        raise BackupError("The backup's tables are not those of its migrations.")
    with ExitStack() as transactions:
        for database, tables in databases.items():
            transactions.enter_context(database.emptied(tables))
            for table in tables:
                _load_table(archive, database, table, manifest.tables[table.name])
            database.connection.check_constraints()
        before_commit()


def _load_table(archive: ZipFile, database: Database, table: DatabaseTable, saved: SavedTable) -> None:
    if set(saved.columns) != table.fields.keys():
        raise BackupError(f"The backup's columns of {table.name} are not those of its migrations.")
    fields = [table.fields[column] for column in saved.columns]
    member: Any = archive.open(member_of(table.name))
    with io.BufferedReader(member, 1024 * 1024) as lines, database.connection.wrap_database_errors:
        count = database.fill(table, saved.columns, rows.decode(lines, fields, database.connection.vendor))
    if count != saved.rows:
        raise BackupError(f"The backup has {count:,} of the {saved.rows:,} rows of {table.name}.")
    if table.counter:
        database.skip_ids(table, saved.last_id)


@contextmanager
def _upgraded(path: Path, secret_key: str) -> Iterator[tuple[ZipFile, Manifest]]:
    """Yield the backup after a separate process has migrated it in a scratch installation."""
    with TemporaryDirectory(prefix="restoring-", dir=settings.KAIWU_DATA_DIR) as scratch:
        indexes = ("KAIWU_OPENSEARCH_URL", "KAIWU_VECTORS")
        embedded = dict.fromkeys(("KAIWU_DATABASE_URL", "KAIWU_REDIS_URL", "KAIWU_STORAGE", *indexes), "")
        upgraded = Path(scratch, "upgraded.zip")
        run = subprocess.run(
            [sys.executable, "-P", "-m", "kaiwu.backup.upgrading", path, upgraded],
            env={
                **os.environ,
                **embedded,
                "KAIWU_DATA_DIR": scratch,
                "KAIWU_SECRET_KEY": secret_key,  # Migrations store hashes that are keyed with it.
                "DJANGO_SETTINGS_MODULE": "kaiwu.settings",
            },
            capture_output=True,
            text=True,
        )
        if run.returncode:
            raise BackupError(f"The backup could not be migrated to this release:\n{run.stderr}")
        with opened(upgraded) as contents:
            yield contents
