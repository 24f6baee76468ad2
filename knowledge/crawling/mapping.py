import asyncio
from collections.abc import Iterable
from contextlib import aclosing
from dataclasses import dataclass

from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from core.errors import Message
from core.urls import page_key
from extraction.failures import PageFailure
from knowledge.crawling.failures import is_gone, is_skip
from knowledge.crawling.omissions import warnings_of
from knowledge.crawling.route import Route
from knowledge.crawling.site import Site
from knowledge.crawling.stops import Stop
from knowledge.crawling.walk import Step, Walk

MAX_SECONDS = 120  # Within the life of a hold on credits.


@dataclass(frozen=True, slots=True)
class SiteMap:
    urls: list[str]
    stop: Stop
    failure: PageFailure | None  # Why the start page could not be read.
    receipt: Receipt
    warnings: list[Message]


async def map_site(call: Call, route: Route, seconds: float) -> SiteMap:
    async with metered(call, Scope.CRAWL, at_most={Billable.MAP: 1}, query=route.url) as meter:
        site = Site(call.organisation_id, route, meter.terms.fetch_timeout, read_scans=None)
        survey = _Survey(Walk(site, route))
        try:
            async with asyncio.timeout(seconds):
                stop = await survey.run()
        except TimeoutError:
            stop = Stop.TIMEOUT
        meter.trace.lap("crawl")
        urls = list(survey.urls.values())[: route.limit]
        receipt = await meter.settle({Billable.MAP: bool(urls)}, characters=sum(map(len, urls)))
    return SiteMap(urls, stop, survey.failure, receipt, warnings_of(survey.omissions))


class _Survey:
    """A page is listed as soon as something points to it, and is fetched only for the links on it."""

    def __init__(self, walk: Walk) -> None:
        self.urls: dict[str, str] = {}
        self.failure: PageFailure | None = None
        self._walk, self._route = walk, walk.route
        self._struck_off: set[str] = set()
        self._unread: dict[str, str] = {}

    @property
    def omissions(self) -> dict[str, str]:
        return self._walk.omissions | self._unread

    async def run(self) -> Stop:
        async with aclosing(self._walk.steps(with_sitemaps=False)) as steps:
            async for step in steps:
                self._record(step)
                has_entered = step.link.depth == 0 and step.visited.url
                if has_entered and self._route.takes_sitemaps and not self._is_full():
                    await self._list_sitemaps()
                if self._is_full():
                    return Stop.LIMIT
        return self._walk.stop

    def _record(self, step: Step) -> None:
        link, visited, failure = step.link, step.visited, step.visited.failure
        if link.depth == 0 and not visited.url:
            self.failure = failure
        elif failure and (is_gone(failure) or is_skip(failure)):
            self._strike_off(link.url)
        elif visited.url:
            if page_key(visited.url) != page_key(link.url):
                self._strike_off(link.url)
            self.urls[page_key(visited.url)] = visited.url
        else:
            self._unread.setdefault("links_unread", link.url)
        self._list(found.url for found in step.found)
        waiting = self._walk.frontier.waiting
        while waiting and waiting[-1].depth >= self._route.max_depth:
            waiting.pop()

    async def _list_sitemaps(self) -> None:
        async with aclosing(self._walk.site.sitemaps()) as sitemaps:
            async for pages in sitemaps:
                self._list(pages)
                if self._is_full():
                    return

    def _list(self, urls: Iterable[str]) -> None:
        for url in urls:
            if self._is_full():
                return
            if (key := page_key(url)) not in self._struck_off:
                self.urls.setdefault(key, url)

    def _strike_off(self, url: str) -> None:
        self._struck_off.add(page_key(url))
        self.urls.pop(page_key(url), None)

    def _is_full(self) -> bool:
        return len(self.urls) >= self._route.limit
