"""A search, from admission to the charge."""

import asyncio
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.models import Work
from core.errors import Message, fill
from retrieval.bm25 import Terms
from search.answers import Answer, quoted_answer
from search.filters import Filters
from search.fusion import fuse
from search.gathering import Gathering
from search.planning import Plan, plan_search
from search.ranking import rank
from search.reading import LONGEST_READ, read_result
from search.request import Depth, Remarks, SearchRequest
from search.results import Result

_WORK_OF_DEPTH = {
    Depth.ULTRA_FAST: Work.SEARCH_FAST,
    Depth.FAST: Work.SEARCH_FAST,
    Depth.BASIC: Work.SEARCH_BASIC,
    Depth.ADVANCED: Work.SEARCH_ADVANCED,
}


@dataclass(frozen=True, slots=True)
class SearchOutcome:
    plan: Plan
    results: list[Result]
    answer: Answer | None
    why_empty: "Message | None"
    unresponsive: dict[str, str]
    remarks: Remarks
    cached: bool
    receipt: Receipt


async def search(call: Call, request: SearchRequest) -> SearchOutcome:
    remarks = Remarks()
    wants_answer = request.include_answer and not request.depth.is_fast
    if request.include_answer and not wants_answer:
        remarks.warnings.append(_("include_answer needs search_depth basic or advanced."))
    at_most = {_WORK_OF_DEPTH[request.depth]: 1, Work.ANSWER: wants_answer}
    async with metered(call, Scope.SEARCH, at_most=at_most) as meter:
        wanted = min(request.max_results, meter.terms.max_results)
        if wanted < request.max_results:
            remarks.warnings.append(fill(_("Your plan gives at most %(count)s results."), count=wanted))
        plan, filters, terms = plan_search(request), Filters(request), Terms(request.query)
        if any(query.short_text != query.text for query in plan.queries):
            remarks.notices.append(_("The query was shortened for the search engines."))

        gathering = Gathering(call.organisation_id, wanted, filters.allows, request.depth is Depth.ULTRA_FAST)
        await gathering.ask(plan.queries)
        fused = fuse(answered.reply.hits for answered in gathering.answers)
        candidates = sorted(rank(terms, list(filter(filters.allows, fused))), key=filters.lacks_date)
        if request.depth is Depth.ADVANCED:
            timeout = min(meter.terms.fetch_timeout, LONGEST_READ)
            candidates = await _read(candidates, wanted, terms, filters, call.organisation_id, timeout)
        results = candidates[:wanted]
        if undated := sum(map(filters.lacks_date, results)):
            notice = _("%(count)s results have no date, and may be outside the time range.")
            remarks.notices.append(fill(notice, count=undated))

        answer = quoted_answer(terms, results) if wants_answer and results else None
        if wants_answer and results and not answer:
            remarks.notices.append(_("No sentence in the results answers the query, so there is no answer."))
        unread = request.depth is Depth.ADVANCED and not any(result.page for result in results)
        work = {_WORK_OF_DEPTH[Depth.BASIC if unread else request.depth]: 1, Work.ANSWER: answer is not None}
        characters = sum(len(result.content) for result in results) + (len(answer.text) if answer else 0)
        receipt = await meter.settle(work, characters=characters)
    why_empty = None if results else _why_empty(found_any=bool(fused))
    cached = gathering.cached and all(result.page.source == "cache" for result in results if result.page)
    return SearchOutcome(plan, results, answer, why_empty, gathering.unresponsive, remarks, cached, receipt)


async def _read(
    candidates: list[Result],
    wanted: int,
    terms: Terms,
    filters: Filters,
    organisation_id: int,
    timeout: float,
) -> list[Result]:
    """Only a page may show its date, so the filters run again, and one more round refills what they remove."""
    kept: list[Result] = []
    for _round in range(2):
        batch, candidates = candidates[: wanted - len(kept)], candidates[wanted - len(kept) :]
        read = await asyncio.gather(
            *(read_result(result, terms, organisation_id, timeout) for result in batch)
        )
        kept += filter(filters.allows, read)
    return sorted(kept, key=filters.lacks_date)


def _why_empty(*, found_any: bool) -> Message:
    if found_any:
        return _("The engines found pages, but none passed your filters.")
    return _("The engines found nothing. Try fewer or other words.")
