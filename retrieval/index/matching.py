"""This is the first stage of a search: it matches documents by words and by meaning, and fuses the two lists."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import islice

from retrieval.chinese import has_han
from retrieval.index.conditions import EVERYTHING, Condition
from retrieval.index.listing import ONE_EACH, Spread
from retrieval.index.sections import Section
from retrieval.index.terms import IndexQuestion
from retrieval.index.text import Scored, TextIndex
from retrieval.index.vectors import NearestVectors, Vector
from retrieval.passages import Passage, best_passages

_WEIGHT_OF_MEANING = 0.3  # Against 0.7 for words. At 0.5, nDCG@10 fell by about .03 on DRCD and CMRC.
_FUSED = 50  # Matches taken from each list.
_LEAST_COSINE = 0.2  # A passage that is farther from the query is no match.
# A few documents cannot show which words are rare, so these unseen ones keep the weights nearly even.
_UNSEEN_SECTIONS = 30
_ENOUGH_WORDS = 0.2  # With less coverage than this, meaning chooses the passage.


@dataclass(frozen=True)
class Meaning:
    vectors: NearestVectors
    query: Vector


@dataclass(frozen=True)
class Match:
    document: int
    version: str
    section: Section
    question: IndexQuestion
    score: float  # The fused score, from 0 to 1, as a share of the best match's.
    words: float  # BM25, as a share of that of a section that has every term once.
    coverage: float
    focus: float
    out_of: int  # How many sections the index has.
    place_by_meaning: int | None  # Its rank by meaning, from 0.
    nearness: float  # From 1 for the nearest in meaning, to 0 for the last of those that were looked at.
    cosine: float  # Of its nearest passage and the question, or 0 if it was not found by meaning.
    nearest: tuple[int, int] | None  # The span of the section's nearest passage, if meaning chose it.
    is_translation: bool  # It is near in meaning, and only one of it and the question is in Chinese.

    @cached_property
    def passage(self) -> Passage:
        """Return the section's best passage, with its offsets in the document."""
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
class _NearMatch:
    found: Scored
    place: int
    nearness: float


class Matcher:
    """A matcher makes one search of one index."""

    def __init__(
        self,
        index: TextIndex,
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
        self.is_exhausted = False

    def matches(self, count: int, nearest: int = 0, translations: int = 0) -> Iterator[Match]:
        """Yield the best `count`, best first, then the `nearest` in meaning and the nearest `translations`.

        No match is yielded twice, and each is read from the index only when it is asked for.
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
            near = _NearMatch(by_meaning[each], places[each], nearness[each]) if each in by_meaning else None
            yield self._match(each, scores[each], by_words.get(each), near)

    def _is_foreign(self, found: Scored) -> bool:
        return has_han(self._index.read(found.address)[1].text) != has_han(self._question.terms.query)

    def _by_meaning(self, meaning: Meaning, count: int) -> dict[int, Scored]:
        """Search again more widely if the nearest passages were filtered out, deleted or all in one document."""
        among = None
        for passages in (4 * count, 40 * count):
            nearest = meaning.vectors.nearest(meaning.query, passages, among)
            self._cosines = {key: cosine for key, cosine in nearest.items() if cosine >= _LEAST_COSINE}
            found = self._index.by_passages(self._cosines, self._where, count, self._spread)
            if len(found) > count // 2 or len(self._cosines) < passages:
                break
            among = None if self._where == EVERYTHING else self._index.passage_keys_where(self._where)
        return found

    def _match(self, document: int, score: float, worded: Scored | None, near: _NearMatch | None) -> Match:
        chosen, nearest, is_translation = worded or (near and near.found), None, False
        assert chosen
        version, section = self._index.read(chosen.address)
        coverage, focus = self._compare(section)
        if near:
            is_translation = self._is_foreign(chosen)
            if is_translation or coverage < _ENOUGH_WORDS or not worded:
                section = self._index.read(near.found.address)[1]
                spans = section.passages
                nearest = spans[max(spans, key=lambda key: self._cosines.get(key, 0))]
            if is_translation:  # It shares no words, so its nearness stands for both scores.
                score = max(score, near.nearness)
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
            place_by_meaning=near.place if near else None,
            nearness=near.nearness if near else 0,
            cosine=near.found.score if near else 0,
            nearest=nearest,
            is_translation=is_translation,
        )

    def _compare(self, section: Section) -> tuple[float, float]:
        question = self._question
        title, text = map(question.terms.fold, (section.title, section.text))
        return question.coverage(f"{title}\n{text}", self._rarity), question.focus(title, text, self._rarity)


def _fused(by_words: dict[int, Scored], by_meaning: dict[int, Scored], depth: int) -> dict[int, float]:
    """Fuse by score, because fusing by rank would throw away how far ahead the best match is."""
    words, meaning = _scaled(by_words, depth), _scaled(by_meaning, depth)
    weight = _WEIGHT_OF_MEANING if meaning else 0
    return {d: (1 - weight) * words.get(d, 0) + weight * meaning.get(d, 0) for d in words | meaning}


def _scaled(found: dict[int, Scored], depth: int) -> dict[int, float]:
    """Scale the scores from 1 for the best, to 0 for what did not make the list."""
    scores = [each.score for each in found.values()]
    floor = scores[-1] if len(scores) == depth and scores[-1] < scores[0] else 0
    return {document: (each.score - floor) / ((scores[0] - floor) or 1) for document, each in found.items()}
