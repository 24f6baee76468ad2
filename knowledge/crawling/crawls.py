from dataclasses import asdict, dataclass, replace
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from accounts.models import Scope
from billing import idempotency
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from core.api.fields import invalid
from core.collection_names import DEFAULT_COLLECTION
from core.database import in_corpus
from core.errors import ApiError, fill
from core.jobs.models import UNDER_WAY, Status
from core.routing import CORPUS
from extraction.operation import ExtractRequest, most_billed, page_identity, require_means
from knowledge.access import require_collection
from knowledge.crawling import batch
from knowledge.crawling.models import Crawl, CrawlLink, CrawlPage, new_crawl_uid
from knowledge.crawling.route import Route
from knowledge.filing import UNFILED, Filing
from knowledge.models import Storage

MAX_RUNNING = 3  # Crawls of one organisation.
MAX_SCHEDULES = 20  # Refreshing crawls of one organisation.
MEGABYTES_AN_ORGANISATION = 512
# A crawl that delivers nothing is free, so each counts for this much.
BYTES_A_CRAWL = 64 * 1024
BYTES_A_REPLY = 4 * 1024 * 1024
KEPT_FOR = timedelta(days=3)


@dataclass(frozen=True, slots=True)
class CrawlRequest:
    route: Route
    format: str = "markdown"
    save_to_knowledge: bool = False
    refresh_hours: int | None = None
    filing: Filing = UNFILED
    formats: tuple[str, ...] = ()  # As `Crawl.formats` gives them.
    batch: ExtractRequest | None = None  # The pages to read, if it is to follow no link.


def batch_request(pages: ExtractRequest, formats: tuple[str, ...]) -> CrawlRequest:
    """Spellings of one address are read and charged once."""
    first_spelling: dict[str, str] = {}
    for url in pages.urls:
        first_spelling.setdefault(page_identity(url), url)
    urls = tuple(first_spelling.values())
    route = Route(urls[0], limit=len(urls), max_depth=0, view=pages.view)
    return CrawlRequest(route, formats=formats, batch=replace(pages, urls=urls))


async def start(call: Call, request: CrawlRequest) -> tuple[Crawl, Receipt]:
    """Queue a crawl. That is free, but is refused if not even one page could be paid for."""
    scopes = [Scope.KNOWLEDGE_WRITE, Scope.CRAWL] if request.save_to_knowledge else [Scope.CRAWL]
    first_page = {Billable.PAGE: 1, Billable.DOCUMENT: request.save_to_knowledge}
    if request.batch:
        scopes, first_page = [*scopes, Scope.EXTRACT], most_billed(request.batch, pages=1)
    async with metered(call, *scopes, at_most=first_page, query=request.route.url) as meter:
        if request.batch:
            require_means(request.batch)
        if request.save_to_knowledge:
            require_collection(call.caller, request.filing.collection or DEFAULT_COLLECTION)
        crawl = await in_corpus(_queue_once, call, request)
        return crawl, await meter.settle({}, characters=0)


def read(
    caller: Caller, uid: str, *, after: int, limit: int, status: str | None = None
) -> tuple[Crawl, list[CrawlPage], bool]:
    """Return the crawl, its next pages, and whether there are more already."""
    # The crawl is read first, so that one which is said to have ended has no pages still to come.
    crawl = _find(_crawls_of(caller), uid)
    pages, taken, room = crawl.pages.order_by("number").filter(number__gt=after), 0, BYTES_A_REPLY
    pages = pages.filter(status=status) if status else pages
    sizes = list(pages.values_list("size", flat=True)[: limit + 1])
    for size in sizes[:limit]:
        if (room := room - size) < 0 and taken:
            break
        taken += 1
    return crawl, list(pages[:taken]), taken < len(sizes)


def undelivered(caller: Caller, uid: str) -> list[CrawlPage]:
    return list(_find(_crawls_of(caller), uid).pages.exclude(status="success").order_by("number"))


def pages_waiting(crawl: Crawl) -> int:
    """Return how many more pages a crawl that is under way knows of, within its limit."""
    found = crawl.links.count() + (not crawl.is_batch)  # The start page has no link.
    visited = sum(crawl.counts.get(status, 0) for status in ("success", "failed", "skipped"))
    return max(min(found - visited, crawl.route.limit - crawl.counts.get("success", 0)), 0)


def newest(caller: Caller, *, before: str | None, limit: int) -> tuple[list[Crawl], bool]:
    crawls = _crawls_of(caller).order_by("-pk")
    found = list((crawls.filter(pk__lt=_find(crawls, before).pk) if before else crawls)[: limit + 1])
    return found[:limit], len(found) > limit


def cancel(caller: Caller, uid: str) -> Crawl:
    """Stop the crawl and its refreshes. What was delivered or saved stays."""
    with transaction.atomic(using=CORPUS):
        crawl = _find(_crawls_of(caller).select_for_update(), uid)
        crawl.refresh_hours, crawl.site_change, crawl.alert_due_at = None, {}, None
        crawl.cancel()
    return crawl


