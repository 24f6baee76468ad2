"""This module counts characters and words in many texts at once, since a loop would take most of a page's time."""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]

CHARACTER_KINDS = (
    "letter",
    "capital",
    "han",
    "digit",
    "comma",
    "stop",
    "colon",
    "question",
    "bar",
    "money",
    "other",
)
_LETTER, _CAPITAL, _HAN, _DIGIT = map(CHARACTER_KINDS.index, ("letter", "capital", "han", "digit"))
_PUNCTUATION = {
    "comma": ",，、;；",
    "stop": ".。!！",
    "colon": ":：",
    "question": "?？",
    "bar": "|｜>»›·•/",
    "money": "$€£¥￥",
}
_SPACE = len(CHARACTER_KINDS)
_HAN_RANGES = ((0x3040, 0x3100), (0x3400, 0xA000), (0xAC00, 0xD7B0), (0xF900, 0xFB00))
_LAST_CODE = 0xFFFF


class HashedTerms:
    """This holds the words of some texts, and their pairs of Han characters, as hashes."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._size = len(texts)
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        codes = np.frombuffer(f" {' '.join(texts)} ".encode("utf-32-le", "replace"), np.uint32)
        codes = np.minimum(codes, _LAST_CODE, dtype=np.intp)
        kind_of, value_of = _tables()
        self._kinds: NDArray[np.uint8] = kind_of.take(codes)
        self._ends: Integers = (self.lengths + 1).cumsum()
        self._text_of = np.concatenate(([0], np.repeat(np.arange(len(texts)), self.lengths + 1)))
        self.hashes, starts = _hashes(self._kinds, value_of.take(codes))
        self.owners = self._text_of[starts]

    def characters(self) -> Floats:
        """Count each text's characters, with a row for each of `CHARACTER_KINDS`."""
        counts = np.bincount(self._text_of * (_SPACE + 1) + self._kinds, minlength=self._size * (_SPACE + 1))
        return counts.reshape(self._size, -1).T[:_SPACE].astype(np.float64)

    def last_kinds(self) -> Integers:
        return np.asarray(self._kinds[self._ends - 1], np.int64)

    def total(self, values: NDArray[np.float64 | np.bool_] | None = None) -> Floats:
        """Sum over each text a value that each term has, or count the terms."""
        return np.bincount(self.owners, values, self._size).astype(np.float64)


def _hashes(kinds: NDArray[np.uint8], values: NDArray[np.uint64]) -> tuple[Integers, Integers]:
    pairs = values[:-1] * (values[1:] >> np.uint64(17) | np.uint64(1))
    is_letter, is_han = kinds <= _CAPITAL, kinds == _HAN
    edges = np.flatnonzero(is_letter[1:] != is_letter[:-1])
    starts, lasts = edges[::2] + 1, edges[1::2]
    sums = np.cumsum(pairs)
    han_starts = np.flatnonzero(is_han[:-1] & is_han[1:])
    hashes = np.concatenate((sums[lasts - 1] - sums[starts - 1] + values[starts], pairs[han_starts]))
    return (hashes >> np.uint64(20)).astype(np.int64), np.concatenate((starts, han_starts))


@cache
def _tables() -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
    """Return each character's kind, and a scrambled number for it that ignores case."""
    kinds = np.full(_LAST_CODE + 1, CHARACTER_KINDS.index("other"), np.uint8)
    values = np.arange(1, _LAST_CODE + 2, dtype=np.uint64)
    categories = {"Ll": _LETTER, "Lo": _LETTER, "Mn": _LETTER, "Mc": _LETTER, "Lu": _CAPITAL, "Nd": _DIGIT}
    for code in range(0x2000):
        kinds[code] = categories.get(unicodedata.category(chr(code)), kinds[code])
        values[code] = ord(chr(code).lower()[0]) + 1
    for start, end in _HAN_RANGES:
        kinds[start:end] = _HAN
    for name, characters in _PUNCTUATION.items():
        kinds[list(map(ord, characters))] = CHARACTER_KINDS.index(name)
    kinds[ord(" ")] = _SPACE
    for _ in range(2):
        values *= np.uint64(0x9E3779B97F4A7C15)
        values ^= values >> np.uint64(29)
    return kinds, values
