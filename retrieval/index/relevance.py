"""This is the second stage of a search: it has the best matches reranked, scores them, and drops the weak ones.

The formula is the one that ranks the web. Every signal but agreement is a match's own, and none is a share of the best
match's, so the best of a bad lot scores low.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from retrieval.formula import Ranker, Signals, as_scores, fitted_weights, totals
from retrieval.index.likeness import support
from retrieval.index.matching import LONGEST_TITLE, Match

CANDIDATES = 20  # Matches that the first stage passes on, when models are used.
CANDIDATES_BY_WORDS = 5  # The same, without models.
NEAREST = 3  # So many of the nearest in meaning are always reranked.

_MOST_READ = 10  # Matches that the reranker reads, besides the nearest.
_TOKENS = 220  # What it reads of each: the question, a title and a passage.
_NEAR_THE_BEST = 0.2  # It first reads only those whose first score trails the best by no more than this.
_SURE_LOGIT = 4  # If one of those reaches this, it reads no more.
_UNREAD_LOGIT = -3  # An unread match is assumed to be no better than this.
_USUAL_COSINE = 0.4  # It stands in when there was no search by meaning.
_COSINES_OF_TRANSLATION = (0.45, 0.85)  # These count as none of the words, and as all of them.
# More agreement than this comes from copies, such as a monthly notice, which prove nothing of each other.
_MOST_AGREEMENT = 0.15
_CHANCE_A_TENFOLD = 0.05  # The share of the question that chance gives, for each tenfold of sections.
_MOST_CHANCE = 0.2

LEAST_SCORE = 0.2  # With a model, a match below this is no result.
# A question in everyday words may share nothing with its answer. At 0.2, one such true hit in eight was lost.
_LEAST_SCORE_OF_PARAPHRASE = 0.07
_SHORTEST_PARAPHRASE = 2.5  # Words. A shorter query is a keyword or a name.
_LIKELY_SCORE = 0.5  # From this, a match is a result beside any other.
CONVINCING_SCORE = 0.6  # From this, it is worth a place beside the web's results.
_SHARE_OF_BEST = 0.5  # A match that is less than likely needs this share of the best score.

# Without a model, a match needs this share of the question and this many words more: one word of two is not enough,
# and five of twelve is.
_LEAST_SHARE = 0.35
_LEAST_WORDS = 0.5
_LENIENCE = 0.7  # It needs only this much of that when no other source is searched.

_MAIN_NAME = 0.33  # If a name is this share of the question, some match must have it.
_BARE_NAME = 0.8  # If it is this share, every match must.

Logits = Mapping[int, float]  # By document, for those that the reranker read.


class Reranker(Protocol):
    async def __call__(self, texts: list[str], tokens: int, *, essential: bool) -> list[float]: ...


async def read(matches: Sequence[Match], rerank: Reranker) -> Logits:
    """Rerank those near the best and the nearest in meaning, and then more if none plainly answers."""
    first = [m for m in matches[:_MOST_READ] if m.score >= matches[0].score - _NEAR_THE_BEST]
    nearest = [m for m in matches if m.place_by_meaning is not None and m.place_by_meaning < NEAREST]
    has_translation = any(match.is_translation for match in nearest)  # Only the reranker can approve one.
    logits: dict[int, float] = {}
    for batch in ([*first, *nearest], matches[:_MOST_READ]):
        texts = {
            m.document: m.section.in_context(m.piece, LONGEST_TITLE)
            for m in batch
            if m.document not in logits
        }
        if max(logits.values(), default=0) < _SURE_LOGIT:
            found = await rerank(list(texts.values()), _TOKENS, essential=bool(logits) or has_translation)
            logits.update(zip(texts, found, strict=True))
    return logits


def ranker_for(matches: Sequence[Match], logits: Logits) -> Ranker:
    if logits:
        return Ranker.STORED_BY_MODEL
    return Ranker.STORED_BY_MEANING if any(match.cosine for match in matches) else Ranker.STORED_BY_WORDS


def signals_of(matches: Sequence[Match], logits: Logits) -> Signals:
    words = np.array([_words(match) - _chance(match) for match in matches])
    meaning = np.array([match.cosine or _USUAL_COSINE for match in matches])
    if not logits:
        return Signals(words, meaning=meaning)
    unread = min(float(np.percentile(list(logits.values()), 25)), _UNREAD_LOGIT)
    # There is no engine whose order could be trusted instead, so the reranker's verdict always counts as clear.
    own = Signals(
        words,
        meaning=meaning,
        logits=np.array([logits.get(m.document, unread) for m in matches]),
        spread=math.inf,
    )
    evidence = totals(own, fitted_weights(Ranker.STORED_BY_MODEL))
    belief = np.exp((evidence - evidence.max()) / 3)
    agreement = support([match.section.text for match in matches], belief)
    return replace(own, agreement=np.minimum(agreement, _MOST_AGREEMENT))


def scores(matches: Sequence[Match], logits: Logits) -> list[float]:
    """Return how likely each match is to be a true hit, from 0 to 1."""
    weights = fitted_weights(ranker_for(matches, logits))
    return list(as_scores(totals(signals_of(matches, logits), weights), weights).tolist())


def least_score(best: Match, best_score: float, *, may_be_paraphrase: bool) -> float:
    """Return the score that a result needs when the reranker has looked, and no other source is searched."""
    is_loose = may_be_paraphrase and best.question.length >= _SHORTEST_PARAPHRASE
    floor = _LEAST_SCORE_OF_PARAPHRASE if is_loose else LEAST_SCORE
    return max(floor, min(_LIKELY_SCORE, _SHARE_OF_BEST * best_score))


def with_their_names(matches: Sequence[Match], logits: Logits) -> list[Match]:
    """Drop the matches that lack the name or the code that the question is about.

    A name is spelt otherwise in another language, so there the reranker decides.
    """
    kept = list(matches)
    for name, share in {name: share for m in matches for name, share in m.question.names.items()}.items():
        if share >= _MAIN_NAME:
            named = [
                m for m in kept if m.mentions(name) or (m.is_translation and logits.get(m.document, -1) > 0)
            ]
            kept = named if share >= _BARE_NAME or not named else kept
    return kept


def has_words(match: Match, *, strict: bool) -> bool:
    return _share_of(match) >= _needed_share(match) * (1 if strict else _LENIENCE)


def is_convincing(match: Match, logit: float | None, score: float) -> bool:
    """Tell whether it could be the reply by itself."""
    if logit is None:
        return _share_of(match) >= _needed_share(match) + _chance(match)
    return score >= CONVINCING_SCORE


def _words(match: Match) -> float:
    """A text in another language may share no words, so there its nearness in meaning stands in for them."""
    translated = (
        float(np.interp(match.cosine, _COSINES_OF_TRANSLATION, (0, 1))) if match.is_translation else 0
    )
    return max((match.words + match.focus) / 2, translated)


def _chance(match: Match) -> float:
    """Return how well the best unrelated text matches by chance, which grows with the index."""
    return min(_CHANCE_A_TENFOLD * math.log10(match.out_of), _MOST_CHANCE)


def _share_of(match: Match) -> float:
    """Return its share of the question. Coverage alone is flattered by common words, and BM25 by one word repeated."""
    return (match.coverage + min(match.words, match.coverage)) / 2


def _needed_share(match: Match) -> float:
    return _LEAST_SHARE + _LEAST_WORDS / max(match.question.length, 2)
