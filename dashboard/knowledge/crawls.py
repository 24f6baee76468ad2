from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models.functions import Left
from django.forms import Form
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import MANAGERS, Membership
from core.errors import ApiError, Message
from core.jobs.models import UNDER_WAY, Status
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.adding import filing_form
from dashboard.knowledge.forms import CrawlForm
from dashboard.knowledge.replies import fetch, fetch_page
from knowledge.crawling import crawls
from knowledge.crawling.api import AcceptView, CrawlsView, CrawlView
from knowledge.crawling.failures import message_of
from knowledge.crawling.models import Crawl, CrawlPage
from knowledge.crawling.replies import described, page_warnings
from knowledge.crawling.stops import Stop, cut_short

_PAGES_SHOWN = 50
_OPENING = 200  # Characters of a held page, by which its owner can judge it.
_REASONS: dict[str, Message] = {
    Stop.FINISHED: _("Every page that was found has been read."),
    Stop.LIMIT: _("It reached its limit of pages."),
    Stop.CANCELLED: _("It was cancelled. The documents that it saved stay."),
    Stop.START_FAILED: _("The first page could not be read."),
    Stop.SITE_UNAVAILABLE: _("The site stopped answering."),
    Stop.SITE_CHANGED: _("Much of the site has changed, so the change needs to be accepted first."),
    Stop.STORAGE_FULL: _("The organisation's storage is full."),
    **dict.fromkeys(
        (Stop.INSUFFICIENT_SCOPE, Stop.INVALID_API_KEY),
        _("The member or the key that started it has lost access that it needs."),
    ),
    Stop.INSUFFICIENT_CREDITS: _("The organisation ran out of credits."),
}
# The API's own messages for these name its options.
_PROBLEMS: dict[str, Message] = {
    "excluded": _("the page is outside the paths that you chose"),
    "needs_browser": _("the page is built by scripts, which a crawl does not run"),
}


@for_members()
def start(request: HttpRequest, membership: Membership) -> HttpResponse:
    form, status = CrawlForm(request.POST or None), 200
    filing = filing_form(request, membership)
    if form.is_valid() and filing.is_valid():
        asked = {**form.cleaned_data, **filing.given, "save_to_knowledge": True}
        reply = operations.run(request, membership, "POST", CrawlsView, operations.as_json(asked))
        if not reply.error:
            return redirect("crawl", reply.body["id"])
        _show_refusal(reply, form, filing)
        status = reply.status
    return render(
        request, "dashboard/knowledge/start_crawl.html", {"form": form, "filing": filing}, status=status
    )


def _show_refusal(reply: operations.ApiReply, *shown: Form) -> None:
    """Put the problem under its field, whose label then stands for the API's name."""
    name = reply.body.get("field", "")
    if form := next((form for form in shown if name in form.fields), None):
        form.add_error(name, capfirst(reply.error.removeprefix(name).lstrip(":： ")))
    else:
        shown[0].add_error(None, reply.error)


@for_members()
def browse(request: HttpRequest, membership: Membership) -> HttpResponse:
    reply = fetch_page(request, membership, CrawlsView)
    listed = [(crawl, Status(crawl["status"])) for crawl in reply.body.get("crawls", [])]
    context = {"reply": reply, "crawls": listed, "days": crawls.KEPT_FOR.days}
    return render(request, "dashboard/knowledge/crawls.html", context, status=reply.status)


@for_members()
def watch(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    """The page asks for this again every second or so, which is why it leaves no row in the request log."""
    crawl = _crawl(membership, uid)
    latest = crawl.pages.defer("content").annotate(opening=Left("content", _OPENING)).order_by("-number")
    page = Paginator(latest, _PAGES_SHOWN).get_page(request.GET.get("page"))
    context = {
        "crawl": described(crawl),
        "status": Status(crawl.status),
        "under_way": crawl.status in UNDER_WAY,
        "limit": crawl.route.limit,
        "reason": crawl.stop_reason
        and (_REASONS.get(crawl.stop_reason) or cut_short(Stop(crawl.stop_reason))),
        "page": page,
        "visits": [
            (visit, visit.status != "success" and _problem(visit), page_warnings(visit)) for visit in page
        ],
        "is_manager": membership.role in MANAGERS,
    }
    return render(request, "dashboard/knowledge/crawl.html", context)


@require_POST
@for_members()
def cancel(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    if error := fetch(request, membership, "DELETE", CrawlView, uid).error:
        messages.error(request, error)
    return redirect("crawl", uid)


@require_POST
@for_members(MANAGERS)
def accept(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    if error := fetch(request, membership, "POST", AcceptView, uid, run=request.POST.get("run", "")).error:
        messages.error(request, error)
    else:
        messages.success(request, _("The change is accepted."))
    return redirect("crawl", uid)


def _problem(visit: CrawlPage) -> Message:
    return _PROBLEMS.get(visit.details["code"]) or message_of(visit.details)


def _crawl(membership: Membership, uid: str) -> Crawl:
    try:
        return crawls.read(operations.caller_of(membership), uid, after=0, limit=0)[0]
    except ApiError as refusal:
        raise (Http404 if refusal.status == 404 else PermissionDenied) from None
