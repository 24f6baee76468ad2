"""This module checks a claim, from admission to the charge."""

import asyncio
from dataclasses import dataclass, replace

from billing.admission import Receipt
from billing.calls import Call
from billing.metering import Meter, metered
from billing.prices import Billable
from core import admin_lists
from core.api.fields import invalid
from core.errors import ApiError, Message
from extraction.failures import PageFailure
from extraction.pages import read_page
from inference.moderation import SOME_WITHHELD, moderation
from knowledge.where import Clause
from search.finding import find
from search.reading.pages import omissions_of, unread, unread_parts
from search.request import Depth, Remarks, SearchRequest, Source, scopes_for
from search.verify.judging import ClaimSource, Ruling, rule_on


@dataclass(frozen=True, slots=True)
class VerifyRequest:
    claim: str
    urls: tuple[str, ...] = ()
    texts: tuple[str, ...] = ()
    sources: frozenset[Source] = frozenset()  # These are searched for further evidence.
    collections: frozenset[str] | None = None
    where: tuple[Clause, ...] | None = None


@dataclass(frozen=True, slots=True)
class VerifyOutcome:
    ruling: Ruling
    notices: list[Message]
    receipt: Receipt


async def verify(call: Call, request: VerifyRequest) -> VerifyOutcome:
    remarks = Remarks()
    async with metered(
        call, *scopes_for(request.sources), at_most={Billable.VERIFY: 1}, query=request.claim
    ) as meter:
        checks = await moderation.get()
        await checks.queries.refuse_if_flagged(request.claim)
        sources = await _given(request, call, meter, remarks) if request.urls or request.texts else []
        if request.sources:
            sources += await _searched(request, call, meter, remarks)
        ruling = await rule_on(request.claim, sources, await admin_lists.glossary.get(), remarks)
        meter.trace.lap("judge")
        citations = await checks.replies.allowed(ruling.citations, lambda c: f"{c.title or ''}\n{c.quote}")
        if len(citations) < len(ruling.citations):
            ruling = replace(ruling, citations=citations)
            remarks.notices.append(SOME_WITHHELD)
        receipt = await meter.settle(
            {_work(ruling, remarks): 1}, characters=sum(len(citation.quote or "") for citation in citations)
        )
    return VerifyOutcome(ruling, remarks.notices, receipt)


def _work(ruling: Ruling, remarks: Remarks) -> Billable:
    if ruling.verdict == "inconclusive" and not ruling.model_answered:
        return Billable.SEARCH_FAST
    return Billable.SEARCH_BASIC if remarks.is_partial else Billable.VERIFY


async def _given(request: VerifyRequest, call: Call, meter: Meter, remarks: Remarks) -> list[ClaimSource]:
    async def read(url: str) -> ClaimSource | PageFailure:
        try:
            page = await read_page(
                url, organisation_id=call.organisation_id, timeout=meter.terms.fetch_timeout
            )
        except PageFailure as failure:
            remarks.left_out(unread(url, failure))
            return failure
        remarks.left_out(*omissions_of(url, page))
        return ClaimSource(url, page.document.title, page.document.markdown)

    urls = dict.fromkeys(request.urls)
    pages = await asyncio.gather(*map(read, urls))
    meter.trace.lap("read")
    meter.trace.note_pages(urls, [page.code if isinstance(page, PageFailure) else "read" for page in pages])
    sources = [ClaimSource(f"text:{index}", None, text) for index, text in enumerate(request.texts)]
    sources += [page for page in pages if isinstance(page, ClaimSource)]
    if not (sources or request.sources):
        if all(isinstance(page, PageFailure) and page.code == "forbidden_url" for page in pages):
            raise invalid("urls", remarks.notices[0])
        raise ApiError("upstream_unavailable", remarks.notices[0])
    return sources


async def _searched(request: VerifyRequest, call: Call, meter: Meter, remarks: Remarks) -> list[ClaimSource]:
    search = SearchRequest(
        request.claim,
        sources=request.sources,
        collections=request.collections,
        where=request.where,
        depth=Depth.ADVANCED,
        default_locale=None,
        split=False,
        chunks_per_source=1,
    )
    findings = await find(call.caller, search, meter.terms.fetch_timeout, remarks, meter.trace)
    remarks.notices += filter(None, [findings.why_empty])
    remarks.left_out(*unread_parts(findings.results))
    return [ClaimSource(result.url, result.title, result.body("markdown")) for result in findings.results]
