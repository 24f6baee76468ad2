"""These views show and restore a document's earlier versions, and the documents that a refresh or a sync removed."""

from itertools import islice

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import MANAGERS, Membership
from core.errors import ApiError, fill
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.comparing import differences
from dashboard.knowledge.filing import as_typed
from dashboard.knowledge.listing import ROWS
from dashboard.knowledge.reading import reading_of
from dashboard.knowledge.visits import caller_in_good_standing, gone, onward, show, way_back
from knowledge.models import VERSIONS_KEPT_FOR
from knowledge.versions.api import RestoreView
from knowledge.versions.history import History, history_of, removed_of, whole_version

_LINES_COMPARED = 600  # A page shows this many lines of a comparison.


@for_members()
def browse(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    try:
        history = history_of(caller_in_good_standing(membership), uid)
    except ApiError:
        return gone(request, membership, uid)
    return _listed(request, membership, history)


@for_members()
def read(request: HttpRequest, membership: Membership, uid: str, version: int) -> HttpResponse:
    try:
        history = history_of(caller_in_good_standing(membership), uid)
    except ApiError:
        return gone(request, membership, uid)
    try:
        earlier = whole_version(history, version)
    except ApiError:
        return _listed(request, membership, history, is_missing=True)
    context: dict[str, object] = {
        "version": earlier,
        "can_compare": bool(history.current),
        "metadata": as_typed(earlier.metadata),
    }
    if history.current and request.GET.get("show") == "changes":
        lines = list(islice(differences(earlier.text, history.current.text), _LINES_COMPARED + 1))
        context |= {
            "is_compared": True,
            "lines": lines[:_LINES_COMPARED],
            "is_cut": len(lines) > _LINES_COMPARED,
        }
    else:
        context |= reading_of(earlier, "text", request.GET.get("page"), ())
    return show(request, membership, "version", context)


@require_POST
@for_members(MANAGERS)
def restore(request: HttpRequest, membership: Membership, uid: str, version: int) -> HttpResponseBase:
    sent = operations.as_json({"version": version})
    reply = operations.run(request, membership, "POST", RestoreView, sent, id=uid)
    if reply.status == 404:
        # That page says whether the document or the version has gone.
        return read(request, uid=uid, version=version)
    if reply.error:
        messages.error(request, reply.error)
    elif reply.body["status"] == "unchanged":
        messages.info(request, _("The document already says what that version says."))
    else:
        restored = _("Version %(number)s of “%(title)s” is restored.")
        messages.success(request, fill(restored, number=version, title=reply.body["title"]))
        for warning in reply.body.get("warnings", ()):
            messages.warning(request, warning)
    if way_back(request).startswith(reverse("removed_documents")):
        return redirect(way_back(request))
    return redirect(reverse("document_versions" if reply.error else "document", args=[uid]) + onward(request))


@for_members()
def removed(request: HttpRequest, membership: Membership) -> HttpResponse:
    page = Paginator(removed_of(caller_in_good_standing(membership)), ROWS).get_page(request.GET.get("page"))
    return show(request, membership, "removed", {"page": page, "days": VERSIONS_KEPT_FOR.days})


def _listed(
    request: HttpRequest, membership: Membership, history: History, *, is_missing: bool = False
) -> HttpResponse:
    states = [*([history.current] if history.current else []), *history.versions]
    context = {
        "history": history,
        "document": history.latest,
        "states": states,
        "days": VERSIONS_KEPT_FOR.days,
    }
    return show(
        request, membership, "versions", context | {"is_missing": is_missing}, 404 if is_missing else 200
    )
