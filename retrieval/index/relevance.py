"""The second stage: which matches the reranker reads, which are good enough to be results, and their scores."""

import math
from collections.abc import Mapping, Sequence

from retrieval.index.matching import Match

TOKENS = 220
CONTENDERS, CONTENDERS_BY_WORDS, NEAREST = 10, 5, 3
_SHARE_OF_BEST = 0.4
_WEIGHT_OF_FIRST_STAGE = 10
_UNREAD_LOGIT = -4
_LEAST_LOGIT, _LEAST_LOGIT_WITH_WORDS = -2, -6
# Of a question of two words, one is not enough. Of a long one, under half is.
_LEAST_SHARE, _LEAST_WORDS = 0.35, 0.5
_LENIENCE = 0.7
_CHANCE_A_TENFOLD, _MOST_CHANCE = 0.05, 0.2


def contenders(matches: Sequence[Match]) -> list[Match]:
    """Those near the best. The nearest in meaning join them, since a translation shares no words."""
    return [
        match
        for place, match in enumerate(matches)
        if (place < CONTENDERS and match.score >= _SHARE_OF_BEST * matches[0].score)
        or (match.place_by_meaning is not None and match.place_by_meaning < NEAREST)
    ]


def for_reranker(match: Match) -> str:
    title, passage = match.section.title[:100], match.passage.text
    return passage if passage.startswith(title) else f"{title}\n{passage}"


def is_result(match: Match, logit: float | None, *, strict: bool) -> bool:
    """`strict` is for a search with other sources, beside which half a match is worth nothing."""
    has_words = _share(match) >= _needed(match) * (1 if strict else _LENIENCE)
    if logit is None:
        return has_words
    return logit >= _LEAST_LOGIT or (has_words and logit >= _LEAST_LOGIT_WITH_WORDS)


def is_convincing(match: Match, logit: float | None) -> bool:
    """Enough to be a reply by itself. The more sections there are, the better the best chance match is."""
    chance = min(_CHANCE_A_TENFOLD * math.log10(match.out_of), _MOST_CHANCE)
    has_words = _share(match) >= _needed(match) + chance
    return has_words if logit is None else logit >= (_LEAST_LOGIT if has_words else 0)


def _share(match: Match) -> float:
    """Of the question. Coverage alone is flattered by common words, and BM25 by one word repeated."""
    return (match.coverage + min(match.words, match.coverage)) / 2


def _needed(match: Match) -> float:
    return _LEAST_SHARE + _LEAST_WORDS / max(match.question.length, 2)


def score_of(match: Match, logits: Mapping[int, float]) -> float:
    """From 0 to 1. `logits` has the reranker's for the documents that it read."""
    if not logits:
        return -math.expm1(-match.words - match.focus)
    logit = logits.get(match.document, min(_UNREAD_LOGIT, *logits.values()))
    return (1 + math.tanh((logit + _WEIGHT_OF_FIRST_STAGE * (match.score - 0.7)) / 10)) / 2
