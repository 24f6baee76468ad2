"""A run's progress in the database, written only by the worker that holds its lease."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from billing.books import Terms
from billing.models import Work
from core.routing import CORPUS
from knowledge.crawling import saving
from knowledge.crawling.crawls import bytes_left, has_room_to_run
from knowledge.crawling.failures import is_skip, stored
from knowledge.crawling.models import UNDER_WAY, Crawl, CrawlLink, CrawlPage, Status
from knowledge.crawling.stops import Stop, Stopped
from knowledge.crawling.walk import Step, digest_of
from knowledge.store import StorageFull

LEASE = timedelta(seconds=10)
_BYTES_A_PAGE = 256
_STATUS_AFTER = {
    Stop.FINISHED: Status.COMPLETED,
    Stop.LIMIT: Status.COMPLETED,
    Stop.START_FAILED: Status.FAILED,
    Stop.INTERNAL_ERROR: Status.FAILED,
}


class LeaseLost(Exception):
    """Another worker has the crawl now, or it was deleted."""


class Journal:
    def __init__(self, crawl_id: int) -> None:
        self._crawl_id, self._token = crawl_id, uuid.uuid4().hex

    def claim(self) -> Crawl | None:
        """Takes the crawl if it is due: new, abandoned by a worker, or ready for a refresh."""
        with transaction.atomic(using=CORPUS):
            now = timezone.now()
            crawl = Crawl.objects.select_for_update().filter(pk=self._crawl_id, due_at__lte=now).first()
            if not crawl:
                return None
            if crawl.refresh_hours and crawl.status not in UNDER_WAY:
                if not has_room_to_run(crawl.organisation_id):
                    return None
                _begin_refresh(crawl)
            if crawl.status == Status.QUEUED:
                crawl.status, crawl.started_at = Status.RUNNING, now
            crawl.holder, crawl.due_at = self._token, now + LEASE
            crawl.save()
        return crawl

    def renew(self) -> None:
        with self._running():
            pass

    def record(self, number: int, step: Step, origin: str, terms: Terms | None) -> CrawlPage:
        """The page, its links and its document are stored together or not at all."""
        with self._running() as crawl:
            page = _page(crawl, number, step)
            if page.size > bytes_left(crawl.organisation_id):
                raise Stopped(Stop.RESULTS_FULL)
            if terms:
                page.price = terms.price_of({Work.PAGE: 1, Work.DOCUMENT: _save(crawl, page, step, terms)})
            saving.note_if_gone(crawl, step)
            page.save()
            CrawlLink.objects.bulk_create(
                CrawlLink(crawl=crawl, url=f.url, depth=f.depth) for f in step.found
            )
            crawl.origin, crawl.size, crawl.spent = origin, crawl.size + page.size, crawl.spent + page.price
            crawl.count(page.status)
        return page

    def correct_price(self, page: CrawlPage, paid: int) -> None:
        with self._held() as crawl:
            crawl.spent += paid - page.price
            crawl.pages.filter(pk=page.pk).update(price=paid)

    def drop_vanished(self) -> None:
        with self._running() as crawl:
            # A site that gives nothing at all is more likely broken than empty.
            if crawl.counts.get("success"):
                saving.drop_the_gone(crawl)

    def finish(self, stop: Stop) -> None:
        with self._held() as crawl:
            now = timezone.now()
            if crawl.status in UNDER_WAY:
                crawl.status, crawl.stop_reason = _STATUS_AFTER.get(stop, Status.STOPPED), stop
                crawl.finished_at = now
            if stop is Stop.INVALID_API_KEY:  # No later run could be paid for either.
                crawl.refresh_hours = None
            crawl.holder = ""
            crawl.due_at = now + timedelta(hours=crawl.refresh_hours) if crawl.refresh_hours else None
            crawl.links.all().delete()

    @contextmanager
    def _held(self) -> Iterator[Crawl]:
        with transaction.atomic(using=CORPUS):
            crawl = Crawl.objects.select_for_update().filter(pk=self._crawl_id, holder=self._token).first()
            if not crawl:
                raise LeaseLost
            crawl.due_at = timezone.now() + LEASE
            yield crawl
            crawl.save()

    @contextmanager
    def _running(self) -> Iterator[Crawl]:
        with self._held() as crawl:
            if crawl.status != Status.RUNNING:
                raise Stopped(Stop.CANCELLED)
            yield crawl


def _begin_refresh(crawl: Crawl) -> None:
    crawl.pages.all().delete()
    crawl.saved.update(is_gone=False)
    crawl.run, crawl.status, crawl.counts, crawl.size = crawl.run + 1, Status.QUEUED, {}, 0
    crawl.stop_reason, crawl.origin, crawl.finished_at = "", "", None


def _page(crawl: Crawl, number: int, step: Step) -> CrawlPage:
    link, document, failure = step.link, step.visited.document, step.visited.failure
    page = CrawlPage(crawl=crawl, number=number, asked_url=link.url, url=link.url, depth=link.depth)
    if document:
        page.status, page.url, page.digest = "success", step.visited.url or link.url, digest_of(document)
        page.content = document.markdown if crawl.format == "markdown" else document.text
        page.details = {name: getattr(document, name) for name in ("title", "published", "language")}
    else:
        assert failure
        page.status, page.details = "skipped" if is_skip(failure) else "failed", stored(failure)
    page.size = _BYTES_A_PAGE + len(f"{page.asked_url}{page.url}{page.details}{page.content}".encode())
    return page


def _save(crawl: Crawl, page: CrawlPage, step: Step, terms: Terms) -> bool:
    """Whether knowledge changed."""
    if not (crawl.save_to_knowledge and step.visited.document):
        return False
    try:
        saved = saving.save(crawl, page.url, page.depth, step.visited.document, terms.storage_megabytes)
    except StorageFull:
        raise Stopped(Stop.STORAGE_FULL) from None
    page.details |= {"document_id": saved.document.uid, "saved": saved.state}
    return saved.state != "unchanged"
