"""A run's progress in the database, written only by the worker that holds its lease."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from billing.books import Terms
from billing.prices import Billable
from core.routing import CORPUS
from extraction.failures import PageFailure
from knowledge import store
from knowledge.crawling import judging, saving
from knowledge.crawling.crawls import bytes_left, has_room_to_run
from knowledge.crawling.failures import is_skip, stored
from knowledge.crawling.models import UNDER_WAY, Crawl, CrawlLink, CrawlPage, HeldPage, Status
from knowledge.crawling.stops import Stop, Stopped
from knowledge.crawling.walk import Step, Walk, digest_of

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
        with self._held() as crawl:
            _check_running(crawl)

    def record(self, number: int, step: Step, walk: Walk, terms: Terms | None) -> CrawlPage:
        """The page, its links and its document are stored together or not at all."""
        with self._running() as crawl:
            skip = saving.reason_to_skip(crawl, step) if crawl.save_to_knowledge else None
            page, held = _page(crawl, number, step, skip), None
            if page.size > bytes_left(crawl.organisation_id):
                raise Stopped(Stop.RESULTS_FULL)
            if crawl.save_to_knowledge:
                saving.note_absence(crawl, page, step)
            if terms and not skip:
                if crawl.save_to_knowledge:
                    held = saving.save_or_hold(crawl, page, step, terms.storage_megabytes)
                page.price = terms.price_of(work_of(page))
            page.save()
            if held:
                held.save(force_insert=True)
            CrawlLink.objects.bulk_create(
                CrawlLink(crawl=crawl, url=f.url, depth=f.depth) for f in step.found
            )
            crawl.origin, crawl.omissions = walk.site.origin, walk.omissions | crawl.omissions
            crawl.size, crawl.spent = crawl.size + page.size, crawl.spent + page.price
            crawl.count(page.status)
        return page

    def stop_if_the_site_has_left(self, origin: str) -> None:
        """A start page that leads to a sign-in service must not have that service crawled in its place."""
        with self._running() as crawl:
            if has_left := saving.has_left_its_site(crawl, origin):
                judging.raise_alarm(crawl, saved := crawl.saved.count(), unreadable=saved)
        if has_left:
            raise Stopped(Stop.SITE_CHANGED)

    def end_walk(self, stop: Stop, omissions: dict[str, str]) -> Crawl:
        with self._running() as crawl:
            crawl.omissions = omissions | crawl.omissions
            if crawl.save_to_knowledge and stop.is_thorough:
                judging.judge(crawl, stop)
        return crawl

    def accept_change(self) -> Crawl:
        with self._running() as crawl:
            judging.accept(crawl)
        return crawl

    def release(self, number: int, terms: Terms) -> CrawlPage:
        """Saves a page that was held, together with its price."""
        with self._running() as crawl:
            held = judging.held_pages(crawl).select_related("page").filter(page__number=number).first()
            if not held:  # A user has just deleted its document.
                return crawl.pages.get(number=number)
            page = held.page
            saving.release(crawl, held, terms.storage_megabytes)
            page.price = terms.price_of(work_of(page))
            page.save()
            crawl.spent, crawl.last_released = crawl.spent + page.price, number
        return page

    def correct_price(self, page: CrawlPage, paid: int) -> None:
        with self._held() as crawl:
            crawl.spent += paid - page.price
            crawl.pages.filter(pk=page.pk).update(price=paid)

    def finish(self, stop: Stop) -> None:
        with self._held() as crawl:
            now = timezone.now()
            if crawl.status in UNDER_WAY:
                crawl.status, crawl.stop_reason = _STATUS_AFTER.get(stop, Status.STOPPED), stop
                crawl.finished_at = now
            if crawl.is_accepted and not judging.held_pages(crawl).exists() and not crawl.has_alerted:
                crawl.site_change = {}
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
            _check_running(crawl)
            if crawl.save_to_knowledge:
                store.lock(crawl.organisation_id)  # No user's delete comes between a look and a save.
            yield crawl


def work_of(page: CrawlPage) -> dict[Billable, int]:
    """What the page is charged for. One that is held is free until it is saved."""
    saved = page.details.get("saved")
    if page.status != "success" or saved == saving.HELD:
        return {}
    return {Billable.PAGE: 1, Billable.DOCUMENT: saved in ("added", "updated")}


def _check_running(crawl: Crawl) -> None:
    if crawl.status != Status.RUNNING:
        raise Stopped(Stop.CANCELLED)


def _begin_refresh(crawl: Crawl) -> None:
    HeldPage.objects.filter(page__crawl=crawl).delete()
    crawl.pages.only("pk").delete()
    was_sound = crawl.walk_stop not in ("", Stop.SITE_UNAVAILABLE) and not crawl.site_change
    crawl.saved.update(last_finding=F("finding") if was_sound else "", finding="")
    crawl.run, crawl.status, crawl.counts, crawl.size = crawl.run + 1, Status.QUEUED, {}, 0
    crawl.stop_reason, crawl.origin, crawl.finished_at, crawl.omissions = "", "", None, {}
    crawl.walk_stop, crawl.last_released, crawl.site_change, crawl.is_accepted = "", 0, {}, False


def _page(crawl: Crawl, number: int, step: Step, skip: PageFailure | None) -> CrawlPage:
    link, document, failure = step.link, step.visited.document, skip or step.visited.failure
    page = CrawlPage(crawl=crawl, number=number, asked_url=link.url, url=link.url, depth=link.depth)
    if document:
        page.url, page.digest = step.visited.url or link.url, digest_of(document)
    if failure:
        page.status, page.details = "skipped" if is_skip(failure) else "failed", stored(failure)
    else:
        assert document
        page.status = "success"
        page.content = document.markdown if crawl.format == "markdown" else document.text
        page.details = {name: getattr(document, name) for name in ("title", "published", "language")}
        if document.scanned_pages:
            page.details["scanned_pages"] = document.scanned_pages
    page.size = _BYTES_A_PAGE + len(f"{page.asked_url}{page.url}{page.details}{page.content}".encode())
    return page
