import secrets
from typing import Any
from urllib.parse import quote

from django.conf import settings
from django.contrib import messages
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _

from accounts.models import MANAGERS, Membership
from core.api.arguments import Arguments
from core.errors import fill
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.forms import PagesForm, TextForm, UploadForm
from dashboard.knowledge.namesakes import questions_about
from extraction.formats import table
from extraction.uploads import MAX_BODY
from knowledge.api import KnowledgeView

_TOO_LARGE = fill(_("Send at most %(size)s MB at a time."), size=MAX_BODY // 2**20)
_SUMMARY = _("Added: %(added)s. Updated: %(updated)s. Unchanged: %(unchanged)s. Credits spent: %(credits)s.")
_LINES_SHOWN = 100


@for_members()
def upload(request: HttpRequest, membership: Membership) -> HttpResponse:
    form, reply = UploadForm(request.POST or None), None
    if form.is_valid() and _is_whole(request, form):
        if request.FILES:
            # A row of JSON Lines replaces by its id, which is as good as deleting.
            fields = {**form.cleaned_data, "add_only": membership.role not in MANAGERS}
            reply = operations.run(request, membership, "POST", KnowledgeView, _multipart(request, fields))
        else:
            form.add_error(None, _("Choose at least one file."))
    formats = {"extensions": ",".join(table.BY_EXTENSION), "format_names": table.NAMES}
    limits = {"most_bytes": MAX_BODY, "most_files": settings.DATA_UPLOAD_MAX_NUMBER_FILES}
    return _outcome(request, membership, form, reply, "dashboard/knowledge/upload.html", **limits, **formats)


@for_members()
def pages(request: HttpRequest, membership: Membership) -> HttpResponse:
    return _add(request, membership, PagesForm(request.POST or None))


@for_members()
def text(request: HttpRequest, membership: Membership) -> HttpResponse:
    return _add(request, membership, TextForm(request.POST or None))


def _add(request: HttpRequest, membership: Membership, form: Form) -> HttpResponse:
    reply = (
        operations.run(request, membership, "POST", KnowledgeView, operations.as_json(form.cleaned_data))
        if form.is_valid()
        else None
    )
    return _outcome(request, membership, form, reply, "dashboard/knowledge/add.html")


def _is_whole(request: HttpRequest, form: Form) -> bool:
    """The server cuts off a body that is too large, and a part of a file must not pass for the file."""
    if too_large := int(request.headers.get("Content-Length", 0)) > MAX_BODY:
        form.add_error(None, str(_TOO_LARGE))
    return not too_large


def _multipart(request: HttpRequest, fields: dict[str, object]) -> Arguments:
    boundary = secrets.token_hex(16)
    parts = [(f'name="{name}"', str(value).encode()) for name, value in fields.items()]
    parts += [
        (f'name="files"; filename="{quote(str(f.name))}"', f.read()) for f in request.FILES.getlist("files")
    ]
    pieces = []
    for names, content in parts:
        pieces += [
            f"--{boundary}\r\nContent-Disposition: form-data; {names}\r\n\r\n".encode(),
            content,
            b"\r\n",
        ]
    body = b"".join([*pieces, f"--{boundary}--".encode()])
    return Arguments(received=body, content_type=f"multipart/form-data; boundary={boundary}".encode())


def _outcome(
    request: HttpRequest,
    membership: Membership,
    form: Form,
    reply: operations.ApiReply | None,
    template: str,
    **context: object,
) -> HttpResponse:
    """Go back to the list if all went well. Otherwise show the form again, with what failed or needs a choice."""
    if reply and reply.error:
        form.add_error(None, reply.error)
    elif reply:
        _report(request, reply.body)
        results = reply.body["results"]
        failures = [result for result in results if result["status"] == "failed"]
        warnings = [(result["name"], warning) for result in results for warning in result.get("warnings", ())]
        questions = questions_about(membership, results)
        if not (failures or warnings or questions):
            return redirect("knowledge")
        context |= {"failures": failures[:_LINES_SHOWN], "failed": len(failures), **questions}
        context |= {"warnings": warnings[:_LINES_SHOWN], "warned": len(warnings)}
        context["is_manager"] = membership.role in MANAGERS
    return render(request, template, {"form": form, **context}, status=reply.status if reply else 200)


def _report(request: HttpRequest, body: dict[str, Any]) -> None:
    if body["success_count"]:
        statuses = [result["status"] for result in body["results"]]
        counts = {status: statuses.count(status) for status in ("added", "updated", "unchanged")}
        messages.success(request, fill(_SUMMARY, credits=body["usage"]["credits"], **counts))
    if any(result["status"] == "queued" for result in body["results"]):
        messages.info(request, _("Long scans are read in the background, and are added when they are done."))
    if not body["searchable"]:
        messages.info(request, _("The index is catching up, so search may not find them yet."))
