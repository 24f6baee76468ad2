"""This crawl is done while its caller waits, for clients that cannot come back for the results."""

import asyncio
import time
from contextlib import aclosing
from dataclasses import dataclass, field
from functools import partial

from django.utils.text import format_lazy

from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from core.errors import Message
from extraction.document import Document
from extraction.failures import PageFailure
from extraction.ocr.reading import OcrOutcome, read_scans
from extraction.omissions import warnings_about
from knowledge.crawling.failures import is_skip
from knowledge.crawling.omissions import warnings_of
from knowledge.crawling.route import Route
from knowledge.crawling.site import Site
from knowledge.crawling.stops import Stop
from knowledge.crawling.walk import Walk

MAX_PAGES = 500
MAX_BYTES = 32 * 1024 * 1024
_SECONDS_AFTER_OCR = 2  # OCR stops this early, so that the pages which it has read are delivered.


@dataclass(slots=True)
class Harvest:
    pages: list[tuple[str, Document]] = field(default_factory=list)
    failures: list[tuple[str, PageFailure]] = field(default_factory=list)
    ocr_pages: int = 0
    stop: Stop = Stop.TIMEOUT
    warnings: list[Message] = field(default_factory=list)


async def crawl_now(call: Call, route: Route, seconds: float) -> tuple[Harvest, Receipt]:
    async with metered(call, Scope.CRAWL, at_most={Billable.PAGE: route.limit}, query=route.url) as meter:
        deadline = time.monotonic() + seconds - _SECONDS_AFTER_OCR

        async def read_in_time(document: Document, body: bytes) -> OcrOutcome:
            hold_page, left = partial(meter.hold_more, {Billable.OCR: 1}), deadline - time.monotonic()
            return await read_scans(
                document, body, organisation_id=call.organisation_id, seconds=left, hold_page=hold_page
            )

        site = Site(call.organisation_id, route, meter.terms.fetch_timeout, read_scans=read_in_time)
        harvest, walk = Harvest(), Walk(site, route)
        try:
            async with asyncio.timeout(seconds):
                harvest.stop = await _gather(walk, harvest)
        except TimeoutError:
            harvest.stop = Stop.TIMEOUT
        harvest.warnings = warnings_of(walk.omissions) + _page_warnings(harvest)
        meter.trace.lap("crawl")
        characters = sum(len(document.markdown) for _url, document in harvest.pages)
        return harvest, await meter.settle(
            {Billable.PAGE: len(harvest.pages), Billable.OCR: harvest.ocr_pages}, characters=characters
        )


def _page_warnings(harvest: Harvest) -> list[Message]:
    warned = ((url, each) for url, page in harvest.pages for each in warnings_about(page))
    return [format_lazy("{}: {}", url, warning) for url, warning in warned]


async def _gather(walk: Walk, harvest: Harvest) -> Stop:
    size = 0
    async with aclosing(walk.steps()) as steps:
        async for step in steps:
            visited = step.visited
            if visited.url and visited.document:
                harvest.pages.append((visited.url, visited.document))
                harvest.ocr_pages += visited.ocr_pages
                if (size := size + visited.document.size) > MAX_BYTES:
                    return Stop.RESULTS_FULL
            elif visited.failure and (walk.stop is Stop.START_FAILED or not is_skip(visited.failure)):
                harvest.failures.append((step.link.url, visited.failure))
    return walk.stop
