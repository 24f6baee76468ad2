"""This module reads the files inside an archive or an email into one document. One that fails is named, and the
rest go in.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, replace

from extraction.document import NO_ADDRESS, Document, Omission, Place, Unreadable
from extraction.formats import table
from extraction.formats.sections import PlacedBlocks, Written, document_of, heading
from extraction.formats.unzipping import (
    MAX_ARCHIVE_BYTES,
    MAX_MEMBERS,
    Member,
    members_of,
    office_kind,
    opened,
)
from extraction.reader import read_document

MAX_NESTING = 3  # An email with a zip file that holds another.


@dataclass
class _Allowance:
    """The limits hold for the outermost file as a whole, or nesting would multiply them."""

    depth: int = 0
    members: int = MAX_MEMBERS
    size: int = MAX_ARCHIVE_BYTES


_allowance: ContextVar[_Allowance] = ContextVar("allowance")


def read_zip(body: bytes) -> Document:
    if office_kind(opened(body).namelist()):
        return read_document(body, table.OPEN_DOCUMENT.media_types[0], NO_ADDRESS)
    with _one_level_deeper() as allowance:
        return _combined([], members_of(body, allowance.members, allowance.size), allowance)


def with_attachments(opening: Sequence[Written], attachments: list[Member]) -> Document:
    with _one_level_deeper() as allowance:
        if len(attachments) > allowance.members:
            raise Unreadable("too_many_files", limit=MAX_MEMBERS)
        return _combined(opening, attachments, allowance)


@contextmanager
def _one_level_deeper() -> Iterator[_Allowance]:
    allowance = _allowance.get(_Allowance())
    if allowance.depth == MAX_NESTING:
        raise Unreadable("nested_too_deep", limit=MAX_NESTING)
    token = _allowance.set(allowance)
    allowance.depth += 1
    try:
        yield allowance
    finally:
        allowance.depth -= 1
        _allowance.reset(token)


def _combined(opening: Sequence[Written], members: list[Member], allowance: _Allowance) -> Document:
    allowance.members -= len(members)
    allowance.size -= sum(len(content) for _name, content in members if isinstance(content, bytes))
    sections, omissions = [PlacedBlocks(None, opening)], list[Omission]()
    for name, content in members:
        found = _read(name, content) if isinstance(content, bytes) else content
        if isinstance(found, Unreadable):
            omissions.append(Omission(found.code, found.values, name))
        else:
            sections += [PlacedBlocks(None, [heading(name, 1)]), *_sections(found)]
            omissions += (replace(each, file=f"{name}/{each.file}".rstrip("/")) for each in _omissions(found))
    if omissions and not opening and len(sections) == 1:
        raise Unreadable(omissions[0].code, **omissions[0].values)
    return document_of(sections, omissions=omissions)


def _read(name: str, content: bytes) -> Document | Unreadable:
    if not (found := table.format_of_name(name) or table.format_of_content(content)):
        return Unreadable("unsupported_type", type=table.extension_of(name) or "?")
    try:
        document = read_document(content, found.media_types[0], NO_ADDRESS)
    except Unreadable as reason:
        return reason
    except MemoryError:
        return Unreadable("too_complex")
    except Exception:
        return Unreadable("unreadable")
    return document if document.text.strip() else Unreadable("picture_inside")


def _omissions(document: Document) -> Iterable[Omission]:
    return [*document.omissions, *[Omission("pictures")] * bool(document.scanned_pages)]


def _sections(document: Document) -> Iterator[PlacedBlocks]:
    """Cut a document at its pages, so that they keep their numbers."""
    marks, texts = (
        [*(starts or [0]), None] for starts in (document.markdown_page_starts, document.text_page_starts)
    )
    for index in range(len(texts) - 1):
        place = document.places[index] if document.places else Place("page", index + 1)
        markdown, text = (
            document.markdown[marks[index] : marks[index + 1]],
            document.text[texts[index] : texts[index + 1]],
        )
        yield PlacedBlocks(
            place if document.text_page_starts else None, [Written(markdown.strip(), text.strip())]
        )
