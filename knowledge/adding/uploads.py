"""Parses a multipart body. Django's parser drops a file's folders, which tell two README.md apart."""

from dataclasses import dataclass, field
from email import message_from_string, policy
from typing import Any
from urllib.parse import unquote

from django.utils.translation import gettext_lazy as _
from python_multipart import MultipartParser
from python_multipart.multipart import parse_options_header

from core.errors import ApiError, fill
from extraction.formats.table import format_of_name
from extraction.metadata.strings import tidy

MAX_PARTS = 1000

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
