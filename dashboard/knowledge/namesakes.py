"""When a document is added beside one of the same name, the dashboard asks whether it replaces that one."""

from typing import Any

from asgiref.sync import async_to_sync
from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models.functions import Left
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import MANAGERS, Membership
from core.api.fields import printable
from core.errors import fill
from dashboard.access import for_members
from knowledge import store
from knowledge.indexing import try_to_make_searchable
from knowledge.models import Document

_QUESTIONS_SHOWN = 100
_OPENING = 200  # Characters of a document's text: more than the page shows, so that it can mark the cut.


def questions_about(membership: Membership, results: list[dict[str, Any]]) -> dict[str, object]:
    """Return a template's context: each new document, with the earlier ones that it might replace."""
    sent = {result.get("id") for result in results}
    earlier = {
        result["id"]: (result["name"], uids)
        for result in results
        if result["status"] == "added"
        and (uids := [u for u in result.get("same_name_as", ()) if u not in sent])
    }
    asked = list(earlier.items())[:_QUESTIONS_SHOWN]
    wanted = [each for uid, (_name, uids) in asked for each in (uid, *uids)]
    mine = Document.objects.filter(organisation_id=membership.organisation_id, uid__in=wanted)
    found = {row["uid"]: row for row in mine.values("uid", "updated_at", opening=Left("text", _OPENING))}
    questions = [
        {"name": name, "new": found[uid], "earlier": [found[each] for each in uids if each in found]}
        for uid, (name, uids) in asked
        if uid in found
    ]
    return {"questions": questions, "unasked": len(earlier) - len(asked)} if questions else {}


@require_POST
@for_members(MANAGERS)
def replace(request: HttpRequest, membership: Membership) -> HttpResponse:
    """Each field is named for a new document, and holds the one that it replaces, or nothing to keep both."""
    if membership.organisation.suspended:
        raise PermissionDenied
    chosen = {printable(uid): printable(request.POST[uid]) for uid in request.POST if uid.startswith("doc_")}
    # One document cannot give way to two: the second would destroy the first.
    replacements = {earlier: new for new, earlier in chosen.items() if earlier}
    replaced = sum(
        store.supersede(membership.organisation_id, earlier, by=new) for earlier, new in replacements.items()
    )
    async_to_sync(try_to_make_searchable)(membership.organisation_id)
    summary = _("Replaced: %(replaced)s. Kept side by side: %(kept)s.")
    messages.success(request, fill(summary, replaced=replaced, kept=len(chosen) - replaced))
    return redirect("knowledge")
