"""Orders results by the reranker or by their words, with the engines' rank as a prior.

Every piece of evidence is in the reranker's unit, the logit.
"""

from collections.abc import Iterator
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from retrieval.bm25 import Floats, Terms, scores
from retrieval.feedback import agreement
from search.planning.subject import Subject
from search.ranking.preferences import Preferences
from search.results import Result

_NO_MATCH, _FULL_MATCH, _WEIGHT_OF_WORDS = -4, 10, 40
_WEIGHT_OF_AGREEMENT, _CLEAR_SPREAD = 26, 4.2
_WEIGHT_OF_RANK, _USUAL_SPREAD = 13, 3.5
# The most that the engines' first place may weigh, and the evidence that halves a place's weight.
_WITH_MODEL, _WITH_WORDS = (60, -4), (32, -1)
_OFF_TOPIC = -3


def _sigmoid(logits: Floats) -> Floats:
    return np.asarray((1 + np.tanh(logits / 2)) / 2)


def rank(
    results: list[Result], subject: Subject, preferred: Preferences, *, by_model: bool
) -> Iterator[Result]:
    """Return the results best first. Those that seem off the topic are marked, and come last."""
    logits = {result.key: result.logit for result in results if by_model and result.logit is not None}
    marks = _marks(results, scores(subject.aim, [result.text for result in results]), logits, preferred)
    strays = [_is_stray(result, subject, logits) for result in results]
    order = sorted(range(len(results)), key=lambda index: (strays[index], -marks[index]))
    return (replace(results[i], score=round(marks[i], 4), is_stray=strays[i]) for i in order)


def _is_stray(result: Result, subject: Subject, logits: dict[str, float]) -> bool:
    if result.stored or result.key not in logits:  # Its source has judged that.
        return result.is_stray
    return not (logits[result.key] > _OFF_TOPIC or subject.is_open or _resembles(subject.terms, result))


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
