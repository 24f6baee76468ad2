"""The jobs that read long scans are shown above the documents."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from accounts.models import Membership
from core.errors import Message, fill
from core.jobs.models import UNDER_WAY, Status
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.replies import fetch
from knowledge.scans import jobs
from knowledge.scans.api import OcrJobView
from knowledge.scans.results import described

_STOPPED = _("It stopped as %(reason)s. If you add the file again, it goes on from there.")


def worth_showing(membership: Membership) -> list[dict[str, Any]]:
    """A job that has added its file with nothing to remark is left out, since its document is listed."""
    rows = map(_row, map(described, jobs.newest(operations.caller_of(membership))))
    return [row for row in rows if row["under_way"] or row["remarks"]]


@require_POST
@for_members()
def cancel(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    if error := fetch(request, membership, "DELETE", OcrJobView, uid).error:
        messages.error(request, error)
    else:
        messages.success(request, _("The reading of the scan is cancelled."))
    return redirect("knowledge")


def _row(job: dict[str, Any]) -> dict[str, Any]:
    remarks: list[Message] = []
    if result := job["result"]:
        remarks = [result["error"]] if "error" in result else result.get("warnings", [])
    elif job["stop_reason"] not in (None, "cancelled", "superseded"):
        remarks = [fill(_STOPPED, reason=job["stop_reason"])]
    return job | {
        "status": Status(job["status"]),
        "under_way": job["status"] in UNDER_WAY,
        "remarks": remarks,
    }
