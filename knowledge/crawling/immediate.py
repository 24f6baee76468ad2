"""This crawl is done while its caller waits, for clients that cannot come back for the results."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, field

from django.utils.text import format_lazy

from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from core.errors import Message
from extraction.document import Document
from extraction.failures import PageFailure
from extraction.omissions import warnings_about
from knowledge.crawling.failures import is_skip
from knowledge.crawling.omissions import warnings_of
from knowledge.crawling.route import Route
from knowledge.crawling.site import Site
from knowledge.crawling.stops import Stop
from knowledge.crawling.walk import Walk

MAX_PAGES = 500
MAX_BYTES = 32 * 1024 * 1024


@dataclass(slots=True)
class Harvest:
    pages: list[tuple[str, Document]] = field(default_factory=list)
    failures: list[tuple[str, PageFailure]] = field(default_factory=list)
    stop: Stop = Stop.TIMEOUT
    warnings: list[Message] = field(default_factory=list)


async def crawl_now(call: Call, route: Route, seconds: float) -> tuple[Harvest, Receipt]:
    async with metered(call, Scope.CRAWL, at_most={Billable.PAGE: route.limit}, query=route.url) as meter:
        site = Site(call.organisation_id, route, meter.terms.fetch_timeout, with_content=True)
        harvest, walk = Harvest(), Walk(site, route)
        try:
            async with asyncio.timeout(seconds):
                harvest.stop = await _gather(walk, harvest)
        except TimeoutError:
            harvest.stop = Stop.TIMEOUT
        harvest.warnings = warnings_of(walk.omissions) + _page_warnings(harvest)
        meter.trace.lap("crawl")
        characters = sum(len(document.markdown) for _url, document in harvest.pages)
        return harvest, await meter.settle({Billable.PAGE: len(harvest.pages)}, characters=characters)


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
                if (size := size + visited.document.size) > MAX_BYTES:
                    return Stop.RESULTS_FULL
            elif visited.failure and (walk.stop is Stop.START_FAILED or not is_skip(visited.failure)):
                harvest.failures.append((step.link.url, visited.failure))
    return walk.stop
