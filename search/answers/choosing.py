"""This module chooses the answer from a pool of candidates, and says how likely it is to be right."""

import asyncio
from collections.abc import Iterator

import numpy as np

from search.answers.candidates import Candidate
from search.answers.lists import asks_for_list, rest_of_list
from search.answers.reading import Reranker, lacks_thing_asked_for, read_alone, read_in_passages
from search.answers.shortlist import Pool, Shortlist
from search.answers.weights import Weights, fitted

_MOST_CONFIDENCE = 0.99  # A source may itself be wrong, so no answer is certain.
_CLOSE_BEHIND = 0.7  # In marks: a neighbour about half as likely as the best; chosen by judgement.
_IN_CONTENTION = (
    1.5  # In marks: about a fifth as likely as the best. Runners-up further behind added no answer.
)

Choice = tuple[Candidate, float]  # With its confidence.


async def choose(
    pool: Pool, reranker: Reranker | None, *, with_runner_up: bool, has_pointer: bool
) -> list[Choice]:
    """Return the sentences to quote, best first, or none if the best is too doubtful.

    Only the local reranker `has_pointer`, since a rerank service does not give its states.
    """
    listed, weights = await asyncio.to_thread(pool.likeliest), fitted("by_words")
    if not listed.candidates:
        return []
    if reranker:
        listed, weights = await read_alone(pool, listed, reranker), fitted("by_meaning")
    if reranker and has_pointer:
        finalists = await read_in_passages(pool, listed, weights.marks(listed), reranker)
        chosen = _best(finalists, fitted("by_pointer"))
        if chosen and lacks_thing_asked_for(finalists, chosen[0][0]):
            return []
    else:
        chosen = _best(listed, weights)
    if not chosen:
        return []
    if with_runner_up and (second := _runner_up(listed, weights, chosen)):
        chosen.append(second)
    if asks_for_list(pool.question.text) and (
        rest := await asyncio.to_thread(rest_of_list, pool, dict(chosen))
    ):
        longer = pool.described([*(each for each in listed.candidates if each != rest), rest])
        longer = await read_alone(pool, longer, reranker) if reranker else longer
        chosen.append((rest, _rounded(weights.confidences(longer)[-1])))
    return chosen


def _best(listed: Shortlist, weights: Weights) -> list[Choice]:
    """Return the best candidate, and its neighbour if that is nearly as likely."""
    marks = dict(zip(listed.candidates, weights.marks(listed), strict=True))
    first, believable = max(marks, key=marks.__getitem__), dict(_believable(listed, weights))
    if first not in believable:
        return []
    close = [
        each
        for each in believable
        if each.adjoins(first) and not _repeats(each, first) and marks[each] > marks[first] - _CLOSE_BEHIND
    ]
    return [(each, believable[each]) for each in [first, *close[: not first.is_under_question]]]


def _believable(listed: Shortlist, weights: Weights) -> Iterator[Choice]:
    confidences = weights.confidences(listed)
    for at in np.argsort(-weights.marks(listed), kind="stable"):
        if confidences[at] >= weights.least_confidence:
            yield listed.candidates[at], _rounded(confidences[at])


def _runner_up(listed: Shortlist, weights: Weights, chosen: list[Choice]) -> Choice | None:
    """Return the likeliest candidate of another source, if it is close to the best."""
    marks = dict(zip(listed.candidates, weights.marks(listed), strict=True))
    least = max(marks.values()) - _IN_CONTENTION
    for other, confidence in _believable(listed, weights):
        is_new = not any(other.source == each.source or _repeats(other, each) for each, _confidence in chosen)
        if is_new and marks[other] > least:
            return other, confidence
    return None


def _rounded(confidence: float) -> float:
    return round(min(float(confidence), _MOST_CONFIDENCE), 2)


def _repeats(one: Candidate, other: Candidate) -> bool:
    return one.overlaps(other) or one.text in other.text or other.text in one.text
