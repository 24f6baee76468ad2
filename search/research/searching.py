"""One step of research is one search with an answer, and then each source's own answer as evidence."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, replace

from accounts.keys import Caller
from billing.prices import Quantities
from billing.terms import PlanTerms
from billing.trace import Trace
from extraction.cutting import cut
from inference import neural
from inference.moderation import Check, moderation
from retrieval.chinese import fold
from retrieval.models.service import ModelUnavailable
from search.answers.citations import Answer, Quotation
from search.answers.composing import NOT_FOUND, Composer
from search.answers.quoted import quoted_answer
from search.api.replies import all_notices
from search.finding import Findings
from search.operation import billed, carry_out
from search.ranking.filters import with_sites_of
from search.request import Depth, Remarks, SearchRequest, Source
from search.research.request import ResearchRequest
from search.research.rivals import rivals_among
from search.research.sections import Inquiry, Quote, Section, SourceEntry, Statement, source_of
from search.research.statements import audited
from search.results import Result

# These were chosen by judgement.
_LEAST_CONFIDENCE = 0.4  # Of a source's own answer. Below it, nearly all are beside the point.
_NEAREST = 3  # Passages that are shown for a question without an answer.
_LEAST_SCORE = 0.5  # Of a result whose passage is shown so.
_LONGEST_PASSAGE = 300  # Characters of it.


@dataclass(frozen=True, slots=True)
class Done:
    """A step's section, with the work that is to be charged for it."""

    section: Section
    work: Quantities


def search_for(inquiry: Inquiry, request: ResearchRequest, depth: Depth) -> SearchRequest:
    return replace(
        request.search,
        query=with_sites_of(request.question, inquiry["query"]),
        split=False,
        depth=depth,
        max_results=inquiry["results"],
        answer="advanced",
        output_schema=None,
        default_locale=request.locale,
    )


async def look_into(
    question: str, search: SearchRequest, caller: Caller, terms: PlanTerms, remarks: Remarks
) -> Done:
    """The answer is sought apart from the search, because the query may be only the question's keywords."""
    unanswered = replace(search, answer=None, max_results=min(search.max_results, terms.max_results))
    outcome = await carry_out(caller, unanswered, terms, Trace())
    findings = replace(outcome.findings, scorer=replace(outcome.findings.scorer, query=question))
    check = (await moderation.get()).replies
    answer = await Composer(search, check, outcome.remarks).answer(findings)
    section = Section(
        sources=list(map(_entry, findings.results)),
        answer=[],
        by_model=False,
        score=0,
        evidence=[],
        passages=[],
        rivals=[],
        search_depth=findings.depth_done,
    )
    if answer:
        answer = await _add_answer(section, answer, findings, check, outcome.remarks)
    else:
        section["evidence"] = _nearest(findings.results)
        section["is_unsettled"] = NOT_FOUND not in outcome.remarks.notices
    remarks.notices += (notice for notice in all_notices(outcome) if notice is not NOT_FOUND)
    return Done(section, billed(replace(outcome, answer=answer)))


async def _add_answer(
    section: Section, answer: Answer, findings: Findings, check: Check, remarks: Remarks
) -> Answer:
    """Fill in the section, and return the answer that it was given."""
    statements, score = await audited(answer, findings, remarks)
    if not statements:  # Nothing that the model wrote was borne out, so the quotations stand in for it.
        answer = replace(answer, by_model=False, is_stand_in=True)
        statements, score = await audited(answer, findings, remarks)
    quotations = (*answer.quotations, *await _answers_of_each(findings, check))
    located, _score = await audited(replace(answer, quotations=quotations, by_model=False), findings, remarks)
    quoted = _distinct(located)
    results = {result.url: result for result in findings.results}
    section["answer"], section["by_model"], section["score"] = statements, answer.by_model, score
    section["rivals"] = await asyncio.to_thread(rivals_among, quoted, findings.scorer)
    section["evidence"] = quoted
    section["passages"] = [_passage_around(each, results[source_of(each)]) for each in quoted]
    return answer


async def _answers_of_each(findings: Findings, check: Check) -> list[Quotation]:
    """Return what each source says by itself, the likeliest first."""
    quotations: list[Quotation] = []
    with suppress(ModelUnavailable):  # The answer has its own quotations.
        for number, result in enumerate(findings.results, 1):
            if own := await quoted_answer(findings.scorer, [result], by_words=not neural.can_rerank()):
                quotations.append(replace(own.quotations[0], number=number))
    likely = [each for each in quotations if each.confidence >= _LEAST_CONFIDENCE]
    return await check.allowed(sorted(likely, key=lambda each: -each.confidence), lambda each: each.text)


def _passage_around(quoted: Statement, result: Result) -> str:
    """Return the search's passage that holds the quotation, since one sentence often has half of a list."""
    passages = [passage.text for passage in result.passages] or [result.snippet[:_LONGEST_PASSAGE]]
    holding = (text for text in passages if _squeezed(quoted["text"]) in _squeezed(text))
    return next(holding, quoted["text"])


def _distinct(statements: list[Statement]) -> list[Statement]:
    """Leave out each statement that an earlier one holds, in either script and however it is spaced."""
    kept: dict[str, Statement] = {}
    for statement in statements:
        if not any(_squeezed(statement["text"]) in earlier for earlier in kept):
            kept[_squeezed(statement["text"])] = statement
    return list(kept.values())


def _squeezed(text: str) -> str:
    return "".join(fold(text).split())


def _nearest(results: list[Result]) -> list[Statement]:
    near = [each for each in results if each.score >= _LEAST_SCORE and each.excerpts.strip()]
    return list(map(_passage_of, near[:_NEAREST]))


def _passage_of(result: Result) -> Statement:
    whole = result.passages[0].text if result.passages else result.snippet
    text = cut(whole, max_chars=_LONGEST_PASSAGE).text
    quote = Quote(url=result.url, title=result.title, quote=text, span_start=None, span_end=None)
    return Statement(text=text, verdict="supported", confidence=0, citations=[quote])


def _entry(result: Result) -> SourceEntry:
    source = result.engine if result.stored else Source.WEB.value
    return SourceEntry(
        id=result.id, url=result.url, title=result.title, published=result.published, source=source
    )
