"""Drops copies of a result, such as one agency's story on several sites."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import islice

from retrieval.chinese import fold
from search.domains import host_and_path
from search.ranking.sites import region_of
from search.results import Result

_SHORTEST = 90  # bytes
_SHINGLE, _LIKENESS, _COMPARED = 3, 0.85, 400
_PROBES, _MOST_MISSES = 12, 4
_SITE_NAME = re.compile(r"\s*(?:\s[-–—]\s|[|｜_]).*")
_NOT_WORDS = re.compile(r"\W+")
# Two versions of a rule may differ in nothing else.
_FACTS = re.compile(r"\d+|[〇零一二两三四五六七八九十百千万亿不未无非没免禁]|not?|never")


@dataclass(frozen=True, slots=True)
class _Original:
    result: Result
    folded: str
    probes: list[str]  # Short stretches from all through it.

    def is_copied_by(self, other: "_Original") -> bool:
        ours, theirs = self.result, other.result
        # Nearly every pair fails this, which costs next to nothing.
        misses = (probe for probe in other.probes if probe not in self.folded)
        if next(islice(misses, _MOST_MISSES, None), None):
            return False
        regions = {region_of(ours.url), region_of(theirs.url)} - {""}
        # A site gives all its `?id=` pages one description, and each region's edition has its own prices and rules.
        if host_and_path(ours.url) == host_and_path(theirs.url) or len(regions) > 1:
            return False
        titles = [fold(_SITE_NAME.sub("", result.title)) for result in (ours, theirs)]
        return (not all(titles) or _alike(titles[0], titles[1])) and _only_trimmed(self.folded, other.folded)


def without_copies(results: Iterable[Result]) -> Iterator[Result]:
    """Lazy, since only the first few are wanted. An organisation's documents neither go nor displace a page."""
    originals: list[_Original] = []
    for result in results:
        if not result.stored and len(result.snippet.encode()) >= _SHORTEST:
            folded = fold(result.snippet)
            step = max(len(folded) // _PROBES, 1)
            candidate = _Original(
                result, folded, [folded[at : at + step] for at in range(0, len(folded), step)]
            )
            if any(original.is_copied_by(candidate) for original in originals):
                continue
            originals.append(candidate)
        yield result


def _only_trimmed(one: str, other: str) -> bool:
    """Copies differ in where they start and stop. One word for another, 調升 for 調降, is another story."""
    ours, theirs = (_NOT_WORDS.sub("", text)[:_COMPARED] for text in (one, other))
    matcher = SequenceMatcher(None, ours, theirs, autojunk=False)
    for change, start, end, their_start, their_end in matcher.get_opcodes():
        at_edge = start == their_start == 0 or (end == len(ours) and their_end == len(theirs))
        changed = ours[start:end] + theirs[their_start:their_end]
        if change == "replace" or (change != "equal" and not at_edge and _FACTS.search(changed)):
            return False
    return matcher.ratio() >= _LIKENESS


def _alike(one: str, other: str) -> bool:
    ours, theirs = _shingles(one), _shingles(other)
    return _FACTS.findall(one) == _FACTS.findall(other) and len(ours & theirs) >= 0.4 * len(ours | theirs)


def _shingles(folded: str) -> set[str]:
    letters = _NOT_WORDS.sub("", folded)
    return {letters[at : at + _SHINGLE] for at in range(len(letters))}
