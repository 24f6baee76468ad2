"""Words pick the candidates that the reranker reads, and each candidate is described by a few features."""

import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from retrieval.bm25 import Floats, rarity
from retrieval.chinese import fold
from retrieval.feedback import agreement, shared_terms
from search.answers.candidates import Candidate, SourceText, candidates_in
from search.answers.question import Question
from search.ranking.formula import sigmoid

_READ = 10  # Candidates. The answer is among this many for about 98% of the DRCD questions used for fitting.
_READ_IN_CONTEXT = 2  # The best of them are read again with their neighbours.
_TOKENS = 200  # Of a question and a candidate together.
_LONGEST_CONTEXT = 100  # Characters of the sentence before.
# The rest were chosen by judgement.
_MORE_READ = 10  # Candidates that are also read when words say little: in a paraphrase or a translation.
_FEW_WORDS = 0.3  # The share of the question's terms below which words say little.
_WORDS_OF_TRANSLATION = 0.4  # The share credited to a candidate in another language, which can share none.
_LEAST_RARITY = 0.5  # Among a few sentences, even a term that they all have must count.
_SHARE_OF_HEADING = 0.5  # What a term counts for if it is in the heading and not in the sentence.
_TIE_BREAK = 0.1  # Of the question's terms, for being in the snippet or under a heading that has them.
_PASSAGE_REACH = 500  # Characters on either side of a candidate.
_FAR_BEHIND = 0.2  # Of the question's terms. A passage that lacks more than this is not doubted any further.
_WEIGHT_OF_WORDS = 8  # Logits for all the question's terms, in picking those that are read in context.
_UNREAD_LOGIT = -5

_REFERS_BACK = re.compile(r"[这该此]|[前后]者|同年|^[他她它其]|^(?:this|that|these|it|he|she|they)\b")

Rerank = Callable[[list[str], int], Awaitable[list[float]]]


@dataclass(frozen=True)
class Shortlist:
    question: Question
    candidates: list[Candidate]
    features: dict[str, Floats]  # Each has a value for every candidate.


def shortlist(question: Question, sources: Sequence[SourceText]) -> Shortlist:
    """The order of the sources plays no part, since it may differ between one search and its repeat."""
    order = sorted(range(len(sources)), key=lambda index: (sources[index].title, sources[index].text))
    found = [each for index in order for each in candidates_in(question, index, sources[index])]
    pool = list({each.text: each for each in found}.values())
    if not pool:
        return Shortlist(question, [], {})
    features = _shared_words(question, pool)
    is_foreign = np.array([not question.is_in_language_of(each.context) for each in pool])
    is_shown = np.array([each.is_shown for each in pool])
    promise = (
        features["own_words"] + features["near_words"] + _TIE_BREAK * (is_shown + features["heading_words"])
    )
    allowed = [int(at) for at in np.argsort(-promise, kind="stable") if _may_answer(question, pool[at])]
    picked, rest = allowed[:_READ], allowed[_READ:]
    has_few_words = features["near_words"].max() < _FEW_WORDS
    unspoken = [at for at in rest if has_few_words or is_foreign[at]]
    # The search chose its snippets by meaning, so they are the best guide that is left.
    picked += sorted(unspoken, key=lambda at: not is_shown[at])[:_MORE_READ]
    # Nor may sentences that merely repeat the query crowd a result's snippet out.
    snippets = [" ".join("".join(source.shown[:1]).split()) for source in sources]
    in_snippet = [at for at in allowed if pool[at].text in snippets[pool[at].source]]
    heard = {pool[at].source for at in in_snippet if at in picked}
    unheard = {pool[at].source: at for at in reversed(in_snippet) if pool[at].source not in heard}
    picked += sorted(unheard.values(), key=lambda at: (-promise[at], at))[:_MORE_READ]

    candidates, is_foreign = [pool[at] for at in picked], is_foreign[picked]
    features = {name: values[picked] for name, values in features.items()}
    features |= _checks(question, candidates, sources)
    lag = np.minimum(features["passage_words"].max(initial=0) - features["passage_words"], _FAR_BEHIND)
    features |= {"passage_lag": lag * ~is_foreign, "is_foreign": is_foreign * 1.0}
    return Shortlist(question, candidates, features)


