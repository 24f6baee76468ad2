"""The playground's page, and the two calls that its scripts make."""

import re

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_POST, require_safe

from accounts.models import Membership
from billing.ledger import balance_of
from billing.models import RequestLog
from billing.units import as_credits
from core.api.views import base_url
from dashboard import operations
from dashboard.access import for_members
from dashboard.playground.options import options_of
from dashboard.playground.tabs import TABS
from dashboard.playground.wording import WORDS

# What the scripts read to show a quote in its context.
_READS = re.compile(r"/v1/(?:knowledge/[\w-]+|papers/content)", re.ASCII)


@require_safe
@for_members()
def playground(request: HttpRequest, membership: Membership) -> HttpResponse:
    name = request.GET.get("tab", "search")
    if name not in TABS:
        raise Http404
    common, others = options_of(tab := TABS[name])
    setup = {
        "tab": name,
        "path": tab.path,
        "server": base_url(request),
        "organisation": membership.organisation_id,
        "words": WORDS,
    }
    context = {"tabs": TABS, "tab": tab, "common": common, "others": others, "setup": setup}
    return render(request, "dashboard/playground/page.html", context)


@require_POST
@for_members()
def run(request: HttpRequest, membership: Membership, path: str) -> HttpResponseBase:
    if _READS.fullmatch(path := f"/{path}"):
        return operations.stream(request, membership, "GET", f"{path}?{request.GET.urlencode()}")
    if all(path != tab.path for tab in TABS.values()):
        raise Http404
    # Read as a stream, so that it is the API that refuses a body past the limit.
    return operations.stream(request, membership, "POST", path, request.read())


@require_safe
@for_members()
def receipt(request: HttpRequest, membership: Membership, request_id: str) -> HttpResponse:
    """From the books, since an error or a stream that was stopped does not say what it cost."""
    logged = RequestLog.objects.filter(organisation=membership.organisation_id, request_id=request_id).first()
    return JsonResponse(
        {
            "credits": logged and as_credits(logged.spent),
            "seconds": logged and logged.milliseconds / 1000,
            "credits_remaining": balance_of(membership.organisation_id).credits_remaining,
        }
    )
