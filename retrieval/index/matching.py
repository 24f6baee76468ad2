"""This is the first stage of a search: it matches documents by words and by meaning, and fuses the two lists."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from retrieval.chinese import has_han
from retrieval.index.conditions import EVERYTHING, Condition
from retrieval.index.layout import Piece
from retrieval.index.listing import ONE_EACH, Spread
from retrieval.index.sections import Section
from retrieval.index.snippets import narrowed, rows_in, snippet
from retrieval.index.terms import IndexQuestion
from retrieval.index.text import MatchingIndex, Scored
from retrieval.index.vectors import NearestVectors, Vector
from retrieval.passages import Passage

_FUSED = 50  # Matches taken from each list.
_PASSAGES_A_MATCH = 4  # Nearest passages that are looked up for each of those.
LONGEST_TITLE = 200  # Bytes of a title that are read with a passage.
_FEW_WORDS = 0.2  # With less coverage than this, a match was found by its meaning.
_RUNNERS_UP = 5  # Further sections of a table in which a better row is sought. By judgement.
_LEAST_COSINE = 0.2  # A passage that is farther from the query is no match.
_WORDS_IN_FUSION = 0.8  # Of cosine, for the BM25 of a section that has every term.
_WORDS_IN_PASSAGE = 0.8  # Of cosine, for a passage that covers the whole question.
# Another embedder's cosines are on a scale of its own, and are spread over what is usual for the local one's.
_USUAL_COSINES = (0.25, 0.55)
# A few documents cannot show which words are rare, so these unseen ones keep the weights nearly even.
_UNSEEN_SECTIONS = 30


@dataclass(frozen=True)
class Meaning:
    vectors: NearestVectors
    query: Vector
    is_local: bool = True  # The local embedder made them.


@dataclass(frozen=True)
class Match:
    document: int
    version: str
    section: Section
    found: Piece  # The section's passage that matches best.
    question: IndexQuestion
    rarity: Callable[[str], float]
    score: float  # Words and meaning together, which orders the first stage.
    words: float  # BM25, as a share of that of a section that has every term once.
    cosine: float  # Of its passage and the question, or 0 in a search by words alone.
    place_by_meaning: int | None  # Its rank by meaning, from 0.
    out_of: int  # How many sections the index has.

    @cached_property
    def is_translation(self) -> bool:
        """Tell whether the section is in Chinese and the question is not, or the other way round."""
        return has_han(self.section.text) != has_han(self.question.terms.query)

    @cached_property
    def coverage(self) -> float:
        """Return how much of the question the section mentions."""
        return self._coverage_of(self.section.searched_text)

    @cached_property
    def focus(self) -> float:
        """Return how much of the question is in one place."""
        labels = f"{self.section.title}\n{self.found.heading}\n{self.found.header}"
        question = self.question
        return question.focus(question.fold(labels), question.fold(self.section.text), self.rarity)

    @property
    def is_by_meaning(self) -> bool:
        return bool(self.cosine) and (self.is_translation or self.coverage < _FEW_WORDS)

    @cached_property
    def piece(self) -> Piece:
        """Return the row or the sentences that match best."""
        return narrowed(self.section, self.found, self.question, self._coverage_of)

    @cached_property
    def passage(self) -> Passage:
        """Return what a result shows of it, with its offsets in the document."""
        return snippet(self.section, self.piece, self._coverage_of)

    def mentions(self, name: str) -> bool:
        return self.question.is_named_in(name, self.section.searched_text)

    def _coverage_of(self, text: str) -> float:
        return self.question.coverage(self.question.fold(text), self.rarity)


class _Place(NamedTuple):
    version: str
    section: Section
    piece: Piece
    cosine: float


class Matcher:
    """A matcher makes one search of one index."""

    def __init__(
        self,
        index: MatchingIndex,
        question: IndexQuestion,
        where: Condition,
        meaning: Meaning | None,
        spread: Spread = ONE_EACH,
    ) -> None:
        self._spread = spread
        self._index, self._question, self._where, self._meaning = index, question, where, meaning
        index.expect(question)
        self._weights = index.worth_asking(question.weights)
        self._full_score = index.full_score(term for term in question.own if term in self._weights) or 1
        self._rarity: Callable[[str], float] = cache(
            lambda term: math.log((index.size + _UNSEEN_SECTIONS) / max(index.holders(term), 1))
        )
        self._cosines: dict[int, float] = {}
        self._farthest = 0.0  # The cosine given to a passage that was not among the nearest.
        self.is_exhausted = False

    def matches(self, count: int, nearest: int = 0, translations: int = 0) -> Iterator[Match]:
        """Yield the best `count`, best first, then the `nearest` in meaning and the nearest `translations`.

        No match is yielded twice, and each is read from the index only when it is asked for.
        """
        depth = max(count, _FUSED) if self._meaning else count
        by_words = self._index.by_words(self._weights, self._where, depth, self._spread)
        by_meaning = self._by_meaning(self._meaning, depth) if self._meaning else {}
        if self._meaning:
            is_full = len(self._cosines) >= _PASSAGES_A_MATCH * depth
            self._farthest = min(self._cosines.values()) if is_full else _LEAST_COSINE
        scores = {
            each: self._cosine(by_meaning.get(each)) + _WORDS_IN_FUSION * self._words(by_words.get(each))
            for each in by_words | by_meaning
        }
        self.is_exhausted = len(scores) < count
        places = {document: place for place, document in enumerate(by_meaning)}
        best = sorted(scores, key=lambda document: -scores[document])[:count]
        foreign = (each for each, found in by_meaning.items() if self._is_foreign(found))
        for each in dict.fromkeys([*best, *list(by_meaning)[:nearest], *islice(foreign, translations)]):
            found = [listed[each] for listed in (by_words, by_meaning) if each in listed]
            version, section, piece, cosine = self._best_passage(found)
            yield Match(
                document=each,
                version=version,
                section=section,
                found=piece,
                question=self._question,
                rarity=self._rarity,
                score=scores[each],
                words=self._words(by_words.get(each)),
                cosine=cosine,
                place_by_meaning=places.get(each),
                out_of=self._index.size,
            )

    def _words(self, found: Scored | None) -> float:
        return found.score / self._full_score if found else 0

    def _cosine(self, found: Scored | None) -> float:
        return found.score if found else self._farthest

    def _coverage(self, text: str) -> float:
        return self._question.coverage(self._question.fold(text), self._rarity)

    def _is_foreign(self, found: Scored) -> bool:
        return has_han(self._index.read(found.address)[1].text) != has_han(self._question.terms.query)

    def _by_meaning(self, meaning: Meaning, count: int) -> dict[int, Scored]:
        """Search again more widely if the nearest passages were filtered out, deleted or all in one document."""
        among = None
        for passages in (_PASSAGES_A_MATCH * count, 10 * _PASSAGES_A_MATCH * count):
            nearest = meaning.vectors.nearest(meaning.query, passages, among)
            near = {key: cosine for key, cosine in nearest.items() if cosine >= _LEAST_COSINE}
            self._cosines = near if meaning.is_local else _on_usual_scale(near)
            found = self._index.by_passages(self._cosines, self._where, count, self._spread)
            if len(found) > count // 2 or len(self._cosines) < passages:
                break
            among = None if self._where == EVERYTHING else self._index.passage_keys_where(self._where)
        return found

    def _best_passage(self, found: list[Scored]) -> _Place:
        """Choose by words and meaning among the passages of the sections that each found."""
        places = self._places([each.address for each in found])
        best = self._best_of(places)
        # Two rows, 陳怡如 and 林怡君, have every term of 陳怡君, so her own may be in a section that scored less.
        is_table = best.piece.header and found[0].runners_up
        if is_table and self._row_coverage(best) < self._coverage(places[0].section.searched_text):
            best = self._best_of([best, *self._places(found[0].runners_up[:_RUNNERS_UP])])
        return best

    def _places(self, addresses: list[Any]) -> list[_Place]:
        return [
            _Place(version, section, piece, self._cosines.get(key, self._farthest))
            for version, section in dict.fromkeys(map(self._index.read, addresses))
            for key, piece in section.passages.items()
        ]

    def _best_of(self, places: list[_Place]) -> _Place:
        """A table's passage is worth only its best row, which is sought only if the whole passage could win."""
        best, most = places[0], -math.inf
        if len(places) == 1:
            return best
        bounds = [
            (p.cosine + _WORDS_IN_PASSAGE * self._coverage(p.section.in_context(p.piece)), p) for p in places
        ]
        for bound, place in sorted(bounds, key=lambda each: -each[0]):
            if bound <= most:
                break
            worth = (
                place.cosine + _WORDS_IN_PASSAGE * self._row_coverage(place) if place.piece.header else bound
            )
            if worth > most:
                best, most = place, worth
        return best

    def _row_coverage(self, place: _Place) -> float:
        return max(
            self._coverage(place.section.in_context(row)) for row in rows_in(place.section, place.piece)
        )


def _on_usual_scale(cosines: dict[int, float]) -> dict[int, float]:
    values = list(cosines.values())
    scaled = np.interp(values, (min(values, default=0), max(values, default=1)), _USUAL_COSINES)
    return dict(zip(cosines, scaled.tolist(), strict=True))