def _shared_words(question: Question, pool: list[Candidate]) -> dict[str, Floats]:
    def holds(texts: list[str]) -> Floats:
        return np.minimum(question.terms.count_in(texts), 1)

    def share(held: Floats) -> Floats:
        weights = rarity(own) + _LEAST_RARITY
        return np.asarray(held @ weights / (weights.sum() or 1))

    # A question's words are in an FAQ's heading, and not in the text that answers it.
    texts = [f"{each.heading} {each.text}" if each.is_under_question else each.text for each in pool]
    own = holds(texts)
    headed = holds([each.heading for each in pool])
    near = holds([each.context for each in pool])
    # A long page has most of any question's words somewhere, so only those in the same passage count.
    places = np.array([(each.source << 32) + each.span[0] for each in pool])
    order = np.argsort(places)
    totals = np.vstack([np.zeros(near.shape[1]), near[order].cumsum(axis=0)])
    first, stop = (
        np.searchsorted(places[order], places + reach) for reach in (-_PASSAGE_REACH, _PASSAGE_REACH)
    )
    return {
        "own_words": share(np.maximum(own, _SHARE_OF_HEADING * headed)),
        "heading_words": share(headed),
        "near_words": share(near),
        "passage_words": share(np.minimum(totals[stop] - totals[first], 1)),
    }


def _may_answer(question: Question, candidate: Candidate) -> bool:
    """However well it reads, a sentence about another year or another code is about something else."""
    own, near = fold(candidate.text), fold(f"{candidate.heading} {candidate.before} {candidate.text}")
    return not (
        (question.has_other_year(own) and question.has_other_year(near))
        or question.has_other_member(fold(candidate.before) + own if _REFERS_BACK.match(own) else own, near)
        or (question.has_other_code(own) and question.lacks_code(f"{fold(candidate.heading)} {own}"))
    )


def _checks(
    question: Question, candidates: list[Candidate], sources: Sequence[SourceText]
) -> dict[str, Floats]:
    # A page is too long to vouch for a sentence by a name that is anywhere in it.
    around = [question.terms.fold(each.surroundings(sources[each.source])) for each in candidates]
    lacks_name = [
        question.is_in_language_of(each.context) and question.lacks_name(text)
        for each, text in zip(candidates, around, strict=True)
    ]
    lacks_figure = [
        question.lacks_code(text) or any(year not in text for year in question.years) for text in around
    ]
    return {
        "lacks_name": np.array(lacks_name, np.float64),
        "lacks_year_or_code": np.array(lacks_figure, np.float64),
        "lacks_kind": np.array([question.lacks_kind(each.text) for each in candidates], np.float64),
    }


async def weighed(listed: Shortlist, rerank: Rerank) -> Shortlist:
    """Add the reranker's features. Raises `ModelUnavailable`."""
    candidates, features = listed.candidates, dict(listed.features)
    logits = np.array(await rerank([f"{each.heading}\n{each.text}".strip() for each in candidates], _TOKENS))
    place = {(each.source, each.text): at for at, each in enumerate(candidates)}
    before = [place.get((each.source, each.before)) for each in candidates]

    # "It runs for seven years" answers only after the sentence that names the contract.
    best = np.argsort(-logits - _WEIGHT_OF_WORDS * features["near_words"], kind="stable")[
        :_READ_IN_CONTEXT
    ].tolist()
    again = [at for at, each in enumerate(candidates) if each.before and (at in best or before[at] in best)]
    joined, pairs = logits.copy(), (candidates[at] for at in again)
    joined[again] = await rerank(
        [f"{each.heading}\n{each.before[-_LONGEST_CONTEXT:]}{each.text}".strip() for each in pairs], _TOKENS
    )
    logits_before = np.array([_UNREAD_LOGIT if at is None else logits[at] for at in before])
    # The gain is this sentence's only as far as the one before does not score as well alone.
    gain = np.maximum(joined - logits, 0) * sigmoid(joined - logits_before)

    # "This invention replaced candles" matches the question, and the sentence before it names the invention.
    referred = np.zeros(len(candidates))
    for at, earlier in enumerate(before):
        if earlier is not None and _REFERS_BACK.search(fold(candidates[at].text)):
            referred[earlier] = max(logits[at] - logits[earlier], 0)

    meaning = logits + gain
    shared = shared_terms([fold(each.text) for each in candidates], listed.question.folded)
    for name in ("own_words", "passage_words"):
        least = _WORDS_OF_TRANSLATION * features["is_foreign"]
        features[name] = np.maximum(features[name], least)
    features |= {
        "logit": logits,
        "logit_in_context": meaning,
        "context_gain": gain,
        "referred_to": referred,
        "agreement": agreement(shared, meaning),
    }
    return replace(listed, features=features)
