"""This module runs a crawl. Each page is a paid step, and one that is held for judging is paid for when it is saved."""

from contextlib import aclosing
from functools import partial

from django.db.models import F

from accounts.models import Scope
from billing.ledger import terms_of
from billing.paid_runs import PaidRun, StepBill
from billing.prices import Billable
from billing.terms import PlanTerms
from core.database import in_corpus, in_database
from core.jobs.leases import Stopped
from extraction.document import Document
from extraction.ocr.reading import OcrOutcome, read_scans
from knowledge.crawling import batch
from knowledge.crawling.frontier import FoundLink
from knowledge.crawling.journal import Journal, work_of
from knowledge.crawling.judging import held_pages
from knowledge.crawling.models import Crawl, CrawlPage
from knowledge.crawling.site import Site
from knowledge.crawling.stops import Stop
from knowledge.crawling.walk import Step, Walk
from knowledge.indexing import SECONDS_IN_A_JOB, try_to_make_searchable

# Pages of one document, which is a single step. This bounds the work that a crash or a lack of credits throws away.
MAX_OCR_PAGES = 100


class CrawlRun(PaidRun[Crawl]):
    model = Crawl
    endpoint = "/v1/crawl"
    lease: Journal
    lease_type = Journal

    def scopes(self) -> list[str]:
        if self.job.is_batch:
            return [Scope.CRAWL, Scope.EXTRACT]
        return [Scope.CRAWL, Scope.KNOWLEDGE_WRITE] if self.job.save_to_knowledge else [Scope.CRAWL]

    def step_id(self, number: int) -> str:
        return f"{self.job.uid}.{self.job.run}.{number}"

    async def work(self) -> str:
        if self.job.is_batch:
            return await self._read_the_list()
        if self.job.is_accepted:
            self.job = await in_corpus(self.lease.accept_change)
        if self.job.site_change and not self.job.is_accepted:  # The last worker had got this far.
            return Stop.SITE_CHANGED
        stop = self.job.walk_stop or await self._walk_the_site()
        if self.job.site_change and not self.job.is_accepted:
            stop = Stop.SITE_CHANGED
        elif self.job.walk_stop:
            stop = self.job.walk_stop
            await self._save_held_pages()
        if self.job.save_to_knowledge:
            await try_to_make_searchable(self.job.organisation_id, SECONDS_IN_A_JOB)
        return stop

    def bills_in_doubt(self) -> list[StepBill]:
        last = self.job.pages.order_by("number").last()
        bills = [_bill(last), StepBill(last.number + 1)] if last else [StepBill(1)]
        bills += map(_bill, self.job.pages.filter(number=F("crawl__last_released")))
        return bills + [StepBill(number) for number, _ocr_pages in _held(self.job)[:1]]

    def correct_price(self, bill: StepBill, paid: int) -> None:
        with self.lease.held() as crawl:
            crawl.spent += paid - bill.price
            crawl.pages.filter(number=bill.number).update(price=paid)

    async def _walk_the_site(self) -> Stop:
        seconds = (await in_database(terms_of, self.job.organisation_id)).fetch_timeout
        walk, number = await in_corpus(_resumed, self.job, seconds)
        async with aclosing(walk.steps()) as steps:
            while step := await self.wait_for(anext(steps, None)):
                if not number:
                    await in_corpus(self.lease.stop_if_the_site_has_left, walk.site.origin)
                await self._record(number := number + 1, step, walk)
        omissions = walk.omissions | walk.beyond_max_depth()
        self.job = await in_corpus(self.lease.end_walk, walk.stop, omissions)
        return walk.stop

    async def _read_the_list(self) -> Stop:
        seconds = (await in_database(terms_of, self.job.organisation_id)).fetch_timeout
        urls, number = await in_corpus(batch.pages_left, self.job)
        async with aclosing(batch.steps(self.job, urls, seconds)) as steps:
            while step := await self.wait_for(anext(steps, None)):
                await self._record(number := number + 1, step, None)
        return Stop.FINISHED

    async def _save_held_pages(self) -> None:
        for number, ocr_pages in await in_corpus(_held, self.job):
            await self.check_caller()
            terms = await self._reserve(number, ocr_pages or 0)
            await self.pay(_bill(await in_corpus(self.lease.release, number, terms)))

    async def _record(self, number: int, step: Step, walk: Walk | None) -> None:
        await self.check_may_continue()
        terms = None
        if work := step.visited.details.get("work"):
            terms = await self.reserve(number, work)
        elif step.visited.document:
            terms = await self._reserve(number, step.visited.ocr_pages)
        page = await in_corpus(self.lease.record, number, step, walk, terms)
        if terms:
            await self.pay(_bill(page))

    async def _reserve(self, number: int, ocr_pages: int) -> PlanTerms:
        return await self.reserve(
            number, {Billable.PAGE: 1, Billable.OCR: ocr_pages, Billable.DOCUMENT: self.job.save_to_knowledge}
        )


def _bill(page: CrawlPage) -> StepBill:
    return StepBill(page.number, work_of(page), page.price, page.url, len(page.content))


def _held(crawl: Crawl) -> list[tuple[int, int | None]]:
    return list(held_pages(crawl).values_list("page__number", "page__details__ocr_pages"))


async def _read_scans(organisation_id: int, document: Document, body: bytes) -> OcrOutcome:
    return await read_scans(document, body, organisation_id=organisation_id, seconds=None, most=MAX_OCR_PAGES)


def _resumed(crawl: Crawl, timeout: float) -> tuple[Walk, int]:
    """Return the walk as it stood after the last page that was stored, and that page's number."""
    route = crawl.route
    known = [FoundLink(*row) for row in crawl.saved.order_by("depth", "pk").values_list("url", "depth")]
    walk = Walk(
        Site(crawl.organisation_id, route, timeout, read_scans=partial(_read_scans, crawl.organisation_id)),
        route,
        known,
    )
    walk.site.origin = crawl.origin
    pages = list(crawl.pages.order_by("number").values_list("asked_url", "url", "digest"))
    walk.site.start_url = pages[0][1] if pages else ""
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