def accept(caller: Caller, uid: str, run: int | None) -> Crawl:
    """Queue the change that the run saw, for a worker to carry out. Accepting it again does nothing."""
    caller.require(Scope.KNOWLEDGE_WRITE)
    with transaction.atomic(using=CORPUS):
        crawl = _find(_crawls_of(caller).select_for_update(), uid)
        if run not in (None, crawl.run):
            raise invalid("run", _("is not the crawl's latest run. Look at that one first."))
        if crawl.is_accepted and (crawl.status in UNDER_WAY or not crawl.site_change):
            return crawl
        if crawl.status in UNDER_WAY or not crawl.site_change:
            raise ApiError("invalid_request", _("The crawl has no change that waits to be accepted."))
        crawl.is_accepted, crawl.status, crawl.stop_reason = True, Status.QUEUED, ""
        crawl.finished_at, crawl.due_at = None, timezone.now()
        crawl.save()
    crawl.announce()
    return crawl


def awaiting_acceptance(caller: Caller) -> QuerySet[Crawl]:
    ended = Crawl.visible_to(caller.organisation_id, caller.collections).exclude(status__in=UNDER_WAY)
    return ended.exclude(site_change={})


def bytes_left(organisation_id: int) -> int:
    kept = Crawl.objects.filter(organisation_id=organisation_id).aggregate(
        bytes=Sum("size", default=0), crawls=Count("pk")
    )
    return int(MEGABYTES_AN_ORGANISATION * 1024 * 1024 - kept["bytes"] - kept["crawls"] * BYTES_A_CRAWL)


def has_room_to_run(organisation_id: int) -> bool:
    """Call this in a transaction. Until that ends, the organisation can start no other crawl."""
    Storage.objects.select_for_update().get_or_create(pk=organisation_id)
    return Crawl.objects.filter(organisation_id=organisation_id, status__in=UNDER_WAY).count() < MAX_RUNNING


def prune() -> None:
    _delete(Q(due_at=None, finished_at__lt=timezone.now() - KEPT_FOR))


def delete_all(organisation_id: int) -> None:
    _delete(Q(organisation_id=organisation_id))


def _delete(which: Q) -> None:
    # One at a time, so that other writes get a turn.
    for pk in list(Crawl.objects.filter(which).values_list("pk", flat=True)):
        CrawlPage.objects.filter(crawl=pk).only("pk").delete()  # Without reading their content.
        Crawl.objects.filter(pk=pk).delete()


def _queue_once(call: Call, request: CrawlRequest) -> Crawl:
    """A retry whose reply was not kept must find its crawl, or every page would be paid for twice."""
    earlier, uid = idempotency.earlier_job(call, _crawls_of(call.caller), "crawl_")
    return earlier or _queue(call.caller, request, uid or new_crawl_uid())


def _queue(caller: Caller, request: CrawlRequest, uid: str) -> Crawl:
    options = asdict(request.route)
    options["formats"] = request.formats
    listed = request.batch.urls if request.batch else ()
    if request.batch:
        options["batch"] = batch.stored_options(request.batch)
    with transaction.atomic(using=CORPUS):
        _check_limits(caller.organisation_id, is_scheduled=bool(request.refresh_hours))
        crawl = Crawl.objects.create(
            uid=uid,
            organisation_id=caller.organisation_id,
            key_id=caller.key_id,
            member_id=caller.member_id,
            caller_collections=caller.collections,
            url=options.pop("url"),
            options=options,
            format=request.format,
            save_to_knowledge=request.save_to_knowledge,
            refresh_hours=request.refresh_hours,
            collection=request.filing.collection or DEFAULT_COLLECTION,
            metadata=request.filing.metadata or {},
            published=request.filing.published or "",
            size=sum(len(url.encode()) for url in listed),
            due_at=timezone.now(),
        )
        CrawlLink.objects.bulk_create(CrawlLink(crawl=crawl, url=url, depth=0) for url in listed)
    crawl.announce()
    return crawl


def _check_limits(organisation_id: int, *, is_scheduled: bool) -> None:
    if not has_room_to_run(organisation_id):
        message = fill(_("The limit is %(limit)s crawls at a time."), limit=MAX_RUNNING)
        raise ApiError("too_many_crawls", message, retry_after=10)
    schedules = Crawl.objects.filter(organisation_id=organisation_id, refresh_hours__isnull=False)
    if is_scheduled and schedules.count() >= MAX_SCHEDULES:
        message = fill(
            _("The limit is %(limit)s crawls with a refresh. Cancel one first."), limit=MAX_SCHEDULES
        )
        raise ApiError("too_many_crawls", message, retry_after=3600)
    if bytes_left(organisation_id) <= BYTES_A_CRAWL:
        problem = _("Earlier crawls fill the %(limit)s MB for results. Each is kept for %(days)s days.")
        message = fill(problem, limit=MEGABYTES_AN_ORGANISATION, days=KEPT_FOR.days)
        raise ApiError("too_many_crawls", message, retry_after=3600)


def _crawls_of(caller: Caller) -> QuerySet[Crawl]:
    caller.require(Scope.CRAWL)
    return Crawl.visible_to(caller.organisation_id, caller.collections)


def _find(crawls: QuerySet[Crawl], uid: str) -> Crawl:
    if crawl := uid.isprintable() and crawls.filter(uid=uid).first():
        return crawl
    raise ApiError("not_found", _("There is no such crawl, or it is no longer kept."))
