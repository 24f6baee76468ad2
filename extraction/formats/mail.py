"""This module reads an email (.eml): who sent it to whom, its text, and then each attachment."""

import email
import re
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from email.errors import HeaderParseError
from email.header import decode_header
from email.message import Message
from email.utils import parsedate_to_datetime
from itertools import count, islice
from mimetypes import guess_extension

from selectolax.lexbor import LexborHTMLParser

from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.tables import data_tables
from extraction.document import NO_ADDRESS, Document, Omission, Unreadable
from extraction.encodings import Decoded, decode
from extraction.formats import table
from extraction.formats.bundles import with_attachments
from extraction.formats.sections import Written, heading, paragraph
from extraction.formats.text import clean, without_artefacts
from extraction.formats.unzipping import MAX_MEMBERS, Member
from extraction.metadata.strings import tidy
from extraction.nesting import check_nesting

_MOST_PARTS = 5 * MAX_MEMBERS  # An attached message has several parts of its own.
_SHOWN_HEADERS = ("From", "To", "Cc", "Date")
_TEXTS = ("text/plain", "text/html")
_LOCKED = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_ENCODED_WORDS = re.compile(r"=\?[^?\s]+\?[bq]\?[^?]*\?=(?:\s*=\?[^?\s]+\?[bq]\?[^?]*\?=)*", re.I)


def read_email(body: bytes) -> Document:
    message = _parsed(body.removeprefix(b"\xef\xbb\xbf").lstrip())
    if not any(name in message for name in (*_SHOWN_HEADERS, "Subject")):
        raise Unreadable("damaged_file")
    if message.get_content_type() in _LOCKED:
        raise Unreadable("locked_file")
    subject, sender = _header(message, "Subject"), _header(message, "From")
    headers = (f"{name}: {value}" for name in _SHOWN_HEADERS if (value := _header(message, name)))
    blocks, attachments = [heading(subject, 1), paragraph("\n".join(headers))], list[Member]()
    left_out = {"cut_short"} if any(part.defects for part in message.walk() if part.is_multipart()) else set()
    doubts: list[Omission] = []
    for part in _parts(message):
        name, kind = _file_name(part), part.get_content_type()
        if not name and kind in _TEXTS:
            source = _source(part)
            blocks.append(_text(part, source.text))
            doubts += source.doubts
        elif kind.startswith("image/") and part.get_content_disposition() != "attachment":
            left_out.add("pictures")
        elif not kind.endswith("-signature"):
            attachments.append((_attachment_name(name, kind), _content(part)))
    document = with_attachments(blocks, attachments)
    omissions = (*map(Omission, sorted(left_out)), *doubts[:1], *document.omissions)
    return replace(
        document,
        title=tidy(subject) or None,
        author=tidy(sender) or None,
        published=_day(message),
        omissions=omissions,
    )


def _parsed(body: bytes) -> Message:
    made = count(1)

    def new_part() -> Message:
        if next(made) > _MOST_PARTS:
            raise Unreadable("too_many_files", limit=MAX_MEMBERS)
        return Message()

    return email.message_from_bytes(body, new_part)


def _parts(message: Message) -> Iterator[Message]:
    """Yield a message's parts. Among alternatives the last is taken, unless it is blank or only a picture."""
    if message.get_content_maintype() != "multipart" or not isinstance(parts := message.get_payload(), list):
        yield message
        return
    if message.get_content_subtype() == "alternative":
        texts = [
            part for part in parts if isinstance(part, Message) and part.get_content_type() != "text/calendar"
        ]
        richest = list(islice(filter(_has_content, reversed(texts)), 1)) or texts[-1:]
        invitations = [
            part for part in parts if isinstance(part, Message) and part.get_content_type() == "text/calendar"
        ]
        parts = [*richest, *invitations]
    yield from (leaf for part in parts if isinstance(part, Message) for leaf in _parts(part))


def _has_content(message: Message) -> bool:
    texts = (part for part in message.walk() if part.get_content_type() in _TEXTS)
    return any(_file_name(part) for part in message.walk() if part.get_content_maintype() != "image") or any(
        _text(part, _source(part).text).text.strip() for part in texts
    )


def _attachment_name(name: str, kind: str) -> str:
    """A forwarded message is named after its subject, so the name may not say what the file is."""
    is_told_by_type = kind in (*_TEXTS, "message/rfc822") and not table.format_of_name(name)
    return f"{name or 'attachment'}{_extension(kind)}" if is_told_by_type or not name else name


def _content(part: Message) -> bytes:
    inner = part.get_payload(0) if part.is_multipart() else part.get_payload(decode=True)
    if isinstance(inner, Message) and str(part["Content-Transfer-Encoding"]).strip().lower() == "base64":
        with suppress(ValueError):  # The parser does not decode an attached message.
            return b64decode(inner.as_bytes())
    return inner.as_bytes() if isinstance(inner, Message) else inner if isinstance(inner, bytes) else b""


def _source(part: Message) -> Decoded:
    return _decoded(_content(part), part.get_content_charset())


def _text(part: Message, source: str) -> Written:
    if part.get_content_type() == "text/plain":
        return Written(text := clean(without_artefacts(source)), text)
    check_nesting(source)
    outline = visible_outline(LexborHTMLParser(source))
    written = render(outline, data_tables(outline), [True] * len(outline.blocks), set(), NO_ADDRESS)
    return Written(written.markdown, written.text)


def _decoded(content: bytes, charset: str | None) -> Decoded:
    """Mail programs often name the wrong encoding. A stray byte must not lose a message that nobody can mend."""
    label = f"text/plain; charset={charset}" if charset else "text/plain"
    try:
        return decode(content, label, NO_ADDRESS)
    except Unreadable as reason:
        return Decoded(encoding := reason.values["encoding"], content.decode(encoding, "replace"))


def _header(message: Message, name: str) -> str:
    return ", ".join(_words(value) for key, value in message.raw_items() if key.lower() == name.lower())


def _words(value: str) -> str:
    """A header may hold encoded words, or raw bytes in any encoding."""

    def decoded(words: re.Match[str]) -> str:
        with suppress(HeaderParseError):
            return "".join(
                _decoded(p, charset).text if isinstance(p, bytes) else p
                for p, charset in decode_header(words[0])
            )
        return words[0]

    return " ".join(
        _ENCODED_WORDS.sub(decoded, _decoded(value.encode(errors="surrogateescape"), None).text).split()
    )


def _file_name(part: Message) -> str:
    """The headers are decoded first, since the parser would replace raw bytes in a name."""
    named = Message()
    for name in ("Content-Disposition", "Content-Type"):
        named[name] = _header(part, name)
    return tidy(named.get_filename())


def _extension(kind: str) -> str:
    known = table.format_of_type(kind)
    return known.extensions[0] if known else guess_extension(kind) or ""


def _day(message: Message) -> str | None:
    with suppress(ValueError, OverflowError):
        return parsedate_to_datetime(_header(message, "Date")).date().isoformat()
    return None
