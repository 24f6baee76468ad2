"""An extract, from admission to the charge."""

import asyncio
from dataclasses import dataclass

from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.models import Work
from core.urls import without_tracking
from extraction.addresses import normalise_url
from extraction.failures import PageFailure
from extraction.pages import Page, read_page
from retrieval.bm25 import Terms
from retrieval.passages import best_passages, in_page_order

_PASSAGES_A_PAGE = 3


@dataclass(frozen=True, slots=True)
class ExtractRequest:
    urls: tuple[str, ...]
    format: str = "markdown"
    query: str | None = None


@dataclass(frozen=True, slots=True)
class Extracted:
    page: Page
    content: str


@dataclass(frozen=True, slots=True)
class ExtractOutcome:
    # One for each URL, as it was asked for.
    entries: list[tuple[str, Extracted | PageFailure]]
    cached: bool
    receipt: Receipt


async def extract(call: Call, request: ExtractRequest) -> ExtractOutcome:
    identities = [_identity(url) for url in request.urls]
    first_spelling = dict(zip(reversed(identities), reversed(request.urls), strict=True))
    at_most = {Work.PAGE: len(first_spelling), Work.PAGE_QUERY: bool(request.query)}
    async with metered(call, Scope.EXTRACT, at_most=at_most) as meter:
        reads = {
            identity: _extract_one(
                first_spelling[identity], request, call.organisation_id, meter.terms.fetch_timeout
            )
            for identity in dict.fromkeys(identities)
        }
        found = dict(zip(reads, await asyncio.gather(*reads.values()), strict=True))
        delivered = [entry for entry in found.values() if isinstance(entry, Extracted)]
        work = {Work.PAGE: len(delivered), Work.PAGE_QUERY: bool(request.query and delivered)}
        receipt = await meter.settle(work, characters=sum(len(entry.content) for entry in delivered))
    entries = [(url, found[identity]) for url, identity in zip(request.urls, identities, strict=True)]
    cached = bool(delivered) and all(entry.page.source == "cache" for entry in delivered)
    return ExtractOutcome(entries, cached, receipt)


def _identity(url: str) -> str:
    """Spellings of one address are fetched and charged once."""
    try:
        return without_tracking(normalise_url(url))
    except PageFailure:
        return url


async def _extract_one(
    url: str, request: ExtractRequest, organisation_id: int, timeout: float
) -> Extracted | PageFailure:
    try:
        page = await read_page(url, organisation_id=organisation_id, timeout=timeout)
    except PageFailure as failure:
        return failure
    content = page.document.markdown if request.format == "markdown" else page.document.text
    if request.query:
        content = in_page_order(
            await asyncio.to_thread(best_passages, Terms(request.query), content, _PASSAGES_A_PAGE)
        )
    return Extracted(page, content)
