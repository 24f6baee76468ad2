"""This module finds and reads the files that the `knowledge add` command names."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from django.utils.translation import gettext_lazy as _

from core.folders import files_under, shown
from extraction.failures import PageFailure
from extraction.files import refusal_of
from extraction.formats.table import PICTURE, format_of_name
from extraction.ocr.installation import ocr_available
from knowledge.adding.files import File, file_items
from knowledge.adding.items import Item


@dataclass(frozen=True, slots=True)
class LocalFile:
    file: File
    size: int
    is_wanted: bool  # The operator named it, or it has a known extension.

    @property
    def path(self) -> Path:
        return Path(self.file.path)


def files_at(typed: str, encoding: str | None) -> Iterator[LocalFile | Item]:
    """Yield the file, or those under the folder, and a failed item for whatever could not be opened."""
    path = Path(os.path.expanduser(typed))  # noqa: PTH111 - pathlib's raises on a name such as ~$a.docx.
    if not typed or not os.path.isdir(path):  # noqa: PTH112 - pathlib's raises if it may not look.
        yield _local(path, typed, path.name, encoding, is_wanted=True)
        return
    errors: list[OSError] = []
    for found in files_under(path, errors.append):
        kind = format_of_name(found.name)
        is_wanted = ocr_available() if kind is PICTURE else bool(kind)
        yield _local(found, str(found), str(found.relative_to(path)), encoding, is_wanted=is_wanted)
    yield from (unopened(error.filename, error) for error in errors)


async def local_items(local: LocalFile, organisation_id: int) -> list[Item]:
    if refusal := refusal_of(local.file.name, local.size):
        return [Item(local.file.name, refusal)]
    try:
        return await file_items(local.file, local.path.read_bytes(), organisation_id)
    except OSError as error:
        return [unopened(local.file.name, error)]


def unopened(name: str, error: OSError) -> Item:
    return Item(shown(name), PageFailure("unopened", _("it cannot be opened: %(why)s"), why=error.strerror))


def is_missing(path: Path) -> bool:
    try:
        path.lstat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _local(
    path: Path, name: str, stored_name: str, encoding: str | None, *, is_wanted: bool
) -> LocalFile | Item:
    try:
        size = path.stat().st_size
    except OSError as error:
        return unopened(name, error)
    if not path.is_file():  # A pipe could not be read twice, and might never end.
        return Item(shown(name), PageFailure("unopened", _("it is not an ordinary file")))
    folder = shown(name.removesuffix(stored_name))
    file = File(shown(name), str(path.resolve()), encoding, is_local=True, folder=folder)
    return LocalFile(file, size, is_wanted)
