"""The reranker reads the likeliest candidates alone, and then the pointer reads the passages around the best.

Alone, the best is the sentence that most resembles the question: "He signed a contract in 1935", when the question is
how long it ran. In the passage, the pointer finds the next sentence, "It ran for seven years".
"""

import asyncio
from typing import Protocol, Self

import numpy as np

from retrieval.bm25 import Floats
from retrieval.chinese import fold
from retrieval.feedback import agreement, shared_terms
from search.answers.candidates import Candidate, passage_around
from search.answers.shortlist import Pool, Shortlist
from search.answers.subject import without_subject

_TOKENS = 200  # Of a question and a candidate together.
_PASSAGE_TOKENS = 384  # Of a question and a passage together; nearly all have fewer.
_FEWEST_PASSAGES = 2  # So many hold 97% of the answers to the questions used for fitting.
_MOST_PASSAGES = 3  # More gave no more right answers.
_IN_CONTENTION = 2.5  # In marks, by which a further passage may lag: about a twelfth as likely as the best.
_SURE = (
    1  # The pointer's log odds. At this, `lacks_thing_asked_for` refused no right answer used for fitting.
)
_UNREAD_LOGIT = -4  # For a passage's sentence that was not read alone; chosen by judgement.


class Reranker(Protocol):
    def asking(self, query: str) -> Self: ...

    async def logits(self, texts: list[str], tokens: int, *, essential: bool) -> list[float]: ...

    async def readings(self, passages: list[list[str]], tokens: int) -> list[list[float]]: ...


async def read_alone(pool: Pool, listed: Shortlist, reranker: Reranker) -> Shortlist:
    """Add the reranker's features. Raises `ModelUnavailable`."""
    texts = [f"{each.heading}\n{each.text}".strip() for each in listed.candidates]
    logits = np.array(await reranker.logits(texts, _TOKENS, essential=True))
    shared = shared_terms([fold(each.text) for each in listed.candidates], pool.question.folded)
    features = {"logit": logits, "agreement": agreement(shared, logits)}
    return Shortlist(listed.candidates, listed.features | features)


async def read_in_passages(pool: Pool, listed: Shortlist, marks: Floats, reranker: Reranker) -> Shortlist:
    """Return the sentences of the passages around the best marks. Raises `ModelUnavailable`."""
    passages = _likeliest_passages(pool, listed, marks)
    texts = [[passage[0].heading, *(each.text for each in passage)] for passage in passages.values()]
    readings = await reranker.readings(texts, _PASSAGE_TOKENS)
    pointed_at = [each[np.argmax(reading)] for each, reading in zip(passages.values(), readings, strict=True)]
    bare_logits = await asyncio.gather(*(_read_bare(pool, each, reranker) for each in pointed_at))

    logits = dict(zip(listed.candidates, listed.features["logit"], strict=True))
    rows: dict[Candidate, dict[str, float]] = {}
    for (at, passage), reading, bare_logit in zip(passages.items(), readings, bare_logits, strict=True):
        total = np.logaddexp.reduce(reading)
        for each, pointed in zip(passage, reading, strict=True):
            if pool.allows(each) and each not in rows:
                rows[each] = {
                    "logit": logits.get(each, _UNREAD_LOGIT),
                    "best_logit": max(logits.get(other, -np.inf) for other in passage),
                    "bare_logit": bare_logit,
                    "passage_lag": marks.max() - marks[at],
                    "pointed": pointed,
                    "pointed_share": pointed - total,
                }

    features = {name: np.array([row[name] for row in rows.values()]) for name in next(iter(rows.values()))}
    return Shortlist(list(rows), pool.described(list(rows)).features | features)


def lacks_thing_asked_for(finalists: Shortlist, candidate: Candidate) -> bool:
    """Say whether the words show no time, amount or name that was asked for, and the pointer is not sure of one."""
    features, at = finalists.features, finalists.candidates.index(candidate)
    return bool(features["lacks_kind"][at] and features["pointed"][at] < _SURE)


async def _read_bare(pool: Pool, candidate: Candidate, reranker: Reranker) -> float:
    """Read a sentence with no title on either side, since the subject alone makes any of its page's seem right."""
    query = without_subject(pool.question, pool.sources[candidate.source].title)
    return (await reranker.asking(query).logits([candidate.text], _TOKENS, essential=True))[0]


def _likeliest_passages(pool: Pool, listed: Shortlist, marks: Floats) -> dict[int, list[Candidate]]:
    """Return passages by the place in the shortlist of the candidate that each surrounds."""
    passages: dict[int, list[Candidate]] = {}
    for at in np.argsort(-marks, kind="stable").tolist():
        is_close = marks.max() - marks[at] < _IN_CONTENTION
        if len(passages) >= (_MOST_PASSAGES if is_close else _FEWEST_PASSAGES):
            break
        if not any(listed.candidates[at] in each for each in passages.values()):
            passages[at] = passage_around(listed.candidates[at], pool.found)
    return passages
