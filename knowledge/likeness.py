"""These measures tell an edited page from one that an error or a login has taken over."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from zlib import crc32

Sample = tuple[int, list[int]]  # A text's number of words, and the hashes of some of its phrases.

_WORD = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]|[^\W\u3040-\u9fff\uac00-\ud7af]+")
_WORDS_A_PHRASE = 3
_CHARACTERS_READ = 200_000  # Bounds the time that one page takes.
_PHRASES_A_SAMPLE = 96  # Bounds the memory that a whole site takes.
# These two were chosen by judgement.
_KEPT_BY_AN_EDIT = 0.8  # Share of the old text's phrases.
_SHARED_BY_COPIES = 0.7  # Share of the phrases of two texts, which may differ in an address or a token.


def has_shrunk(old: str, new: str) -> bool:
    return 2 * len(new) <= len(old)


def is_an_edit(old: str, new: str) -> bool:
    """Return whether most of the old text is still there."""
    before = _phrases(old)
    return not has_shrunk(old, new) and len(before & _phrases(new)) >= _KEPT_BY_AN_EDIT * len(before)


def are_copies(one: str, other: str) -> bool:
    first, second = _phrases(one), _phrases(other)
    return len(first & second) >= _SHARED_BY_COPIES * max(len(first), len(second))


def sample_of(text: str) -> Sample:
    """Sample the lowest hashes, so that texts with the same phrases pick the same ones."""
    return len(_words(text)), heapq.nsmallest(_PHRASES_A_SAMPLE, _phrases(text))


def became_alike(changes: Sequence[Sequence[Sample]]) -> list[bool]:
    """Tell, for each page's old and new sample, whether the share that no other page has fell by half.

    Comparing with the old share allows for pages that were always cut from one template.
    """
    before, after = (_own_shares([change[side] for change in changes]) for side in (0, 1))
    return [2 * new < old for old, new in zip(before, after, strict=True)]


def lost_own_text(changes: Sequence[Sequence[Sample]]) -> list[bool]:
    """Tell, for each page's old and new sample, whether the words that no other page has fell by half.

    A paywall keeps an article's opening and adds a notice, which together may be over half as long as it was.
    """
    before, after = (_own_words([change[side] for change in changes]) for side in (0, 1))
    return [2 * new < old for old, new in zip(before, after, strict=True)]


def is_over_a_third(part: int, whole: int) -> bool:
    return 3 * part > whole


def _own_shares(samples: list[Sample]) -> list[float]:
    pages_with = Counter(phrase for _count, phrases in samples for phrase in phrases)
    return [sum(pages_with[phrase] == 1 for phrase in phrases) / len(phrases) for _count, phrases in samples]


def _own_words(samples: list[Sample]) -> list[float]:
    return [count * share for (count, _hashes), share in zip(samples, _own_shares(samples), strict=True)]


def _words(text: str) -> list[str]:
    return _WORD.findall(text[:_CHARACTERS_READ].lower())


def _phrases(text: str) -> set[int]:
    words = _words(text)
    starts = range(max(len(words) - _WORDS_A_PHRASE, 0) + 1)
    return {crc32(" ".join(words[at : at + _WORDS_A_PHRASE]).encode(errors="replace")) for at in starts}
