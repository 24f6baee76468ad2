"""Copies of a result, such as one agency's story on several sites, are dropped."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from search.domains import host_and_path
from search.ranking.sites import region_of
from search.results import Result

# These were chosen by judgement.
_SHORTEST = 90  # Bytes. Shorter snippets are often equal by chance.
_COMPARED = 400  # Letters from the start of a snippet.
_LEAST_OVERLAP = 0.85  # The share of two snippets that must be the same run of letters.
_SHINGLE = 3  # Letters in each piece by which titles are compared.
_LEAST_TITLE_OVERLAP = 0.4  # The share of those pieces that two titles must have in common.

_SITE_NAME = re.compile(r"\s*(?:\s[-–—]\s|[|｜_]).*")
_NOT_WORDS = re.compile(r"\W+")
_ASCII_NOT_WORDS = bytes(code for code in range(128) if _NOT_WORDS.match(chr(code)))
# Two versions of a rule may differ in nothing else.
_FACTS = re.compile(r"\d+|[〇零一二两三四五六七八九十百千万亿不未无非没免禁]|not?|never")


class _Page(NamedTuple):
    url: str
    title: str
    letters: str  # Of its snippet.


def without_copies(results: Iterable[Result], fold: Callable[[str], str]) -> Iterator[Result]:
    """It is lazy, since only the first few are wanted. A stored document is never a copy or an original."""
    originals: list[_Page] = []
    for result in results:
        if not result.stored and len(result.snippet.encode()) >= _SHORTEST:
            title, _break, snippet = fold(result.text).partition("\n")
            page = _Page(result.url, title, _letters(snippet)[:_COMPARED])
            # Any overlap that is large enough holds the middle third, so one search rules out most pairs.
            third = len(page.letters) // 3
            middle = page.letters[third:-third]
            if any(
                (at := each.letters.find(middle)) >= 0 and _is_copy(page, each, at - third)
                for each in originals
            ):
                continue
            originals.append(page)
        yield result


def _is_copy(page: _Page, original: _Page, offset: int) -> bool:
    """Copies differ only in where they start and stop. One word for another, 調升 for 調降, is another story."""
    ours, theirs = page.letters[max(-offset, 0) :], original.letters[max(offset, 0) :]
    if not (ours.startswith(theirs) or theirs.startswith(ours)):
        return False
    if 2 * min(len(ours), len(theirs)) <= _LEAST_OVERLAP * (len(page.letters) + len(original.letters)):
        return False
    return _titles_agree(page.title, original.title) and not _are_editions(page.url, original.url)


def _are_editions(url: str, other: str) -> bool:
    """A site gives all its `?id=` pages one description, and each region's edition has its own prices and rules."""
    return host_and_path(url) == host_and_path(other) or len({region_of(url), region_of(other)} - {""}) > 1


def _titles_agree(one: str, other: str) -> bool:
    (our_facts, ours), (their_facts, theirs) = _facts_and_shingles(one), _facts_and_shingles(other)
    if not (ours and theirs):
        return True
    return our_facts == their_facts and len(ours & theirs) >= _LEAST_TITLE_OVERLAP * len(ours | theirs)


@lru_cache(256)  # Results that share one snippet have each title compared with every other.
def _facts_and_shingles(title: str) -> tuple[list[str], set[str]]:
    title = _SITE_NAME.sub("", title)
    letters = _letters(title)
    return _FACTS.findall(title), {letters[at : at + _SHINGLE] for at in range(len(letters))}


def _letters(text: str) -> str:
    return (
        text.encode().translate(None, _ASCII_NOT_WORDS).decode()
        if text.isascii()
        else _NOT_WORDS.sub("", text)
    )
