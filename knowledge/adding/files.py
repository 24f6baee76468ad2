"""A file that is one document."""

from dataclasses import dataclass
from pathlib import PurePosixPath

from django.utils.translation import gettext_lazy as _
from w3lib.encoding import resolve_encoding

from extraction.document import WORD_TYPE
from extraction.failures import PageFailure
from extraction.omissions import scan_warnings
from extraction.pages import read_file
from knowledge.adding.items import Item, identified
from knowledge.drafts import Draft

JSON_LINES = "application/jsonl"
MAX_FILE_BYTES = 50_000_000

_TYPES = {
    **dict.fromkeys((".html", ".htm", ".xhtml"), "text/html"),
    **dict.fromkeys((".md", ".markdown", ".mdx"), "text/markdown"),
    **dict.fromkeys((".txt", ".text", ".rst", ""), "text/plain"),
    **dict.fromkeys((".jsonl", ".ndjson"), JSON_LINES),
    **dict.fromkeys((".docx", ".doc"), WORD_TYPE),
    ".pdf": "application/pdf",
}
_UNSUPPORTED = _("the name must end in .html, .pdf, .md, .txt, .docx or .jsonl")


@dataclass(frozen=True, slots=True)
class File:
    name: str  # As people see it.
    path: str  # Its full path on this machine; or else its name, if it was uploaded with one.
    encoding: str | None = None
    is_local: bool = False
    external_id: str | None = None

    @property
    def type(self) -> str | None:
        return _TYPES.get(_extension(self.name))


def has_known_extension(name: str) -> bool:
    return bool(extension := _extension(name)) and extension in _TYPES


def _extension(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


def known_encoding(label: str) -> str:
    """Raises `ValueError` unless a browser would know it."""
    # Windows users know their encodings by code page.
    label = {"cp950": "big5", "cp936": "gbk", "utf-8-sig": "utf-8"}.get(label := label.strip().lower(), label)
    if not (label.isascii() and resolve_encoding(label)):
        raise ValueError(label)
    return label


def refusal_of(file: File, size: int) -> PageFailure | None:
    """Why it need not be opened."""
    if not file.type:
        return PageFailure("unsupported_type", _UNSUPPORTED)
    if size > MAX_FILE_BYTES:
        message = _("the file is larger than %(megabytes)s MB")
        return PageFailure("too_large", message, megabytes=MAX_FILE_BYTES // 1_000_000)
    return None if size else PageFailure("no_content", _("the file is empty"))


async def file_item(file: File, body: bytes, organisation_id: int) -> Item:
    if refusal := refusal_of(file, len(body)):
        return Item(file.name, refusal)
    label = f"{file.type}; charset={file.encoding}" if file.encoding else file.type
    try:
        document = await read_file(body, str(label), organisation_id=organisation_id)
    except PageFailure as failure:
        return Item(file.name, failure)
    draft = Draft(
        document, name=file.name, key=f"name:{file.path}" if file.is_local else None, source=file.path
    )
    return Item(file.name, identified(draft, file.external_id), tuple(scan_warnings(document.scanned_pages)))
