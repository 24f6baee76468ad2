"""This module cuts a long text into pieces, for `max_chars` and `start`."""

import re
from typing import NamedTuple

from retrieval.passages import sentence_spans

# To end cleanly, a piece may fall short of its limit by half, up to this many characters (by judgement).
_LOOK_BACK = 2000


class Piece(NamedTuple):
    text: str
    next_start: int | None  # None for the last piece.


def cut(text: str, *, start: int = 0, max_chars: int | None = None) -> Piece:
    """Offsets count code points. Following `next_start` gives pieces that join back to exactly the text."""
    if max_chars is None or start + max_chars >= len(text):
        return Piece(text[start:], None)
    latest = start + max_chars
    earliest = latest - min(max_chars // 2, _LOOK_BACK)
    end = earliest + _last_break(text[earliest : latest + 1])
    return Piece(text[start:end], end)


def _last_break(tail: str) -> int:
    starts = (
        _ends_of(r"\n\n(?=.)", tail)
        or _ends_of(r"\n(?=.)", tail)
        or [start for start, _end in sentence_spans(tail)[1:]]
        or _ends_of(r"[\s，；、](?=\S)", tail)
    )
    return starts[-1] if starts else len(tail) - 1


def _ends_of(pattern: str, text: str) -> list[int]:
    return [match.end() for match in re.finditer(pattern, text)]
