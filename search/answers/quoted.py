"""This module finds the results' own sentences that answer the query.

They are the answer, or the grounds for writing one.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from inference import neural
from inference.passages import Scorer
from retrieval.index.relevance import LEAST_SCORE
from retrieval.passages import Passage
from search.answers.candidates import Candidate, SourceText
from search.answers.choosing import choose
from search.answers.citations import Answer, Quotation
from search.answers.question import Question
from search.answers.shortlist import Pool
from search.results import Result


async def quoted_answer(
    scorer: Scorer,
    results: list[Result],
    *,
    by_words: bool,
    allows: Callable[[Candidate], bool] = lambda _: True,
    with_runner_up: bool = False,
) -> Answer | None:
    """Return None if the results do not answer the query. Raises `ModelUnavailable` if the reranker fails.

    Words never stand in for a busy reranker, because the same results would then give different answers.
    """
    sources = await asyncio.gather(*map(_source_text, results))
    question = await asyncio.to_thread(Question, scorer.query, scorer.glossary)
    guesses = set() if by_words else {at for at, result in enumerate(results) if _is_guess(result)}
    pool = await asyncio.to_thread(
        Pool, question, sources, lambda each: each.source not in guesses and allows(each)
    )
    chosen = await choose(
        pool, None if by_words else scorer, with_runner_up=with_runner_up, has_pointer=neural.has_student()
    )
    quotations = tuple(Quotation(each.text, each.source + 1, each.span, chance) for each, chance in chosen)
    if not quotations:
        return None
    text = "\n".join(f"{each.text} [{each.number}]" for each in quotations)
    return Answer(
        text, quotations[0].confidence, quotations, is_stand_in=by_words and neural.reranker_is_configured()
    )


def _is_guess(result: Result) -> bool:
    """A stored document that scores so little is worth a look, but too often wrong to be quoted."""
    return bool(result.stored) and result.is_weak and result.score < LEAST_SCORE


async def _source_text(result: Result) -> SourceText:
    """A stored document is read at any depth: a snippet may lack its heading, or its table's column names."""
    page = result.page or (await result.stored.page() if result.stored else None)
    shown = [result.snippet, *(passage.text for passage in result.passages)]
    return SourceText(result.title, page.document.markdown if page else result.snippet, bool(page), shown)


def with_quotations_shown(results: list[Result], answer: Answer) -> list[Result]:
    """A language model sees only a result's passages or snippet, which may lack the sentence that answers."""
    results = list(results)
    for quotation in answer.quotations:
        result = results[quotation.number - 1]
        if (result.page or result.stored) and quotation.text not in " ".join(result.excerpts.split()):
            passages = result.passages or (Passage(result.snippet, 0, 0, 0),)
            found = Passage(quotation.text, *quotation.span, quotation.confidence)
            results[quotation.number - 1] = replace(result, passages=(found, *passages))
    return results
