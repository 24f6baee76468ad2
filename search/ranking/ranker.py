"""Orders results by the reranker or by their words, with the engines' rank as a prior.

Every piece of evidence is in the reranker's unit, the logit.
"""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
from django.conf import settings

from inference.passages import Reader
from retrieval.bm25 import Floats, Terms, rarity, scores
from retrieval.chinese import has_han
from retrieval.excerpts import excerpt
from retrieval.feedback import agreement
from retrieval.models.service import ModelUnavailable
from search.ranking.preferences import Preferences
from search.results import Result
from search.sources.web.engines.base import EngineHit

MOST_SCORED = 20
# The model's time is in proportion to what it reads, so it reads the best part of each snippet.
_TOKENS, _EXCERPT_BYTES, _TITLE_BYTES = 63, 180, 90
_NO_MATCH, _FULL_MATCH, _WEIGHT_OF_WORDS = -4, 10, 40
_WEIGHT_OF_AGREEMENT, _CLEAR_SPREAD = 26, 4.2
_WEIGHT_OF_RANK, _USUAL_SPREAD = 13, 3.5
# The most that the engines' first place may weigh, and the evidence that halves a place's weight.
_WITH_MODEL, _WITH_WORDS = (60, -4), (32, -1)
_OFF_TOPIC = -3


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


class Ranker:
    """Ranks one search. With no reader, words alone decide."""

    def __init__(self, terms: Terms, reader: Reader | None, *, topic: Terms | None) -> None:
        """With no topic, as when any news will do, nothing is off it."""
        self._terms, self._reader, self._topic = terms, reader, topic
        self._batches: list[asyncio.Task[dict[str, float]]] = []
        self._scored: set[str] = set()
        self._known: dict[str, float] = {}
        self._strays: set[str] = set()
        self.used_model = reader is not None

    def matches(self, hit: EngineHit | Result) -> bool:
        """False when the hit shares nothing with the query. Latin words may be synonyms, so never for them."""
        if not (self._topic and (has_han(self._topic.query) or has_han(hit.title) or has_han(hit.snippet))):
            return True
        return self._topic.occur_in(hit.text)

    def doubt(self, hits: Sequence[EngineHit]) -> None:
        """A list that mostly misses the query was for something else. A lone miss may be a translation."""
        misses = {hit.key for hit in hits if not self.matches(hit)}
        if 2 * len(misses) >= len(hits):
            self._strays |= misses

    def take_as_read(self, logits: dict[str, float]) -> None:
        """The model has already scored these results, from more of their text."""
        self._known = logits

    def start_scoring(self, results: list[Result], share: float) -> None:
        """Sets the model to work on the likeliest results so far, up to this share of its allowance."""
        room = int(MOST_SCORED * share) - len(self._scored)
        if not (self._reader and self.used_model) or room <= 0:
            return
        promise = self._words(results) + [0.1 / result.rank for result in results]
        likeliest = (results[index] for index in np.argsort(-promise, kind="stable"))
        batch = [result for result in likeliest if not (result.key in self._scored or result.stored)][:room]
        self._scored.update(result.key for result in batch)
        weights = rarity(self._terms.count_in([result.text for result in results])) + 0.5
        self._batches.append(asyncio.create_task(self._score(self._reader, batch, weights)))

    def stop(self) -> None:
        for batch in self._batches:
            batch.cancel()

    async def rank(self, results: list[Result], preferred: Preferences) -> Iterator[Result]:
        """Best first. Those that seem off the topic are marked, and come last."""
        if not results:
            return iter(())
        self.start_scoring(results, 1)
        logits = {key: logit for batch in self._batches for key, logit in (await batch).items()}
        logits |= self._known
        if not (self.used_model and any(result.key in logits for result in results)):
            logits = {}
        marks = _marks(results, self._words(results), logits, preferred)
        strays = [not self._on_topic(result, logits) for result in results]
        order = sorted(range(len(results)), key=lambda index: (strays[index], -marks[index]))
        return (replace(results[i], score=round(marks[i], 4), is_stray=strays[i]) for i in order)

    def _on_topic(self, result: Result, logits: dict[str, float]) -> bool:
        if result.stored:  # Its own search has judged that.
            return True
        if result.key in logits:
            return logits[result.key] > _OFF_TOPIC or not self._topic or _resembles(self._topic, result)
        return result.key not in self._strays or self.matches(result)

    def _words(self, results: list[Result]) -> Floats:
        return scores(self._terms, [result.text for result in results])

    async def _score(self, reader: Reader, results: list[Result], weights: Floats) -> dict[str, float]:
        texts = [self._for_model(result, weights) for result in results]
        try:
            logits = await reader.logits(texts, _TOKENS, essential=len(self._scored) > len(results))
        except ModelUnavailable:
            self.used_model = False
            return {}
        return {result.key: logit for result, logit in zip(results, logits, strict=True)}

    def _for_model(self, result: Result, weights: Floats) -> str:
        if settings.KAIWU_RERANK:
            return result.text[:1000]
        title = result.title.encode()[:_TITLE_BYTES].decode(errors="ignore")
        return f"{title} {excerpt(self._terms, weights, result.snippet, _EXCERPT_BYTES - len(title.encode()))}".strip()


def _resembles(topic: Terms, result: Result) -> bool:
    """Engines correct a typing slip, and the model does not."""
    if topic.occur_in(result.text):
        return True
    title = result.title.lower().split()
    return any(
        get_close_matches(word, title, 1, 0.75) for word in topic.query.lower().split()[:8] if word.isascii()
    )


def _marks(
    results: list[Result], words: Floats, logits: dict[str, float], preferred: Preferences
) -> list[float]:
    """From 0 to 1. The less the evidence tells the results apart, the more their order is left to the engines."""
    if logits:
        relevance, (most_trust, plain_miss) = _by_model(results, words, logits), _WITH_MODEL
    else:
        relevance = np.minimum(_NO_MATCH + _WEIGHT_OF_WORDS * words, _FULL_MATCH + words)
        most_trust, plain_miss = _WITH_WORDS
    spread = max(float(relevance.std()), 1)
    evidence = relevance + _agreement(results, relevance, spread) if logits else relevance
    trust = min(_WEIGHT_OF_RANK * (_USUAL_SPREAD / spread) ** 3, most_trust) * preferred.trust
    prior = trust / (1 + ((np.array(preferred.ranks) - 1) / 2) ** 2) + preferred.lifts
    # The engine knows more than a snippet shows, but its first place cannot save a plain miss.
    total = evidence + prior * _sigmoid((evidence - plain_miss) / 2)
    return list(_sigmoid((total - 0.45 * trust) / (4 + 0.3 * trust)).tolist())


def _agreement(results: list[Result], relevance: Floats, spread: float) -> Floats:
    """What the best share means something only if there are clear losers to compare them with."""
    belief = _sigmoid(relevance - max(relevance.max(), 0) + 3)
    weight = _WEIGHT_OF_AGREEMENT * min(spread / _CLEAR_SPREAD, 1) ** 3
    return weight * agreement([result.text for result in results], belief)


def _by_model(results: list[Result], words: Floats, logits: dict[str, float]) -> Floats:
    read = np.array([result.key in logits for result in results])
    known = np.array([logits[result.key] for result in results if result.key in logits])
    # Those that the model had no time for were the less likely ones.
    relevance = np.percentile(known, 25) + 10 * (words - words[read].mean())
    relevance[read] = known
    return np.asarray(relevance)
