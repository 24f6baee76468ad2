"""This module reads a file that was uploaded or named on the command line.

Its extension stands in for a content type.
"""

from django.utils.translation import gettext_lazy as _
from w3lib.encoding import resolve_encoding

from extraction.bodies import MAX_FILE_BYTES
from extraction.document import Document
from extraction.failures import PageFailure
from extraction.formats import table
from extraction.pages import read_file
from extraction.view import MAIN_CONTENT, View

_UNSUPPORTED = _("the name must end in one of %(extensions)s")


def format_of_file(name: str) -> table.Format | None:
    return table.format_of_name(name) if table.extension_of(name) else table.TEXT


def known_encoding(label: str) -> str:
    """Return the label as browsers spell it, or raise `ValueError` if they would not know it."""
    # Windows users know their encodings by code page.
    label = {"cp950": "big5", "cp936": "gbk", "utf-8-sig": "utf-8"}.get(label := label.strip().lower(), label)
    if not (label.isascii() and resolve_encoding(label)):
        raise ValueError(label)
    return label


def refusal_of(name: str, size: int) -> PageFailure | None:
    """Return the failure that the file's name or size shows without its being opened."""
    if not format_of_file(name):
        return PageFailure("unsupported_type", _UNSUPPORTED, extensions=" ".join(table.BY_EXTENSION))
    if size > MAX_FILE_BYTES:
        message = _("the file is larger than %(megabytes)s MB")
        return PageFailure("too_large", message, megabytes=MAX_FILE_BYTES // 1_000_000)
    return None if size else PageFailure("no_content", _("the file is empty"))


def content_type_of(name: str, encoding: str | None) -> str:
    label = (format_of_file(name) or table.TEXT).media_types[0]
    return f"{label}; charset={encoding}" if encoding else label


async def read_named_file(
    name: str, body: bytes, encoding: str | None, *, organisation_id: int, view: View = MAIN_CONTENT
) -> Document:
    """Return the document, or raise `PageFailure`."""
    if refusal := refusal_of(name, len(body)):
        raise refusal
    return await read_file(body, content_type_of(name, encoding), organisation_id=organisation_id, view=view)
