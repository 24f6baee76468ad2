"""The second stage: which matches the reranker reads, which are good enough to be results, and their scores.

Evidence is in the reranker's unit, the logit.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from retrieval.bm25 import Floats
from retrieval.index.likeness import support
from retrieval.index.matching import Match

CANDIDATES, CANDIDATES_BY_WORDS, NEAREST = 20, 5, 3
_MOST_READ, _TOKENS = 10, 220
_SHARE_OF_BEST, _SURE_LOGIT = 0.6, 4
_WEIGHT_OF_FIRST_STAGE, _WEIGHT_OF_FOCUS, _WEIGHT_OF_SUPPORT = 5, 14, 40
_FOCUS_OF_TRANSLATION, _FAR_TRANSLATION, _WEIGHT_OF_NEARNESS = 0.5, 6, 12
_UNREAD_LOGIT, _LEAST_LOGIT, _CONVINCING_LOGIT = -3, -2, -1
_FAR_BEHIND = 20
# Of a question of two words, one is not enough. Of a long one, under half is.
_LEAST_SHARE, _LEAST_WORDS = 0.35, 0.5
_LENIENCE, _TOUCHING = 0.7, 0.35
_NEARLY_ALL = 0.8
_CHANCE_A_TENFOLD, _MOST_CHANCE = 0.05, 0.2

Logits = Mapping[int, float]  # By document, for those that the reranker read.


class Reranker(Protocol):
    async def __call__(self, texts: list[str], tokens: int, *, essential: bool) -> list[float]: ...


async def read(matches: Sequence[Match], rerank: Reranker) -> Logits:
    """Those near the best, then more if none of them plainly answers. The nearest in meaning are always read."""
    first = [m for m in matches[:_MOST_READ] if m.score >= _SHARE_OF_BEST * matches[0].score]
    nearest = [m for m in matches if m.place_by_meaning is not None and m.place_by_meaning < NEAREST]
    has_translation = any(match.is_translation for match in nearest)  # No word can speak for one.
    logits: dict[int, float] = {}
    for batch in ([*first, *nearest], matches[:_MOST_READ]):
        texts = {match.document: _for_reranker(match) for match in batch if match.document not in logits}
        if max(logits.values(), default=0) < _SURE_LOGIT:
            found = await rerank(list(texts.values()), _TOKENS, essential=bool(logits) or has_translation)
            logits.update(zip(texts, found, strict=True))
    return logits


def _for_reranker(match: Match) -> str:
    title, passage = match.section.title[:100], match.passage.text
    return passage if passage.startswith(title) else f"{title}\n{passage}"


def scores(matches: Sequence[Match], logits: Logits, *, strict: bool) -> dict[int, float]:
    """From 0 to 1, for the documents that are results. Beside other sources, `strict` refuses half a match."""
    if not logits:
        return {m.document: mark_by_words(m) for m in matches if has_words(m, strict=strict)}
    evidence = _evidence(matches, logits)
    approved = {document for document, logit in logits.items() if logit >= _LEAST_LOGIT}
    good = np.array([match.document in approved or has_words(match, strict=strict) for match in matches])
    if good.any() and not strict:
        # The documents do cover the subject, so those that touch on it and are not far behind stay too.
        touch = np.array([_share(match) >= _TOUCHING * _needed(match) for match in matches])
        good |= touch & (evidence >= evidence[good].max() - _FAR_BEHIND)
    return {
        m.document: mark for m, mark, kept in zip(matches, _as_marks(evidence), good, strict=True) if kept
    }


def mark_by_words(match: Match) -> float:
    return -math.expm1(-match.words - match.focus)


def marks(matches: Sequence[Match], logits: Logits) -> list[float]:
    """From 0 to 1, for every match, whether or not the reranker has read any."""
    evidence = _evidence(matches, logits)
    if (
        not logits
    ):  # Then only meaning can speak for a translation: others in its language are alike in any case.
        by_meaning = [_FAR_TRANSLATION + _WEIGHT_OF_NEARNESS * match.nearness for match in matches]
        evidence = np.where([match.is_translation for match in matches], by_meaning, evidence)
    return _as_marks(evidence)


def _as_marks(evidence: Floats) -> list[float]:
    return list(((1 + np.tanh((evidence - 10) / 14)) / 2).tolist())


def _evidence(matches: Sequence[Match], logits: Logits) -> Floats:
    unread = min(float(np.percentile(list(logits.values()), 25)), _UNREAD_LOGIT) if logits else 0
    evidence = np.array(
        [
            logits.get(match.document, unread)
            + _WEIGHT_OF_FIRST_STAGE * match.score
            + _WEIGHT_OF_FOCUS * (_FOCUS_OF_TRANSLATION if match.is_translation else match.focus)
            for match in matches
        ]
    )
    belief = np.exp((evidence - evidence.max()) / 3)
    return np.asarray(
        evidence + _WEIGHT_OF_SUPPORT * support([match.section.text for match in matches], belief)
    )


def has_words(match: Match, *, strict: bool) -> bool:
    return _share(match) >= _needed(match) * (1 if strict else _LENIENCE)


def is_convincing(match: Match, logit: float | None) -> bool:
    """Enough to be a reply by itself. The more sections there are, the better the best chance match is."""
    chance = min(_CHANCE_A_TENFOLD * math.log10(match.out_of), _MOST_CHANCE)
    beats_chance = _share(match) >= _needed(match) + chance
    if logit is None or _share(match) >= _NEARLY_ALL:  # The reranker makes little of a bare name or code.
        return beats_chance
    return logit >= (_UNREAD_LOGIT if beats_chance else _CONVINCING_LOGIT)


def _share(match: Match) -> float:
    """Of the question. Coverage alone is flattered by common words, and BM25 by one word repeated."""
    return (match.coverage + min(match.words, match.coverage)) / 2


def _needed(match: Match) -> float:
    return _LEAST_SHARE + _LEAST_WORDS / max(match.question.length, 2)
