"""This module reads JSON Lines a line at a time, as one document a line."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from io import TextIOWrapper
from itertools import islice
from typing import IO

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill
from extraction.encodings import BLOCK_BYTES, Decoded, bounded_lines, encoding_of
from extraction.failures import PageFailure
from extraction.omissions import omission_warning
from knowledge.adding.files import File
from knowledge.adding.items import MAX_EXTERNAL_ID, Item, identified, is_usable_id, typed_draft
from knowledge.drafts import Draft, row_key
from knowledge.filing import FIELDS, MAX_KEYS, UNFILED, BadFiling, Filing, filing_of

MAX_LINE = 10_000_000  # Characters.

_FIELDS = ("title", "text", "url")
_ID_FIELDS = ("external_id", "id")  # The first that a row has is its id.
_COUNTED = re.compile(r"\d{1,7}")  # An id that may be no more than the row's place in its file.
_LONGEST_NUMBER = 100  # Digits. Python refuses to parse a whole number of thousands.
_UNUSABLE_ID = fill(
    _("Its id is not a number or a string of up to %(limit)s characters, so it goes by its content."),
    limit=MAX_EXTERNAL_ID,
)
_LEFT_OUT = _("Its %(field)s could not be used in full: %(problem)s")
_UNDECODED = re.compile("[\udc80-\udcff]")


class _Number(str):
    """A title or an id may be a number, and keeps its spelling. In metadata it is a number."""

    def parsed(self) -> int | float:
        return int(self) if self.lstrip("-").isdecimal() and len(self) < _LONGEST_NUMBER else float(self)


# A tab may have been typed into a string.
_JSON = json.JSONDecoder(parse_int=_Number, parse_float=_Number, strict=False, object_pairs_hook=tuple)


def rows_of(file: File, stream: IO[bytes]) -> Iterator[Item]:
    for name, line in lines_of(file, stream):
        if isinstance(line, PageFailure):
            yield Item(name, line)
        elif isinstance(pairs := _pairs(line.text), PageFailure):
            yield Item(name, pairs)
        else:
            item, doubts = _item(name, pairs, file), line.doubts
            yield replace(item, warnings=(*item.warnings, *map(omission_warning, doubts))) if doubts else item


def lines_of(file: File, stream: IO[bytes]) -> Iterator[tuple[str, Decoded | PageFailure]]:
    """Yield each line that is not blank, with its name. An empty file yields one failure."""
    encoding = encoding_of(iter(lambda: stream.read(BLOCK_BYTES), b""), file.encoding)
    stream.seek(0)
    # Bad bytes are kept apart, so that they spoil only their own line.
    text, is_empty = TextIOWrapper(stream, encoding, "surrogateescape"), True
    try:
        for number, line in enumerate(bounded_lines(text, MAX_LINE), 1):
            if line := line.strip(" \t\n\ufeff\x1a\xa0\u3000"):
                is_empty = False
                yield f"{file.name}:{number}", _fault_of(line, encoding) or Decoded(encoding, line)
    except UnicodeDecodeError:  # UTF-16 has bad bytes that cannot be kept apart.
        yield file.name, PageFailure("wrong_encoding", encoding=encoding)
    else:
        if is_empty:
            yield file.name, PageFailure("no_content", _("the file is empty"))
    text.detach()


def _fault_of(line: str, encoding: str) -> PageFailure | None:
    if len(line) > MAX_LINE:
        return PageFailure("too_large", _("the line is longer than %(limit)s characters"), limit=MAX_LINE)
    if _UNDECODED.search(line):
        return PageFailure("wrong_encoding", encoding=encoding)
    return PageFailure("not_text") if "\0" in line else None


def _pairs(line: str) -> list[tuple[str, object]] | PageFailure:
    try:
        pairs = _JSON.decode(line.removesuffix(","))
    except json.JSONDecodeError as error:
        message = _("each line must be one whole JSON object: %(why)s, at column %(column)s")
        return PageFailure("bad_line", message, why=error.msg, column=error.colno)
    except RecursionError:
        return PageFailure("bad_line", _("the line is nested too deeply"))
    if not isinstance(pairs, tuple):
        return PageFailure("bad_line", _("each line must be one JSON object, with title and text"))
    present = ((key.strip().lower(), value) for key, value in pairs if value is not None)
    return [(key, str(value) if isinstance(value, _Number) else value) for key, value in present]


def _item(name: str, pairs: list[tuple[str, object]], file: File) -> Item:
    if isinstance(draft := _draft(pairs), PageFailure):
        return Item(name, draft)
    try:
        filing, warnings = _filing(dict(pairs))
    except BadFiling as error:
        problem = _("%(field)s: %(problem)s")
        return Item(name, PageFailure("bad_line", problem, field=error.field, problem=error.problem))
    draft = replace(draft, name=file.stored_name, source=file.path, is_row=True, filing=filing)
    ids = ((field, value) for field in _ID_FIELDS for key, value in pairs if key == field and value != "")
    field, given = next(ids, ("", ""))
    if not (isinstance(given, str) and is_usable_id(given)):
        return Item(name, draft, (*warnings, _UNUSABLE_ID))
    if field == "id" and _COUNTED.fullmatch(given := given.strip()):
        draft = replace(draft, key_in_file=row_key(file.path, given))
    return Item(name, identified(draft, given.strip()), warnings)


def _filing(row: dict[str, object]) -> tuple[Filing, tuple[Message, ...]]:
    """Exports have fields of these names in every shape, so only a bad collection is worth the loss of the row."""
    if row.keys().isdisjoint(FIELDS):
        return UNFILED, ()
    metadata = row.get("metadata")
    parts: list[dict[str, object]] = [{"published": row.get("published")}, {"metadata": metadata}]
    if metadata and isinstance(metadata, tuple):
        numbered = ((key, value.parsed() if isinstance(value, _Number) else value) for key, value in metadata)
        parts[1:] = [{"metadata": dict([pair])} for pair in islice(numbered, MAX_KEYS)]
        parts += [{"metadata": dict(metadata)}] if len(dict(metadata)) > MAX_KEYS else []
    elif metadata == ():
        parts[1] = {"metadata": {}}
    filing, warnings = filing_of({"collection": row.get("collection")}), []
    for part in parts:
        try:
            filing = filing_of(part).over(filing)
        except BadFiling as error:
            warnings.append(fill(_LEFT_OUT, field=error.field, problem=error.problem))
    return filing, tuple(warnings)


def _draft(pairs: list[tuple[str, object]]) -> Draft | PageFailure:
    fields: dict[str, str] = {}
    for name, value in pairs:
        if name in _FIELDS and (not isinstance(value, str) or fields.setdefault(name, value) != value):
            return PageFailure("bad_line", _("%(field)s must be one string"), field=name)
    return typed_draft(*map(fields.get, _FIELDS))
