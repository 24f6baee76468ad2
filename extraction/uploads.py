"""This module receives and parses a multipart body.

Django's parser drops a file's folders, which tell two README.md apart.
"""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from email import message_from_string, policy
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext_lazy as _
from python_multipart import MultipartParser
from python_multipart.multipart import parse_options_header

from core.api.arguments import Arguments
from core.api.fields import invalid
from core.errors import ApiError, fill
from core.resources import PerLoop
from extraction.files import known_encoding
from extraction.formats.table import FORMATS, format_of_name, names_of
from extraction.metadata.strings import tidy
from extraction.turns import Turns

MAX_PARTS = 1000
MAX_BODY = 32 * 1024 * 1024  # Bytes.
FILE_FIELDS = {
    "files": {
        "type": "array",
        "items": {"type": "string", "format": "binary"},
        "description": f"{names_of(FORMATS)}, by extension. Any field name will do.",
    },
    "encoding": {
        "type": "string",
        "description": "A hint, such as big5, for text files too short to show their own.",
    },
}

_SECONDS_FOR_BODY = 300
# This bounds the memory that large bodies take, however many are sent.
_large_bodies = PerLoop(lambda: Turns(each=2, total=4, reserve=4))

# What clients call bytes that were given no file name. Some use the field's name.
_STAND_INS = ("blob", "upload")
_BROKEN = _("The multipart body is broken or cut short.")


@dataclass
class FormPart:
    head: bytearray = field(default_factory=bytearray)
    body: bytearray = field(default_factory=bytearray)

    def names(self) -> tuple[str, str | None]:
        """Return the field's name, and the file's name if the part is a file."""
        headers = message_from_string(self.head.decode(errors="backslashreplace"), policy=policy.HTTP)
        name, filename = headers.get_param("name", "", "content-disposition"), headers.get_filename()
        return str(name), None if filename is None else tidy(unquote(filename, errors="backslashreplace"))


@asynccontextmanager
async def large_body(sent: Arguments, organisation_id: int) -> AsyncIterator[bytes]:
    async with _large_bodies.get().take(organisation_id) if sent.incoming else nullcontext():
        yield await sent.large_body(MAX_BODY, _SECONDS_FOR_BODY)


def form_digest(fields: dict[str, Any], files: list[tuple[str, bytes]]) -> object:
    """A retry has another boundary, so it is known by its parts."""
    return [fields, [(name, hashlib.sha256(file).hexdigest()) for name, file in files]]


def encoding_named(label: str | None) -> str | None:
    try:
        return known_encoding(label) if label else None
    except ValueError:
        raise invalid("encoding", _("must be an encoding such as utf-8, big5 or gb18030.")) from None


def is_multipart(label: bytes) -> bool:
    return label.lower().startswith(b"multipart/form-data")


def read_form(label: bytes, body: bytes) -> tuple[dict[str, Any], list[tuple[str, bytes]]]:
    """Return the fields as JSON would give them, and each file with its name, which may be empty."""
    values: dict[str, list[str]] = {}
    files = []
    try:
        for part in _parts(label, body):
            name, filename = part.names()
            if filename is None:
                values.setdefault(name, []).append(part.body.decode())
            elif filename or part.body:  # A browser sends a file input that was left empty.
                files.append(("" if _is_stand_in(filename, name) else filename, bytes(part.body)))
    except UnicodeDecodeError:
        raise ApiError("invalid_request", _("The request body is not UTF-8.")) from None
    except (ValueError, IndexError):
        raise ApiError("invalid_request", _BROKEN) from None
    return {name: sent if name == "urls" or sent[1:] else sent[0] for name, sent in values.items()}, files


def _is_stand_in(filename: str, field_name: str) -> bool:
    """A field may also be named after its file."""
    return filename in (field_name, *_STAND_INS) and not format_of_name(filename)


def _parts(label: bytes, body: bytes) -> list[FormPart]:
    parts: list[FormPart] = []
    ends: list[bool] = []

    def begin() -> None:
        if len(parts) == MAX_PARTS:
            raise ApiError(
                "invalid_request", fill(_("A call takes at most %(limit)s files."), limit=MAX_PARTS)
            )
        parts.append(FormPart())

    callbacks: Any = {
        "on_part_begin": begin,
        "on_header_field": lambda data, start, end: parts[-1].head.extend(data[start:end] + b": "),
        "on_header_value": lambda data, start, end: parts[-1].head.extend(data[start:end]),
        "on_header_end": lambda: parts[-1].head.extend(b"\r\n"),
        "on_part_data": lambda data, start, end: parts[-1].body.extend(data[start:end]),
        "on_end": lambda: ends.append(True),
    }
    MultipartParser(parse_options_header(label)[1].get(b"boundary", b""), callbacks).write(body)
    if not ends:
        raise ApiError("invalid_request", _BROKEN)
    return parts
