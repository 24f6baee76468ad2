import fcntl
import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import mkstemp
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.utils import timezone

from core import __version__
from kaiwu.backup import rows
from kaiwu.backup.archive import SECRET_KEY, Manifest, SavedTable, member_of
from kaiwu.backup.databases import Database, databases_of
from kaiwu.backup.files import save_files
from kaiwu.backup.schema import DatabaseTable, applied_migrations, tables_after

_PARTIAL = ".kaiwu-partial"


def save(path: Path) -> Manifest:
    with _new_archive(path) as archive:
        manifest = _save_tables(archive)
        # Files are saved after the tables, so that every file which a row names has been written.
        manifest.files = save_files(archive)
        archive.writestr(SECRET_KEY, settings.SECRET_KEY)
        manifest.write(archive)
    return manifest


@contextmanager
def _new_archive(path: Path) -> Iterator[ZipFile]:
    """The archive is private from its first byte, and gets its name only once it is whole."""
    _remove_abandoned(path.parent)
    descriptor, partial = mkstemp(_PARTIAL, f"{path.name}.", path.parent)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        with os.fdopen(descriptor, "wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                yield archive
            file.flush()
            os.fsync(descriptor)
            Path(partial).replace(path)
    finally:
        Path(partial).unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """A killed backup leaves its file behind, unlocked. An empty one may be about to be locked."""
    for partial in folder.glob(f"*{_PARTIAL}"):
        with suppress(OSError), partial.open("r+b") as file:
            if file.read(1):
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                partial.unlink()


def _save_tables(archive: ZipFile) -> Manifest:
    manifest = Manifest(__version__, timezone.now().isoformat(), applied_migrations())
    databases = databases_of(tables_after(manifest.migrations))
    with ExitStack() as snapshots:
        for database in databases:
            snapshots.enter_context(database.snapshot())
        for database, tables in databases.items():
            manifest.tables |= {table.name: _save_table(archive, database, table) for table in tables}
    return manifest


def _save_table(archive: ZipFile, database: Database, table: DatabaseTable) -> SavedTable:
    member: Any = archive.open(member_of(table.name), "w", force_zip64=True)
    count = 0
    with io.BufferedWriter(member, 1024 * 1024) as lines, database.connection.wrap_database_errors:
        for row in database.read(table):
            lines.write(rows.encode(row))
            count += 1
    return SavedTable(list(table.fields), count, database.last_id(table) if table.counter else 0)
