"""This module cuts a full text into the chunks that a semantic search returns. Offsets count UTF-8 bytes."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from retrieval.passages import sentence_spans

_MOST_BYTES = 1200  # Two passages, which is about a paragraph. Chosen by judgement.
_LEAST_BYTES = 200  # A shorter run is a scrap, and goes on past a heading or a page.
_HEADING = re.compile(r"#{1,6} ")
# A list of references has every word of a subject and says nothing about it.
_REFERENCES = re.compile(
    r"[#*\s\d.]*(?:references?|bibliography|literature cited|[参參]考文[献獻])[*\s:：]*", re.I
)


@dataclass(frozen=True, slots=True)
class Chunk:
    text: str
    offset: int
    page: int | None  # It counts from 1.


def chunks_of(markdown: str, page_starts: Sequence[int] = ()) -> Iterator[Chunk]:
    counted = offset = 0
    for start, end in _spans(markdown, page_starts):
        offset += len(markdown[counted:start].encode())
        counted = start
        yield Chunk(markdown[start:end], offset, bisect_right(page_starts, start) or None)


def _spans(text: str, page_starts: Sequence[int]) -> list[tuple[int, int]]:
    """Return runs of whole sentences. A run starts afresh at a heading or a page, unless that would leave a scrap."""
    spans: list[tuple[int, int]] = []
    in_references = is_broken = False
    for start, end in sentence_spans(text):
        is_heading = bool(_HEADING.match(text, start)) and text[start - 1 : start] in "\n"
        if is_heading:
            in_references = bool(_REFERENCES.fullmatch(text, start, end))
        if in_references:
            is_broken = True
            continue
        first = spans[-1][0] if spans and not is_broken else None
        if first is not None and len(text[first:end].encode()) <= _MOST_BYTES:
            is_boundary = is_heading or bisect_right(page_starts, first) != bisect_right(page_starts, start)
            if not (is_boundary and len(text[first:start].encode()) >= _LEAST_BYTES):
                start = spans.pop()[0]
        spans.append((start, end))
        is_broken = False
    return spans
