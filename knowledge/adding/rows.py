"""JSON Lines, read a line at a time."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from io import TextIOWrapper
from typing import IO

from django.utils.translation import gettext_lazy as _
from w3lib.encoding import html_encoding

from extraction.failures import PageFailure
from knowledge.adding.files import File
from knowledge.adding.items import Item, Namesakes, typed_draft
from knowledge.store import Draft

MAX_LINE = 10_000_000

_FIELDS = ("title", "text", "url")
_UNDECODED = re.compile("[\udc80-\udcff]")
# A title may be a number, and keeps its spelling. A tab may have been typed into a string.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str, strict=False, object_pairs_hook=tuple)


def rows_of(file: File, stream: IO[bytes], namesakes: Namesakes) -> Iterator[Item]:
    for name, line in lines_of(file, stream):
        content = line if isinstance(line, PageFailure) else _draft(line)
        yield Item(name, _as_row(content, file, namesakes) if isinstance(content, Draft) else content)


def lines_of(file: File, stream: IO[bytes]) -> Iterator[tuple[str, str | PageFailure]]:
    """Each line that is not blank, by name. At least one, so that an empty file is reported."""
    encoding = html_encoding(f"text/plain; charset={file.encoding or 'utf-8'}", stream.read(4))
    stream.seek(0)
    # Bad bytes are kept apart, so that they spoil only their own line.
    text, is_empty = TextIOWrapper(stream, encoding, "surrogateescape"), True
    try:
        for number, line in enumerate(_bounded_lines(text), 1):
            if line := line.strip(" \t\n\ufeff\x1a\xa0\u3000"):
                is_empty = False
                yield f"{file.name}:{number}", _fault_of(line, encoding) or line
    except UnicodeDecodeError:  # UTF-16 has bad bytes that cannot be kept apart.
        yield file.name, PageFailure("wrong_encoding", encoding=encoding)
    else:
        if is_empty:
            yield file.name, PageFailure("no_content", _("the file is empty"))
    text.detach()


def _bounded_lines(text: IO[str]) -> Iterator[str]:
    while line := (rest := text.readline(MAX_LINE + 1)):
        while rest and not rest.endswith("\n"):
            rest = text.readline(MAX_LINE)
        yield line


def _fault_of(line: str, encoding: str) -> PageFailure | None:
    if len(line) > MAX_LINE:
        return PageFailure("too_large", _("the line is longer than %(limit)s characters"), limit=MAX_LINE)
    if _UNDECODED.search(line):
        return PageFailure("wrong_encoding", encoding=encoding)
    return PageFailure("not_text") if "\0" in line else None


def _draft(line: str) -> Draft | PageFailure:
    try:
        pairs = _JSON.decode(line.removesuffix(","))
    except json.JSONDecodeError as error:
        message = _("each line must be one whole JSON object: %(why)s, at column %(column)s")
        return PageFailure("bad_line", message, why=error.msg, column=error.colno)
    except RecursionError:
        return PageFailure("bad_line", _("the line is nested too deeply"))
    if not isinstance(pairs, tuple):
        return PageFailure("bad_line", _("each line must be one JSON object, with title and text"))
    fields: dict[str, str] = {}
    for key, value in pairs:
        if (name := key.strip().lower()) not in _FIELDS or value is None:
            continue
        if not isinstance(value, str) or fields.setdefault(name, value) != value:
            return PageFailure("bad_line", _("%(field)s must be one string"), field=name)
    return typed_draft(*map(fields.get, _FIELDS))


def _as_row(draft: Draft, file: File, namesakes: Namesakes) -> Draft:
    """A title names a row only within its file, and rows that share a name go by their order."""
    key = draft.named_as if draft.url else f"row:{file.path}\0{draft.document.title or ''}"
    if number := namesakes.number_of(replace(draft, key=key)):
        key = f"{key}\0{file.path}\0{number}"
    return Draft(replace(draft.document, title=draft.title), draft.url, file.name, key)
