"""This view takes uploaded files. The page's script sends a folder in several batches, which add to one report."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _

from accounts.models import MANAGERS, Membership
from core.api.fields import printable
from core.errors import Message, fill
from core.folders import UNWANTED
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.adding import filing_form, report_asked_for
from dashboard.knowledge.files import LONGEST_PATH, has_whole_files, multipart
from dashboard.knowledge.filing import FilingForm
from dashboard.knowledge.forms import UploadForm
from dashboard.knowledge.replacing import replace_file
from dashboard.knowledge.reports import LINES_KEPT, Report
from dashboard.knowledge.visits import show
from dashboard.own_organisation import naming
from extraction.formats import table
from extraction.ocr.installation import ocr_available
from extraction.uploads import MAX_BODY
from knowledge.api import KnowledgeView

_LARGEST_FILE = MAX_BODY - 2**20  # Bytes. The rest of a body is for the form's other fields.
_PASSING_REFUSALS = ("rate_limited", "too_many_in_flight", "overloaded")
# Why the script leaves a file out.
_REASONS: dict[str, Message] = {
    "unwanted": _("hidden, or made by the system"),
    "format": _("not a format that Kaiwu reads"),
    "size": fill(_("larger than %(size)s MB"), size=_LARGEST_FILE // 2**20),
    "unreadable": _("the browser could not read it"),
}


@for_members()
def upload(request: HttpRequest, membership: Membership) -> HttpResponse:
    if uid := request.GET.get("replaces"):  # Only this address may be sent a large body.
        return replace_file(request, membership, printable(uid))
    form, filing, reply = UploadForm(request.POST or None), filing_form(request, membership), None
    if form.is_valid() and filing.is_valid() and has_whole_files(request, form):
        # A row of JSON Lines replaces by its id, which is as good as deleting.
        fields = {"encoding": form.cleaned_data["encoding"], "add_only": membership.role not in MANAGERS}
        sent = multipart(request, request.POST.getlist("paths"), fields | filing.given)
        reply = operations.run(request, membership, "POST", KnowledgeView, sent)
        if not reply.error:
            return _accepted(request, membership, form, filing, reply)
        form.add_error(None, reply.error)
    status = reply.status if reply else 200
    if _is_from_script(request):
        error = " ".join(
            str(problem) for each in (form, filing) for found in each.errors.values() for problem in found
        )
        may_pass = bool(reply and reply.body["code"] in _PASSING_REFUSALS)
        return JsonResponse({"error": error, "retry": may_pass}, status=reply.status if reply else 400)
    formats = [each for each in table.FORMATS if each is not table.PICTURE or ocr_available()]
    rules = {
        "extensions": [extension for each in formats for extension in each.extensions],
        "unwanted": UNWANTED,
        "largestFile": _LARGEST_FILE,
        "mostFiles": settings.DATA_UPLOAD_MAX_NUMBER_FILES,
        "linesKept": LINES_KEPT,
        "reasons": _REASONS,
    }
    context = {"form": form, "filing": filing, "rules": rules, "format_names": table.names_of(formats)}
    return show(request, membership, "upload", context | report_asked_for(request, membership), status)


def _is_from_script(request: HttpRequest) -> bool:
    return request.headers.get("Accept") == "application/json"


def _accepted(
    request: HttpRequest,
    membership: Membership,
    form: UploadForm,
    filing: FilingForm,
    reply: operations.ApiReply,
) -> HttpResponse:
    batch = form.cleaned_data
    report = Report.find(request, membership, batch["report"]) or Report(membership.pk)
    report.take(reply.body)
    for reason, wording in _REASONS.items():
        for path in request.POST.getlist(f"left_out_{reason}"):
            report.remark("left_out", printable(path, LONGEST_PATH), wording)
    report.count("left_out", batch["more_left_out"] or 0)
    collection = filing.cleaned_data["collection"]
    address = report.keep(request) if batch["has_more"] else report.finish(request, collection)
    if _is_from_script(request):
        return JsonResponse({"report": report.token, "next": naming(address, membership.organisation_id)})
    return redirect(address)
