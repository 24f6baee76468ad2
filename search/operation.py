"""Every door (REST, MCP, the compatible formats and the playground) searches by calling `search`.

The door has already checked the key. `metered` checks its scopes and the plan's limits, and holds the most that the
call can cost. `find` makes the results, and a `Composer` the answer. `settle` then charges for what was delivered.
If anything raises before that, the call is free, except that a stream's caller who hangs up pays for what was sent.
"""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from billing.terms import PlanTerms
from billing.trace import Trace
from core.errors import fill
from indexing.queries import query_notices
from inference.moderation import moderation
from inference.structured import Output
from search.answers.audit import Audit, audit
from search.answers.citations import Answer
from search.answers.composing import Composer
from search.finding import Findings, find
from search.planning.follow_ups import standalone
from search.planning.options import depth_of, with_effective_options
from search.reading.pages import remark_on_pages
from search.request import Depth, Remarks, SearchRequest, Source, scopes_for
from search.trimming import within_max_chars

_BILLED_AS = {
    Depth.ULTRA_FAST: Billable.SEARCH_FAST,
    Depth.FAST: Billable.SEARCH_FAST,
    Depth.BASIC: Billable.SEARCH_BASIC,
    Depth.ADVANCED: Billable.SEARCH_ADVANCED,
}
_DEPTH_BELOW = {Depth.ADVANCED: Depth.BASIC, Depth.BASIC: Depth.FAST}


@dataclass(frozen=True, slots=True)
class SearchOutcome:
    request: SearchRequest  # This is the request as it was carried out, without options that had no effect.
    findings: Findings
    remarks: Remarks
    ai_generated: bool
    sought_answer: bool = False  # If so, `answer` is None only because there is none to give.
    answer: Answer | None = None
    audit: Audit | None = None
    output: Output | None = None


class Listener(Protocol):
    """A door that streams is told of each part as soon as it is ready."""

    def results(self, outcome: SearchOutcome) -> None:
        """Take the final results, before the answer is begun."""

    def text(self, piece: str | None) -> None:
        """Take a piece of the answer. None withdraws the pieces so far."""


async def search(
    call: Call, request: SearchRequest, listener: Listener | None = None
) -> tuple[SearchOutcome, Receipt]:
    scopes = scopes_for(request.sources)
    async with metered(call, *scopes, at_most=most_billed(request), query=request.query) as meter:
        reached: list[SearchOutcome] = []
        try:
            outcome = await carry_out(
                call.caller, request, meter.terms, meter.trace, listener, reached.append
            )
        except asyncio.CancelledError:
            # A stream's caller who hangs up keeps what was sent, and pays for that alone.
            if listener and reached:
                sent = replace(reached[-1], output=None)
                await meter.settle(billed(sent), characters=_characters(sent), cut_short=True)
            raise
        return outcome, await meter.settle(billed(outcome), characters=_characters(outcome))


async def carry_out(
    caller: Caller,
    request: SearchRequest,
    terms: PlanTerms,
    trace: Trace,
    listener: Listener | None = None,
    on_progress: Callable[[SearchOutcome], None] = lambda _outcome: None,
) -> SearchOutcome:
    """Do a search that has been admitted. Research calls this too, and pays as a job does."""
    depth, remarks, answers = depth_of(request), Remarks(), _seeks_answer(request)
    request = _within_plan(with_effective_options(request, remarks), terms.max_results, remarks)
    checks = await moderation.get()
    await checks.queries.refuse_if_flagged(request.query, request.objective)
    if request.earlier_questions:
        request = replace(request, query=await standalone(request.query, request.earlier_questions))
        await checks.queries.refuse_if_flagged(request.query)
    if request.sources != {Source.WEB}:
        remarks.notices += query_notices(request.query)

    composer = Composer(request, checks.replies, remarks, listener.text if listener else None)
    findings = await find(caller, request, terms.fetch_timeout, remarks, trace)
    findings = await composer.finish_results(findings)
    remark_on_pages(findings.results, remarks)
    trace.lap("results")
    trace.notes["results"] = len(findings.results)
    outcome = SearchOutcome(request, findings, remarks, composer.used_model)
    if listener:
        listener.results(_cut_to_size(outcome))
    on_progress(outcome)

    if answers:
        answer, output = await composer.answer(findings), await composer.output(findings)
        outcome = replace(outcome, answer=answer, output=output, ai_generated=composer.used_model)
        outcome = replace(outcome, sought_answer=bool(request.answer))
        on_progress(outcome)
        trace.lap("answer")
    if outcome.answer and depth is Depth.ADVANCED:
        outcome = replace(outcome, audit=await audit(outcome.answer, findings, request.raw_content, remarks))
        trace.lap("audit")
    return _cut_to_size(outcome)


def _cut_to_size(outcome: SearchOutcome) -> SearchOutcome:
    """This comes last, so that the answer is sought in all the text, however little of it is sent."""
    if outcome.request.max_chars is None:
        return outcome
    results = within_max_chars(outcome.findings.results, outcome.request.max_chars, outcome.remarks)
    return replace(outcome, findings=replace(outcome.findings, results=results))


def most_billed(request: SearchRequest) -> dict[Billable, int]:
    return {_BILLED_AS[depth_of(request)]: 1, Billable.ANSWER: _seeks_answer(request)}


def _seeks_answer(request: SearchRequest) -> bool:
    return bool(request.answer or request.output_schema) and not depth_of(request).is_fast


def _within_plan(request: SearchRequest, most_results: int, remarks: Remarks) -> SearchRequest:
    if request.max_results <= most_results:
        return request
    remarks.warnings.append(fill(_("Your plan gives at most %(count)s results."), count=most_results))
    return replace(request, max_results=most_results)


def billed(outcome: SearchOutcome) -> dict[Billable, int]:
    """Return what to charge for.

    A search that left work undone is priced one depth lower. An answer is free if it was made without a model
    that the server should have.
    """
    depth, answer = outcome.findings.depth_done, outcome.answer
    if outcome.remarks.is_partial:
        depth = _DEPTH_BELOW.get(depth, depth)
    is_as_promised = answer is not None and not answer.is_stand_in
    return {_BILLED_AS[depth]: 1, Billable.ANSWER: is_as_promised or outcome.output is not None}


def _characters(outcome: SearchOutcome) -> int:
    content = sum(len(result.content) + len(result.raw_content or "") for result in outcome.findings.results)
    return content + (len(outcome.answer.text) if outcome.answer else 0)
