import shutil
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage

from core.nodes.parts import MARKER
from kaiwu.backup.archive import FILES, BackupError, stored_files


def is_in_storage(path: Path) -> bool:
    return isinstance(default_storage, FileSystemStorage) and path.parent.resolve().is_relative_to(
        Path(default_storage.location).resolve()
    )


def save_files(archive: ZipFile) -> int:
    return sum(_save_file(archive, name) for name in _names_in(""))


def _names_in(folder: str) -> Iterator[str]:
    with suppress(FileNotFoundError):  # Nothing has been stored yet, or it has just been deleted.
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files if name != MARKER)
        for name in folders:
            yield from _names_in(f"{folder}{name}/")


def _save_file(archive: ZipFile, name: str) -> bool:
    try:
        file = default_storage.open(name)
    except FileNotFoundError:
        return False
    with file, archive.open(FILES + name, "w", force_zip64=True) as member:
        shutil.copyfileobj(file, member)
    return True


def restore_files(archive: ZipFile) -> None:
    """Add the backup's files to the stored ones. If one cannot be written, remove those that were added."""
    added = []
    for member in stored_files(archive):
        name = member.removeprefix(FILES)
        try:
            if not default_storage.exists(name):
                added.append(name)
            elif _digest(default_storage.open(name)) == _digest(archive.open(member)):
                continue
            _restore_file(archive, member, name)
        except Exception as error:  # Each kind of storage has errors of its own.
            with suppress(Exception):
                for each in added:
                    default_storage.delete(each)
            raise BackupError(f"The stored file {name} could not be written ({error}).") from None


def _digest(file: Any) -> bytes:
    digest = sha256()
    with file:
        for chunk in File(file).chunks():
            digest.update(chunk)
    return digest.digest()


def _restore_file(archive: ZipFile, member: str, name: str) -> None:
    with archive.open(member) as content:
        file = File(content, name)
        file.size = archive.getinfo(member).file_size
        default_storage.delete(name)  # Or the storage would choose another name.
        default_storage.save(name, file)
