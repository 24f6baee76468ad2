"""These views list documents, and delete or move the selected ones."""

import re

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.keys import Caller
from accounts.models import MANAGERS, Membership
from core.api.fields import printable
from core.batches import in_batches
from core.collection_names import BadCollectionName, clean_collection
from core.errors import ApiError, fill
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.scans import worth_showing
from dashboard.knowledge.visits import caller_in_good_standing, show, way_back
from knowledge.adding.request import MAX_DOCUMENTS
from knowledge.api import DeleteManyView, KnowledgeView
from knowledge.crawling.crawls import awaiting_acceptance
from knowledge.filing import Filing
from knowledge.indexing import try_to_make_searchable
from knowledge.listing import collections_of, matching
from knowledge.models import CONTENT_FIELDS, Document
from knowledge.refiling import refile

ROWS = 50
_LONGEST_FILTER = 200  # Characters.
# These figures are from when the list was drawn, so that nothing is taken that the visitor was not told of.
_ALL_THAT_MATCHED = re.compile(r"(?P<count>[0-9]{1,18}):(?P<newest>[0-9]{1,18})")
_LIST_HAS_CHANGED = _("Nothing was done, because other documents now match. Look at the list again.")
_CLASHES = _(
    "Not moved, because that collection has a document with the same id, address or path: %(count)s."
)


@for_members()
def browse(request: HttpRequest, membership: Membership) -> HttpResponse:
    caller, asked = caller_in_good_standing(membership), _filter(request.GET)
    documents, counts = _matching(caller, request.GET), dict(collections_of(caller))
    pages = Paginator(documents.defer(*CONTENT_FIELDS), ROWS)
    if not asked["name"]:  # Then they have just been counted.
        pages.count = counts.get(asked["collection"], 0) if asked["collection"] else sum(counts.values())
    emptied = {asked["collection"]: 0} if asked["collection"] else {}  # It stays the chosen one.
    page = pages.get_page(request.GET.get("page"))
    newest_first = page if page.number == 1 else documents.only("pk")[:1]
    context: dict[str, object] = {
        "page": page,
        "filter": asked,
        "newest": next((document.pk for document in newest_first), None),
        "collections": counts.items(),
        "collection_choices": sorted((emptied | counts).items()),
        # The list does without these figures while the organisation is at its rate limit.
        "totals": operations.run(
            request, membership, "GET", KnowledgeView, operations.as_query(limit=1)
        ).body,
        "changed_sites": awaiting_acceptance(caller),
        "scans": worth_showing(membership),
    }
    return show(request, membership, "documents", context)


@for_members()
def collections(request: HttpRequest, membership: Membership) -> HttpResponse:
    page = Paginator(collections_of(caller_in_good_standing(membership)), ROWS).get_page(
        request.GET.get("page")
    )
    return show(request, membership, "collections", {"page": page})


@require_POST
@for_members(MANAGERS)
def delete(request: HttpRequest, membership: Membership) -> HttpResponse:
    uids, deleted = _selected(request, caller_in_good_standing(membership)), 0
    for some in in_batches(uids, MAX_DOCUMENTS):
        reply = operations.run(request, membership, "POST", DeleteManyView, operations.as_json({"ids": some}))
        if reply.error:
            messages.error(request, reply.error)
            break
        deleted += reply.body["deleted"]
    if uids:
        messages.success(request, fill(_("Deleted: %(count)s."), count=deleted))
    return redirect(way_back(request))


@require_POST
@for_members(MANAGERS)
def move(request: HttpRequest, membership: Membership) -> HttpResponse:
    caller = caller_in_good_standing(membership)
    try:
        target = clean_collection(request.POST.get("target", ""))
        if uids := _selected(request, caller):
            moved = refile(caller, uids, Filing(collection=target))
            async_to_sync(try_to_make_searchable)(caller.organisation_id)
            messages.success(
                request, fill(_("Moved to %(name)s: %(count)s."), name=target, count=moved.changed)
            )
            if moved.clashes:
                messages.warning(request, fill(_CLASHES, count=len(moved.clashes)))
    except BadCollectionName as error:
        messages.error(request, fill(_("Nothing was moved: %(why)s"), why=error.problem))
    except ApiError as refusal:
        messages.error(request, refusal.message)
    return redirect(way_back(request))


def _filter(sent: QueryDict) -> dict[str, str]:
    return {name: printable(sent.get(name, ""), _LONGEST_FILTER).strip() for name in ("collection", "name")}


def _matching(caller: Caller, sent: QueryDict) -> QuerySet[Document]:
    asked = _filter(sent)
    return matching(caller, collection=asked["collection"] or None, name=asked["name"]).order_by("-pk")


def _selected(request: HttpRequest, caller: Caller) -> list[str]:
    """Return the ids that were ticked, or of all that match. If there are none, the visitor is told why."""
    if shown := _ALL_THAT_MATCHED.fullmatch(request.POST.get("all", "")):
        listed = _matching(caller, request.POST).filter(pk__lte=int(shown["newest"]))
        if len(uids := list(listed.values_list("uid", flat=True))) > int(shown["count"]):
            messages.error(request, _LIST_HAS_CHANGED)
            return []
    else:
        uids = [printable(uid) for uid in request.POST.getlist("id") if uid]
    if not uids:
        messages.info(request, _("No document was selected."))
    return uids
