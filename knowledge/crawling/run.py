"""One run of a crawl, from wherever the last worker left it.

A page is paid for in three steps: credits are held, the page is stored, and the hold is settled. Pages take
these steps one at a time, so a crash can leave only the last page unpaid or the next one's hold open.
A page that is held back from knowledge takes them again when the run has been judged, or its change accepted.
"""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from accounts.keys import Caller, caller_with_key, caller_without_key
from accounts.models import Scope
from billing import jobs
from billing.admission import Bill
from billing.books import Terms, open_books
from billing.calls import Call
from billing.prices import Billable
from billing.trace import LogNotes
from core.database import OUTAGES, in_corpus, in_database
from core.errors import ApiError
from knowledge.crawling.frontier import Link
from knowledge.crawling.journal import Journal, LeaseLost, work_of
from knowledge.crawling.judging import held_pages
from knowledge.crawling.models import Crawl, CrawlPage
from knowledge.crawling.site import Site
from knowledge.crawling.stops import Stop, Stopped
from knowledge.crawling.walk import Step, Walk
from knowledge.indexing import try_to_make_searchable

logger = logging.getLogger(__name__)

LONGEST_RUN = timedelta(hours=12)
HEARTBEAT_SECONDS = 2
SECONDS_FOR_INDEX = 5
# Other calls' holds may be all that stands in a page's way, and they end within this time.
SECONDS_FOR_HOLDS = 150


