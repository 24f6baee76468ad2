"""The first stage of a search: documents by their words and by their meaning, fused by score."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

from retrieval.chinese import has_han
from retrieval.index.conditions import EVERYTHING, Condition
from retrieval.index.listing import ONE_EACH, Spread
from retrieval.index.sections import Section
from retrieval.index.terms import Question
from retrieval.index.text import Scored, TextIndex
from retrieval.index.vectors import NearestVectors, Vector
from retrieval.passages import Passage, best_passages

_WEIGHT_OF_MEANING = 0.3
_FUSED = 50
_LEAST_COSINE = 0.2
# A few documents cannot show which words are rare, so these unseen ones keep the weights nearly even.
_UNSEEN_SECTIONS = 30
_ENOUGH_WORDS = 0.2


@dataclass(frozen=True)
class Meaning:
    vectors: NearestVectors
    query: Vector


@dataclass(frozen=True)
class Match:
    document: int
    version: str
    section: Section
    question: Question
    score: float  # From 0 to 1, against the best match.
    words: float  # BM25, against a section that has every term once.
    coverage: float
    focus: float
    out_of: int  # Sections in the index.
    place_by_meaning: int | None  # From 0.
    nearness: float  # From 1 for the nearest in meaning, to 0 for the last of those that were looked at.
    nearest: tuple[int, int] | None  # In the section, if it was chosen by meaning.
    is_translation: bool  # Near in meaning, and only one of it and the question is in Chinese.

    @cached_property
    def passage(self) -> Passage:
        """The best one, with its offsets in the document."""
        text, offset = self.section.text, self.section.start
        if self.nearest:
            start, end = self.nearest
        elif len(self.section.spans) == 1:
            start, end = self.section.spans[0]
        else:
            [best] = best_passages(self.question.terms, text, 1)
            start, end = best.start, best.end
        return Passage(text[start:end], offset + start, offset + end, self.score)


@dataclass(frozen=True)
class _Meant:
    found: Scored
    place: int
    nearness: float


class Matcher:
    """One search of one index."""

    def __init__(
        self,
        index: TextIndex,
        question: Question,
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
        self.is_exhausted = False

    def matches(self, count: int, nearest: int = 0, translations: int = 0) -> Iterator[Match]:
        """The best `count`, best first, then any left of the `nearest` in meaning and of the nearest `translations`.

        Each is read when asked for.
        """
        depth = max(count, _FUSED) if self._meaning else count
        by_words = self._index.by_words(self._weights, self._where, depth, self._spread)
        by_meaning = self._by_meaning(self._meaning, depth) if self._meaning else {}
        scores = _fused(by_words, by_meaning, depth)
        self.is_exhausted = len(scores) < count
        places = {document: place for place, document in enumerate(by_meaning)}
        best = sorted(scores, key=lambda document: -scores[document])[:count]
        foreign = islice(
            (each for each, found in by_meaning.items() if self._is_foreign(found)), translations
        )
        nearness = _scaled(by_meaning, depth)
        for each in dict.fromkeys([*best, *list(by_meaning)[:nearest], *foreign]):
            meant = _Meant(by_meaning[each], places[each], nearness[each]) if each in by_meaning else None
            yield self._match(each, scores[each], by_words.get(each), meant)

    def _is_foreign(self, found: Scored) -> bool:
        return has_han(self._index.read(found.address)[1].text) != has_han(self._question.terms.query)

    def _by_meaning(self, meaning: Meaning, count: int) -> dict[int, Scored]:
        """The nearest passages may be filtered out, deleted or all in one document, so it may look further."""
        among = None
        for passages in (4 * count, 40 * count):
            nearest = meaning.vectors.nearest(meaning.query, passages, among)
            self._cosines = {key: cosine for key, cosine in nearest.items() if cosine >= _LEAST_COSINE}
            found = self._index.by_passages(self._cosines, self._where, count, self._spread)
            if len(found) > count // 2 or len(self._cosines) < passages:
                break
            among = None if self._where == EVERYTHING else self._index.passage_keys_where(self._where)
        return found

    def _match(self, document: int, score: float, worded: Scored | None, meant: _Meant | None) -> Match:
        chosen, nearest, is_translation = worded or (meant and meant.found), None, False
        assert chosen
        version, section = self._index.read(chosen.address)
        coverage, focus = self._compare(section)
        if meant:
            is_translation = self._is_foreign(chosen)
            if is_translation or coverage < _ENOUGH_WORDS or not worded:
                section = self._index.read(meant.found.address)[1]
                spans = section.passages
                nearest = spans[max(spans, key=lambda key: self._cosines.get(key, 0))]
            if is_translation:  # Words cannot speak for it, so meaning speaks for both.
                score = max(score, meant.nearness)
        return Match(
            document=document,
            version=version,
            section=section,
            question=self._question,
            score=score,
            words=worded.score / self._full_score if worded else 0,
            coverage=coverage,
            focus=focus,
            out_of=self._index.size,
            place_by_meaning=meant.place if meant else None,
            nearness=meant.nearness if meant else 0,
            nearest=nearest,
            is_translation=is_translation,
        )

    def _compare(self, section: Section) -> tuple[float, float]:
        question = self._question
        title, text = map(question.terms.fold, (section.title, section.text))
        return question.coverage(f"{title}\n{text}", self._rarity), question.focus(title, text, self._rarity)


def _fused(by_words: dict[int, Scored], by_meaning: dict[int, Scored], depth: int) -> dict[int, float]:
    """By score, not rank, which would throw away how far ahead the best match is."""
    words, meaning = _scaled(by_words, depth), _scaled(by_meaning, depth)
    weight = _WEIGHT_OF_MEANING if meaning else 0
    return {d: (1 - weight) * words.get(d, 0) + weight * meaning.get(d, 0) for d in words | meaning}


def _scaled(found: dict[int, Scored], depth: int) -> dict[int, float]:
    """From 1 for the best, to 0 for what did not make the list."""
    scores = [each.score for each in found.values()]
    floor = scores[-1] if len(scores) == depth and scores[-1] < scores[0] else 0
    return {document: (each.score - floor) / ((scores[0] - floor) or 1) for document, each in found.items()}
