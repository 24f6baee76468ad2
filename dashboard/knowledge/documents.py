from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import MANAGERS, Membership
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.forms import SearchForm
from dashboard.knowledge.replies import fetch, fetch_page
from dashboard.knowledge.scans import worth_showing
from knowledge.api import DocumentView, KnowledgeView
from knowledge.crawling.crawls import awaiting_acceptance
from search.api.views import SearchView

CHARACTERS_A_PAGE = 20_000
_RESULTS = 10


@for_members()
def browse(request: HttpRequest, membership: Membership) -> HttpResponse:
    reply = fetch_page(request, membership, KnowledgeView)
    changed = [] if reply.error else awaiting_acceptance(membership.organisation_id)
    context = {"reply": reply, "is_manager": membership.role in MANAGERS, "changed_sites": changed}
    context["scans"] = [] if reply.error else worth_showing(membership)
    return render(request, "dashboard/knowledge/documents.html", context, status=reply.status)


@for_members()
def search(request: HttpRequest, membership: Membership) -> HttpResponse:
    """Search the documents. Only a POST searches, since it is charged."""
    form, reply = SearchForm(request.POST or None), None
    if form.is_valid():
        asked = {**form.cleaned_data, "sources": ["knowledge"], "max_results": _RESULTS}
        reply = operations.run(request, membership, "POST", SearchView, operations.as_json(asked))
    context = {"form": form, "reply": reply}
    return render(request, "dashboard/knowledge/search.html", context, status=reply.status if reply else 200)


@for_members()
def read(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    chosen = "markdown" if request.GET.get("format") == "markdown" else "text"
    reply = fetch(request, membership, "GET", DocumentView, uid, format=chosen)
    page = Paginator(reply.body.get("content", ""), CHARACTERS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "reply": reply,
        "document": reply.body,
        "page": page,
        "is_manager": membership.role in MANAGERS,
    }
    return render(request, "dashboard/knowledge/document.html", context, status=reply.status)


@require_POST
@for_members(MANAGERS)
def delete(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    if error := fetch(request, membership, "DELETE", DocumentView, uid).error:
        messages.error(request, error)
    else:
        messages.success(request, _("The document is deleted."))
    return redirect("knowledge")