class Run:
    def __init__(self, crawl: Crawl, journal: Journal) -> None:
        self._crawl, self._journal = crawl, journal
        self._caller = Caller(crawl.organisation_id, crawl.key_id)

    async def complete(self) -> None:
        await self._square_the_books()
        stop = await self._outcome()
        await self._square_the_books()
        await in_corpus(self._journal.finish, stop)

    async def _outcome(self) -> Stop:
        try:
            return await self._run()
        except Stopped as stopped:
            return stopped.stop
        except ApiError as refusal:
            return Stop(refusal.code)
        except (LeaseLost, *OUTAGES):
            raise  # The run itself is sound, and goes on under the next lease.
        except Exception:
            logger.exception("Crawl %s failed", self._crawl.uid)
            return Stop.INTERNAL_ERROR

    async def _run(self) -> Stop:
        await self._heartbeat()
        if self._crawl.is_accepted:
            self._crawl = await in_corpus(self._journal.accept_change)
        if self._crawl.site_change and not self._crawl.is_accepted:  # The last worker had got this far.
            return Stop.SITE_CHANGED
        stop = Stop(self._crawl.walk_stop) if self._crawl.walk_stop else await self._walk_the_site()
        if self._crawl.site_change and not self._crawl.is_accepted:
            stop = Stop.SITE_CHANGED
        elif self._crawl.walk_stop:
            stop = Stop(self._crawl.walk_stop)
            await self._save_held_pages()
        if self._crawl.save_to_knowledge:
            await try_to_make_searchable(self._crawl.organisation_id, SECONDS_FOR_INDEX)
        return stop

    async def _walk_the_site(self) -> Stop:
        seconds = await in_database(_fetch_timeout, self._crawl.organisation_id)
        walk, number = await in_corpus(_resumed, self._crawl, seconds)
        async with aclosing(walk.steps()) as steps:
            while step := await self._next(steps):
                if not number:
                    await in_corpus(self._journal.stop_if_the_site_has_left, walk.site.origin)
                await self._record(number := number + 1, step, walk)
        omissions = walk.omissions | walk.beyond_max_depth()
        self._crawl = await in_corpus(self._journal.end_walk, walk.stop, omissions)
        return walk.stop

    async def _save_held_pages(self) -> None:
        for number in await in_corpus(_held_numbers, self._crawl):
            await self._check_key()
            await self._pay(await in_corpus(self._journal.release, number, await self._reserve(number)))

    async def _next(self, steps: AsyncGenerator[Step]) -> Step | None:
        """Only this waiting is ever cancelled, never a write."""
        coming = asyncio.ensure_future(anext(steps, None))
        try:
            while not (await asyncio.wait([coming], timeout=HEARTBEAT_SECONDS))[0]:
                await self._heartbeat()
            return coming.result()
        finally:
            coming.cancel()
            await asyncio.wait([coming])

    async def _record(self, number: int, step: Step, walk: Walk) -> None:
        await self._check_leave()
        terms = await self._reserve(number) if step.visited.document else None
        page = await in_corpus(self._journal.record, number, step, walk, terms)
        await self._pay(page)

    async def _reserve(self, number: int) -> Terms:
        at_most = {Billable.PAGE: 1, Billable.DOCUMENT: self._crawl.save_to_knowledge}
        for _second in range(SECONDS_FOR_HOLDS):
            try:
                return await in_database(jobs.reserve, self._call(number), at_most)
            except ApiError as refusal:
                if refusal.retry_after != 1:
                    raise
            await asyncio.sleep(1)
            await self._heartbeat()
        return await in_database(jobs.reserve, self._call(number), at_most)

    async def _pay(self, page: CrawlPage) -> None:
        if work := work_of(page):
            call, bill = self._call(page.number), Bill(work, len(page.content), LogNotes(query=page.url))
            paid = await in_database(jobs.pay_once, call, bill, page.price)
            if paid != page.price:
                await in_corpus(self._journal.correct_price, page, paid)
        elif page.digest:  # It was read, so credits were set aside, but it turned out to be free.
            await in_database(jobs.abandon, self._call(page.number))

    async def _square_the_books(self) -> None:
        with suppress(ApiError):
            await self._check_key()  # For its cap. What was delivered is paid for even if the key has gone.
        if last := await in_corpus(self._crawl.pages.order_by("number").last):
            await self._pay(last)
        await in_database(jobs.abandon, self._call(last.number + 1 if last else 1))
        if released := await in_corpus(_last_released, self._crawl):
            await self._pay(released)
        for number in (await in_corpus(_held_numbers, self._crawl))[:1]:
            await in_database(jobs.abandon, self._call(number))

    async def _heartbeat(self) -> None:
        await in_corpus(self._journal.renew)
        await self._check_leave()

    async def _check_leave(self) -> None:
        await self._check_key()
        if self._crawl.started_at and timezone.now() > self._crawl.started_at + LONGEST_RUN:
            raise Stopped(Stop.TIMEOUT)

    async def _check_key(self) -> None:
        if self._crawl.key_id:
            self._caller = await in_database(caller_with_key, self._crawl.key_id)
        else:
            self._caller = await in_database(caller_without_key, self._crawl.organisation_id)
        self._caller.require(Scope.CRAWL)
        if self._crawl.save_to_knowledge:
            self._caller.require(Scope.KNOWLEDGE_WRITE)

    def _call(self, number: int) -> Call:
        return Call(f"{self._crawl.uid}.{self._crawl.run}.{number}", "/v1/crawl", self._caller)


def _fetch_timeout(organisation_id: int) -> int:
    with open_books(organisation_id=organisation_id) as books:
        return books.terms.fetch_timeout


def _held_numbers(crawl: Crawl) -> list[int]:
    return list(held_pages(crawl).values_list("page__number", flat=True))


def _last_released(crawl: Crawl) -> CrawlPage | None:
    return crawl.pages.filter(number=F("crawl__last_released")).first()


def _resumed(crawl: Crawl, timeout: float) -> tuple[Walk, int]:
    """The walk as it stood after the last page that was stored, and that page's number."""
    route = crawl.route
    known = [Link(*row) for row in crawl.saved.order_by("depth", "pk").values_list("url", "depth")]
    walk = Walk(Site(crawl.organisation_id, route, timeout, with_content=True), route, known)
    walk.site.origin = crawl.origin
    pages = list(crawl.pages.values_list("asked_url", "url", "digest"))
    if pages and not crawl.origin:
        raise Stopped(Stop.START_FAILED)
    walk.visits = len(pages)
    for asked_url, url, digest in pages:
        walk.frontier.note(asked_url)
        if digest:
            walk.recall_delivery(url, digest)
    for url, depth in crawl.links.order_by("pk").values_list("url", "depth"):
        walk.frontier.add([url], depth)
    return walk, len(pages)
