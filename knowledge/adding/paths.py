"""Files and folders on this machine."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from extraction.failures import PageFailure
from knowledge.adding.files import File, file_item, refusal_of
from knowledge.adding.items import Item
from retrieval.visible import visible

# Hidden files, Office's locks, and what archivers and Windows leave behind.
_UNWANTED = (".", "~$", "__MACOSX", "$RECYCLE.BIN", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class LocalFile:
    file: File
    size: int
    was_named: bool  # By the operator, not found in a folder.

    @property
    def path(self) -> Path:
        return Path(self.file.path)

    @property
    def is_wanted(self) -> bool:
        return self.was_named or bool(self.file.type and Path(self.file.name).suffix)


def files_at(typed: str, encoding: str | None) -> Iterator[LocalFile | Item]:
    """The file, or those under the folder. An item says what could not be opened."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - pathlib's raises on a name such as ~$a.docx.
    if not typed or not os.path.isdir(path):  # noqa: PTH112 - pathlib's raises if it may not look.
        yield _local(path, typed, encoding, was_named=True)
        return
    errors: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not name.startswith(_UNWANTED))
        for found in (Path(folder, name) for name in sorted(names) if not name.startswith(_UNWANTED)):
            yield _local(found, str(found), encoding, was_named=False)
    yield from (unopened(error.filename, error) for error in errors)


async def local_item(local: LocalFile, organisation_id: int) -> Item:
    if refusal := refusal_of(local.file, local.size):
        return Item(local.file.name, refusal)
    try:
        return await file_item(local.file, local.path.read_bytes(), organisation_id)
    except OSError as error:
        return unopened(local.file.name, error)


def unopened(name: str, error: OSError) -> Item:
    return Item(_shown(name), PageFailure("unopened", _("it cannot be opened: %(why)s"), why=error.strerror))


def _local(path: Path, name: str, encoding: str | None, *, was_named: bool) -> LocalFile | Item:
    try:
        size = path.stat().st_size
    except OSError as error:
        return unopened(name, error)
    if not path.is_file():  # A pipe could not be read twice, and might never end.
        return Item(_shown(name), PageFailure("unopened", _("it is not an ordinary file")))
    return LocalFile(File(_shown(name), str(path.resolve()), encoding), size, was_named)


def _shown(name: str) -> str:
    """Whatever the locale, and safe for a terminal."""
    return visible(os.fsencode(name).decode(errors="backslashreplace"))
