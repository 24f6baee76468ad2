"""A backup is a ZIP file with a manifest, each table as lines of JSON, the stored files and the secret key."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from zipfile import BadZipFile, ZipFile

FORMAT = 1
MANIFEST = "manifest.json"
SECRET_KEY = "secret_key"
FILES = "files/"


class BackupError(Exception):
    pass


@dataclass(frozen=True)
class SavedTable:
    columns: list[str]
    rows: int
    last_id: int  # The highest ever given out. A deleted organisation's must not be given out again.


@dataclass
class Manifest:
    release: str
    created_at: str
    migrations: list[tuple[str, str]]
    tables: dict[str, SavedTable] = field(default_factory=dict)
    files: int = 0

    def write(self, archive: ZipFile) -> None:
        archive.writestr(MANIFEST, json.dumps({"format": FORMAT, **asdict(self)}, indent=1))

    @property
    def summary(self) -> str:
        rows = sum(table.rows for table in self.tables.values())
        return f"{rows:,} rows in {len(self.tables)} tables, and {self.files:,} stored files"


def member_of(table: str) -> str:
    return f"tables/{table}.jsonl"


def stored_files(archive: ZipFile) -> list[str]:
    return [name for name in archive.namelist() if name.startswith(FILES)]


@contextmanager
def opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a backup, after checking every byte of it against its checksum."""
    with path.open("rb") as file:
        try:
            archive = ZipFile(file)
            manifest = _manifest(archive)
            _verify(archive, manifest)
        except (
            BadZipFile,
            zlib.error,
            EOFError,
            LookupError,
            OSError,
            RuntimeError,
            TypeError,
            ValueError,
        ) as error:
            raise BackupError(f"{path} is damaged, or is not a Kaiwu backup ({error}).") from None
        yield archive, manifest


def _manifest(archive: ZipFile) -> Manifest:
    found = json.loads(archive.read(MANIFEST))
    if found["format"] > FORMAT:
        raise BackupError(
            f"This backup is in the format of a newer Kaiwu, {found['release']}. Upgrade first."
        )
    tables = {name: SavedTable(**table) for name, table in found["tables"].items()}
    migrations = [(app, name) for app, name in found["migrations"]]
    return Manifest(found["release"], found["created_at"], migrations, tables, found["files"])


def _verify(archive: ZipFile, manifest: Manifest) -> None:
    if damaged := archive.testzip():
        raise BadZipFile(f"{damaged} fails its checksum")
    for member in [SECRET_KEY, *map(member_of, manifest.tables)]:
        archive.getinfo(member)
    if any({"", ".."} & set(name.split("/")) for name in stored_files(archive)):
        raise BadZipFile("a stored file's name leads out of its folder")
    if len(stored_files(archive)) != manifest.files:
        raise BadZipFile("stored files are missing")
