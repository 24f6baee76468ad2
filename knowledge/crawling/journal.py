"""The journal stores a run's progress, under the crawl's lease."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from billing.prices import Billable
from billing.terms import PlanTerms
from core.jobs.leases import JobLease, Stopped
from core.jobs.models import UNDER_WAY, Status
from extraction.failures import PageFailure
from knowledge import store
from knowledge.crawling import judging, saving
from knowledge.crawling.crawls import bytes_left, has_room_to_run
from knowledge.crawling.failures import is_skip, stored
from knowledge.crawling.models import Crawl, CrawlLink, CrawlPage, HeldPage
from knowledge.crawling.stops import Stop
from knowledge.crawling.walk import Step, Walk, digest_of

_BYTES_A_PAGE = 256  # What a page's row counts for, besides its text.


class Journal(JobLease[Crawl]):
    def prepare(self, job: Crawl) -> bool:
        if job.refresh_hours and job.status not in UNDER_WAY:
            if not has_room_to_run(job.organisation_id):
                return False
            _begin_refresh(job)
        return True

    def record(self, number: int, step: Step, walk: Walk | None, terms: PlanTerms | None) -> CrawlPage:
        """The page, its links and its document are stored together or not at all."""
        with self._writing() as crawl:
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
            if walk:
                crawl.origin, crawl.omissions = walk.site.origin, walk.omissions | crawl.omissions
            crawl.size, crawl.spent = crawl.size + page.size, crawl.spent + page.price
            crawl.count(page.status)
        return page

    def stop_if_the_site_has_left(self, origin: str) -> None:
        """A start page that leads to a sign-in service must not have that service crawled in its place."""
        with self._writing() as crawl:
            if has_left := saving.has_left_its_site(crawl, origin):
                judging.raise_alarm(crawl, saved := crawl.saved.count(), unreadable=saved)
        if has_left:
            raise Stopped(Stop.SITE_CHANGED)

    def end_walk(self, stop: Stop, omissions: dict[str, str]) -> Crawl:
        with self._writing() as crawl:
            crawl.omissions = omissions | crawl.omissions
            if crawl.save_to_knowledge and stop.is_thorough:
                judging.judge(crawl, stop)
        return crawl

    def accept_change(self) -> Crawl:
        with self._writing() as crawl:
            judging.accept(crawl)
        return crawl

    def release(self, number: int, terms: PlanTerms) -> CrawlPage:
        """Save a page that was held, together with its price."""
        with self._writing() as crawl:
            held = judging.held_pages(crawl).select_related("page").filter(page__number=number).first()
            if not held:  # A user has just deleted its document.
                return crawl.pages.get(number=number)
            page = held.page
            saving.release(crawl, held, terms.storage_megabytes)
            page.price = terms.price_of(work_of(page))
            page.save()
            crawl.spent, crawl.last_released = crawl.spent + page.price, number
        return page

    def tidy(self, job: Crawl, reason: str) -> None:
        if job.is_accepted and not judging.held_pages(job).exists() and not job.has_alerted:
            job.site_change = {}
        if reason == Stop.INVALID_API_KEY:  # No later run could be paid for either.
            job.refresh_hours = None
        if job.refresh_hours:
            job.due_at = timezone.now() + timedelta(hours=job.refresh_hours)
        job.links.all().delete()

    @contextmanager
    def _writing(self) -> Iterator[Crawl]:
        with self.running() as crawl:
            if crawl.save_to_knowledge:
                store.lock(crawl.organisation_id)  # No user's delete comes between a look and a save.
            yield crawl


def work_of(page: CrawlPage) -> dict[Billable, int]:
    """Return what the page is charged for. A held page is free until it is saved."""
    saved = page.details.get("saved")
    if page.status != "success" or saved == saving.HELD:
        return {}
    if work := page.details.get("work"):  # A batch's page was priced when it was read.
        return {item: work[item] for item in Billable if item in work}
    return {
        Billable.PAGE: 1,
        Billable.OCR: page.details.get("ocr_pages", 0),
        Billable.DOCUMENT: saved in ("added", "updated"),
    }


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
        page.details |= step.visited.details
        for name in {"links", "images"}.intersection(crawl.formats):
            page.details[name] = [each.url for each in getattr(document, name)]
        if step.visited.ocr_pages:
            page.details["ocr_pages"] = step.visited.ocr_pages
        if document.scanned_pages:
            page.details["scanned_pages"] = document.scanned_pages
        if document.omissions:
            page.details["omissions"] = [asdict(omission) for omission in document.omissions]
    page.size = _BYTES_A_PAGE + len(f"{page.asked_url}{page.url}{page.details}{page.content}".encode())
    return page
