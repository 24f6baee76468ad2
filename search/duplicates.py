"""Drops copies of a result, such as one agency's story on several sites."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from retrieval.chinese import fold
from search.domains import host_and_path
from search.results import Result
from search.sources import region_of

_SHORTEST = 90  # bytes
_SHINGLE, _LIKENESS = 3, 0.8
_SITE_NAME = re.compile(r"\s*(?:\s[-–—]\s|[|｜_]).*")
_NOT_WORDS = re.compile(r"\W+")
# Two versions of a rule may differ in nothing else.
_FACTS = re.compile(r"\d+|[〇零一二两三四五六七八九十百千万亿不未无非没免禁]|\b(?:no|not|never)\b|n't")


@dataclass(frozen=True, slots=True)
class _Original:
    result: Result
    folded: str

    def is_copied_by(self, other: "_Original") -> bool:
        ours, theirs = self.result, other.result
        if not any(other.folded[at : at + 10] in self.folded for at in (5, len(other.folded) // 2)):
            return False
        regions = {region_of(ours.url), region_of(theirs.url)} - {""}
        # A site gives all its `?id=` pages one description, and each region's edition has its own prices and rules.
        if host_and_path(ours.url) == host_and_path(theirs.url) or len(regions) > 1:
            return False
        titles = [fold(_SITE_NAME.sub("", result.title)) for result in (ours, theirs)]
        return _alike(self.folded, other.folded, _LIKENESS) and (
            not all(titles) or _alike(titles[0], titles[1], 0.4)
        )


def without_copies(results: Iterable[Result]) -> Iterator[Result]:
    """Lazy, since only the first few are wanted."""
    originals: list[_Original] = []
    for result in results:
        if len(result.snippet.encode()) >= _SHORTEST:
            candidate = _Original(result, fold(result.snippet))
            if any(original.is_copied_by(candidate) for original in originals):
                continue
            originals.append(candidate)
        yield result


def _alike(one: str, other: str, likeness: float) -> bool:
    ours, theirs = _shingles(one), _shingles(other)
    return _FACTS.findall(one) == _FACTS.findall(other) and len(ours & theirs) >= likeness * len(
        ours | theirs
    )


def _shingles(folded: str) -> set[str]:
    letters = _NOT_WORDS.sub("", folded)
    return {letters[at : at + _SHINGLE] for at in range(len(letters))}
