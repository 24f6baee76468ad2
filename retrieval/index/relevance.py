"""This is the second stage of a search: it has the best matches reranked, drops the weak ones, and scores.

Each match's evidence is summed in the reranker's unit, the logit, and then squeezed into a score from 0 to 1.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from retrieval.bm25 import Floats
from retrieval.index.likeness import support
from retrieval.index.matching import Match

CANDIDATES = 20  # Matches that the first stage passes on, when models are used.
CANDIDATES_BY_WORDS = 5  # The same, without models.
NEAREST = 3  # So many of the nearest in meaning are always reranked.

_MOST_READ = 10  # Matches that the reranker reads, besides the nearest.
_TOKENS = 220  # What it reads of each: the question, a title and a passage.
_SHARE_OF_BEST = 0.6  # It first reads only those whose score is at least this share of the best.
_SURE_LOGIT = 4  # If one of those reaches this, it reads no more.

# Logits of evidence for a full measure of each signal, all of which run from 0 to 1.
_WEIGHT_OF_FIRST_STAGE = 5
_WEIGHT_OF_FOCUS = 14
_WEIGHT_OF_SUPPORT = 40
_WEIGHT_OF_NEARNESS = 12
_FOCUS_OF_TRANSLATION = 0.5  # A translation shares no terms, so it is given a middling focus.
_FAR_TRANSLATION = 6  # Logits of evidence for an unread translation with no nearness.
_FAR_BEHIND = 20  # Logits of evidence by which a marginal match may trail the best.

UNREAD_LOGIT = -3  # An unread match is assumed to be no better than this.
_LEAST_LOGIT = -2  # From this, a match is a result whatever its words.
_CONVINCING_LOGIT = -1  # From this, it is convincing whatever its words.

# A match needs this share of the question and this many words more: one word of two is not enough, five of twelve is.
_LEAST_SHARE = 0.35
_LEAST_WORDS = 0.5
_LENIENCE = 0.7  # It needs only this much of that when no other source is searched.
_TOUCHING = 0.35  # With this much of it, a match touches on the subject.
NEARLY_ALL = 0.8  # With this share of the question, its words outweigh a low logit.
_CHANCE_A_TENFOLD = 0.05  # The share that chance adds to the best match, for each tenfold of sections.
_MOST_CHANCE = 0.2

Logits = Mapping[int, float]  # By document, for those that the reranker read.


class Reranker(Protocol):
    async def __call__(self, texts: list[str], tokens: int, *, essential: bool) -> list[float]: ...


async def read(matches: Sequence[Match], rerank: Reranker) -> Logits:
    """Rerank those near the best and the nearest in meaning, and then more if none plainly answers."""
    first = [m for m in matches[:_MOST_READ] if m.score >= _SHARE_OF_BEST * matches[0].score]
    nearest = [m for m in matches if m.place_by_meaning is not None and m.place_by_meaning < NEAREST]
    has_translation = any(match.is_translation for match in nearest)  # Only the reranker can approve one.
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
    """Score the documents that are good enough to be results. `strict` refuses half a match."""
    if not logits:
        return {m.document: mark_by_words(m) for m in matches if has_words(m, strict=strict)}
    evidence = _evidence(matches, logits)
    approved = {document for document, logit in logits.items() if logit >= _LEAST_LOGIT}
    good = np.array([match.document in approved or has_words(match, strict=strict) for match in matches])
    if good.any() and not strict:
        # The documents do cover the subject, so those that touch on it and are not far behind stay too.
        touch = np.array([share_of(match) >= _TOUCHING * needed_share(match) for match in matches])
        good |= touch & (evidence >= evidence[good].max() - _FAR_BEHIND)
    return {
        m.document: mark for m, mark, kept in zip(matches, _as_marks(evidence), good, strict=True) if kept
    }


def mark_by_words(match: Match) -> float:
    return -math.expm1(-match.words - match.focus)


def marks(matches: Sequence[Match], logits: Logits) -> list[float]:
    """Score every match, whether or not the reranker has read any."""
    evidence = _evidence(matches, logits)
    # With no logits, a translation goes by its nearness: it resembles others in its language in any case.
    if not logits:
        by_meaning = [_FAR_TRANSLATION + _WEIGHT_OF_NEARNESS * match.nearness for match in matches]
        evidence = np.where([match.is_translation for match in matches], by_meaning, evidence)
    return _as_marks(evidence)


def _as_marks(evidence: Floats) -> list[float]:
    return list(((1 + np.tanh((evidence - 10) / 14)) / 2).tolist())


def _evidence(matches: Sequence[Match], logits: Logits) -> Floats:
    unread = min(float(np.percentile(list(logits.values()), 25)), UNREAD_LOGIT) if logits else 0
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
    return share_of(match) >= needed_share(match) * (1 if strict else _LENIENCE)


def is_convincing(match: Match, logit: float | None) -> bool:
    """Tell whether it could be the reply by itself. In a larger index, a match by chance is better."""
    chance = min(_CHANCE_A_TENFOLD * math.log10(match.out_of), _MOST_CHANCE)
    beats_chance = share_of(match) >= needed_share(match) + chance
    if logit is None or share_of(match) >= NEARLY_ALL:  # The reranker makes little of a bare name or code.
        return beats_chance
    return logit >= (UNREAD_LOGIT if beats_chance else _CONVINCING_LOGIT)


def share_of(match: Match) -> float:
    """Return its share of the question. Coverage alone is flattered by common words, and BM25 by one word repeated."""
    return (match.coverage + min(match.words, match.coverage)) / 2


def needed_share(match: Match) -> float:
    return _LEAST_SHARE + _LEAST_WORDS / max(match.question.length, 2)
