"""This module cuts a text into passages, and groups them into sections. Offsets slice back to the text exactly.

Words are matched in a whole section, where they have their context. The embedder reads only a passage's worth.
"""

import math
from dataclasses import dataclass
from hashlib import blake2b

from retrieval.chinese import to_simplified
from retrieval.passages import PASSAGE_SIZE, sentence_spans

_PASSAGES_A_SECTION = 6
_TITLE_BYTES = 60

Span = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Section:
    title: str
    text: str
    start: int  # Its offset in the document.
    spans: tuple[Span, ...]  # The spans of its passages in `text`.

    @property
    def passages(self) -> dict[int, Span]:
        """Return the spans by a key that depends on the words alone, so that a vector outlives an edit elsewhere."""
        return {_key(self._titled(span)): span for span in self.spans}

    def for_embedder(self, span: Span) -> str:
        return to_simplified(self._titled(span))

    def _titled(self, span: Span) -> str:
        title = self.title.encode()[:_TITLE_BYTES].decode(errors="ignore")
        return f"{title}\n{self.text[span[0] : span[1]]}".strip()


def sections_of(title: str, text: str) -> list[Section]:
    """The sections are of even sizes, so that the last is no scrap."""
    spans = passage_spans(text)
    count = math.ceil(len(spans) / _PASSAGES_A_SECTION)
    groups = (spans[len(spans) * n // count : len(spans) * (n + 1) // count] for n in range(count))
    return [_section(title, text, group) for group in groups]


def passage_spans(text: str) -> list[Span]:
    """Return runs of whole sentences, each within `PASSAGE_SIZE`."""
    spans: list[Span] = []
    for start, end in sentence_spans(text):
        joins = spans and len(text[spans[-1][0] : end].encode()) <= PASSAGE_SIZE
        spans.append((spans.pop()[0] if joins else start, end))
    return spans


def _section(title: str, text: str, spans: list[Span]) -> Section:
    first, last = spans[0][0], spans[-1][1]
    return Section(
        title, text[first:last], first, tuple((start - first, end - first) for start, end in spans)
    )


def _key(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(), digest_size=8).digest()) >> 1
