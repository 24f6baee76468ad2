"""These views show one document, edit how it is filed, and delete it."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import MANAGERS, Membership
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.filing import FilingForm, as_typed
from dashboard.knowledge.passages import passage_in
from dashboard.knowledge.reading import reading_of
from dashboard.knowledge.replacing import is_a_whole_file
from dashboard.knowledge.visits import caller_in_good_standing, gone, onward, show, way_back
from knowledge.access import documents_of
from knowledge.api import DocumentView
from knowledge.models import CONTENT_FIELDS


@for_members()
def read(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    if not (document := documents_of(caller_in_good_standing(membership)).filter(uid=uid).first()):
        return gone(request, membership, uid)
    form = "markdown" if request.GET.get("format") == "markdown" else "text"
    passage = passage_in(document, asked := request.GET.get("passage", ""))
    context = reading_of(document, form, request.GET.get("page"), passage)
    context |= {"document": document, "metadata": as_typed(document.metadata)}
    context |= {"has_changed": bool(asked) and not passage, "is_a_file": is_a_whole_file(document)}
    return show(request, membership, "document", context)


@for_members(MANAGERS)
def edit(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    caller, status = caller_in_good_standing(membership), 200
    if not (document := documents_of(caller).filter(uid=uid).defer(*CONTENT_FIELDS).first()):
        return gone(request, membership, uid)
    filing = FilingForm(caller, request.POST or None, document=document)
    if filing.is_valid():
        changes = {name: filing.cleaned_data[name] for name in filing.changed_data}
        sent = operations.as_json(changes)
        reply = operations.run(request, membership, "PATCH", DocumentView, sent, id=uid) if changes else None
        if not (reply and reply.error):
            messages.success(request, _("The document is saved."))
            return redirect(reverse("document", args=[uid]) + onward(request))
        filing.add_error(None, reply.error)
        status = reply.status
    return show(request, membership, "edit", {"document": document, "filing": filing}, status)


@require_POST
@for_members(MANAGERS)
def delete(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    reply = operations.run(request, membership, "DELETE", DocumentView, operations.as_query(), id=uid)
    if reply.status == 404:
        return gone(request, membership, uid)
    if reply.error:
        messages.error(request, reply.error)
    else:
        messages.success(request, _("The document is deleted."))
    return redirect(way_back(request))
