"""Reads an uploaded or local file into an item."""

from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _
from w3lib.encoding import resolve_encoding

from extraction.failures import PageFailure
from extraction.formats import table
from extraction.omissions import scan_warnings
from extraction.pages import read_file
from knowledge.adding.items import Item, identified
from knowledge.drafts import Draft

MAX_FILE_BYTES = 50_000_000

_UNSUPPORTED = _("the name must end in one of %(extensions)s")


@dataclass(frozen=True, slots=True)
class File:
    name: str  # As people see it.
    path: str  # Its full path on this machine; or else its name, if it was uploaded with one.
    encoding: str | None = None
    is_local: bool = False
    external_id: str | None = None

    @property
    def format(self) -> table.Format | None:
        return table.format_of_name(self.name) if table.extension_of(self.name) else table.TEXT

    @property
    def has_rows(self) -> bool:
        """Each line of such a file is a document of its own."""
        return self.format is table.JSON_LINES


def known_encoding(label: str) -> str:
    """Return the label as browsers spell it, or raise `ValueError` if they would not know it."""
    # Windows users know their encodings by code page.
    label = {"cp950": "big5", "cp936": "gbk", "utf-8-sig": "utf-8"}.get(label := label.strip().lower(), label)
    if not (label.isascii() and resolve_encoding(label)):
        raise ValueError(label)
    return label


def refusal_of(file: File, size: int) -> PageFailure | None:
    """Return the failure that the file's name or size shows without its being opened."""
    if not file.format:
        return PageFailure("unsupported_type", _UNSUPPORTED, extensions=" ".join(table.BY_EXTENSION))
    if size > MAX_FILE_BYTES:
        message = _("the file is larger than %(megabytes)s MB")
        return PageFailure("too_large", message, megabytes=MAX_FILE_BYTES // 1_000_000)
    return None if size else PageFailure("no_content", _("the file is empty"))


async def file_item(file: File, body: bytes, organisation_id: int) -> Item:
    if refusal := refusal_of(file, len(body)):
        return Item(file.name, refusal)
    assert file.format
    label = file.format.media_types[0] + (f"; charset={file.encoding}" if file.encoding else "")
    try:
        document = await read_file(body, label, organisation_id=organisation_id)
    except PageFailure as failure:
        return Item(file.name, failure)
    draft = Draft(
        document, name=file.name, key=f"name:{file.path}" if file.is_local else None, source=file.path
    )
    return Item(file.name, identified(draft, file.external_id), tuple(scan_warnings(document.scanned_pages)))
