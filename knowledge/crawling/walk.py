"""A walk goes through a site breadth first, a few pages at a time, and delivers each content once."""

import asyncio
import hashlib
from collections import deque
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import dataclass, replace

from ada_url import URL

from core.urls import page_key, without_tracking
from extraction.document import Document
from knowledge.crawling.bounds import same_site
from knowledge.crawling.failures import is_site_trouble, refusal
from knowledge.crawling.frontier import FoundLink, Frontier
from knowledge.crawling.route import Route
from knowledge.crawling.site import Site, Visited
from knowledge.crawling.stops import Stop

AT_ONCE = 4  # Pages being fetched. Chosen by judgement, to be gentle on small sites.
TROUBLES_IN_A_ROW = 20  # Server or network failures after which the site counts as down.


@dataclass(frozen=True, slots=True)
class Step:
    link: FoundLink
    visited: Visited
    found: list[FoundLink]  # New to the walk.
    duplicate: Document | None = None  # Its content, if that was skipped for having been delivered already.


def digest_of(document: Document) -> str:
    return hashlib.sha256(f"{document.title}\n{document.text}".encode(errors="replace")).hexdigest()


class Walk:
    """Steps come in the order in which their pages were found, however the replies race."""

    def __init__(self, site: Site, route: Route, known: Iterable[FoundLink] = ()) -> None:
        """`known` pages are visited first, whether or not anything still links to them."""
        self.site, self.route, self._known = site, route, list(known)
        self.stop = Stop.FINISHED
        self.delivered = self.visits = self._troubles = 0
        # Failed and skipped pages are free, so they need a bound of their own.
        self._most_visits = 3 * route.limit + 100 + len(self._known)
        self.frontier = Frontier(self._most_visits + 1)
        self._contents: set[str] = set()  # The keys and digests of delivered pages.
        self._too_deep: list[str] = []

    @property
    def omissions(self) -> dict[str, str]:
        return self.site.omissions | self.frontier.omissions

    def beyond_max_depth(self) -> dict[str, str]:
        """Return the omission of pages that lay too deep. Ask at the end, since a sitemap may yet list them."""
        unseen = self.frontier.unseen(self._too_deep)
        return {"too_deep": unseen[0]} if unseen else {}

    def recall_delivery(self, url: str, digest: str) -> None:
        self._contents |= {page_key(url), digest}
        self.frontier.note(url)
        self.delivered += 1

    async def steps(self, *, with_sitemaps: bool = True) -> AsyncGenerator[Step]:
        if not self.site.origin:
            yield await self._first_step()
        async with aclosing(self._follow_links()) as steps:
            async for step in steps:
                yield step
        # Links come first, since they keep near the start page and a sitemap has no such order.
        if with_sitemaps and self.route.takes_sitemaps and self.stop is Stop.FINISHED:
            await self._queue_sitemaps()
            async with aclosing(self._follow_links()) as steps:
                async for step in steps:
                    yield step
        if self.stop is Stop.FINISHED and self.frontier.overflowed:
            self.stop = Stop.LIMIT

    async def _first_step(self) -> Step:
        visited = await self.site.enter()
        if not visited.url:
            self.stop = Stop.START_FAILED
            return Step(FoundLink(self.route.url, 0), visited, [])
        self.frontier.note(visited.url)
        known = self._queue_known()
        step = self._take(FoundLink(visited.url, 0), visited)
        return replace(step, found=known + step.found)

    def _queue_known(self) -> list[FoundLink]:
        queued, origin = [], self.site.origin
        for link in self._known:
            if same_site(url := URL(link.url), URL(origin)):
                queued += self.frontier.add([origin + url.pathname + url.search], max(link.depth, 1))
        return queued

    async def _queue_sitemaps(self) -> None:
        async with aclosing(self.site.sitemaps()) as sitemaps:
            async for pages in sitemaps:
                self.frontier.add(pages, 1)
                if self.frontier.overflowed:
                    return

    async def _follow_links(self) -> AsyncGenerator[Step]:
        running: deque[tuple[FoundLink, asyncio.Task[Visited]]] = deque()
        try:
            while self.stop is Stop.FINISHED and (running or self.frontier.waiting):
                room = min(AT_ONCE, self.route.limit - self.delivered, self._most_visits - self.visits)
                while self.frontier.waiting and len(running) < room:
                    link = self.frontier.waiting.popleft()
                    running.append((link, asyncio.create_task(self.site.visit(link.url))))
                if not running:
                    self.stop = Stop.LIMIT
                    return
                link, visit = running.popleft()
                yield self._take(link, await visit)
        finally:
            for _link, visit in running:
                visit.cancel()

    def _take(self, link: FoundLink, visited: Visited) -> Step:
        self.visits += 1
        self._watch_for_trouble(visited)
        duplicate = None
        if visited.url:
            self.frontier.note(visited.url)
        if visited.url and visited.document:
            if self._contents.isdisjoint({page_key(visited.url), digest := digest_of(visited.document)}):
                self.recall_delivery(visited.url, digest)
            else:
                duplicate = visited.document
                visited = replace(visited, document=None, failure=refusal("duplicate"))
        links = map(without_tracking, visited.links if link.depth < self.route.max_depth else ())
        if link.depth >= self.route.max_depth > 0:
            self._too_deep += self.frontier.unseen(map(without_tracking, visited.links))[:1]
        found = self.frontier.add(links, link.depth + 1, source=link.url, most=self.route.max_breadth)
        return Step(link, visited, found, duplicate)

    def _watch_for_trouble(self, visited: Visited) -> None:
        failure = visited.failure
        self._troubles = self._troubles + 1 if failure and is_site_trouble(failure) else 0
        if self._troubles >= TROUBLES_IN_A_ROW or (failure and failure.code == "site_busy"):
            self.stop = Stop.SITE_UNAVAILABLE
