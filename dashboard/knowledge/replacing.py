"""This view replaces one document's file. The document keeps its name, so its folder need not be sent again."""

from dataclasses import replace

from django.core.exceptions import PermissionDenied
from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from accounts.models import MANAGERS, Membership
from billing.calls import Call
from core.api.arguments import Arguments
from core.errors import fill
from dashboard import operations
from dashboard.knowledge.files import has_whole_files, multipart
from dashboard.knowledge.reports import Report
from dashboard.knowledge.visits import caller_in_good_standing, gone, show
from extraction.formats import table
from knowledge.access import documents_of
from knowledge.adding.request import AddRequest
from knowledge.api import KnowledgeView
from knowledge.models import CONTENT_FIELDS, Document


class _ReplacingView(KnowledgeView):
    """This adds a file in the place of the document that the query names, however many share its name."""

    def asked(self, sent: Arguments, body: bytes) -> tuple[Call, AddRequest]:
        call, request = super().asked(sent, body)
        return call, replace(request, replace=True, only=sent.query.get("id"))


def is_a_whole_file(document: Document) -> bool:
    return bool(document.name) and table.format_of_name(document.name) is not table.JSON_LINES


def replace_file(request: HttpRequest, membership: Membership, uid: str) -> HttpResponse:
    if membership.role not in MANAGERS:
        raise PermissionDenied
    document = (
        documents_of(caller_in_good_standing(membership)).filter(uid=uid).defer(*CONTENT_FIELDS).first()
    )
    if not (document and is_a_whole_file(document)):
        return gone(request, membership, uid)
    form, status = Form(request.POST or None), 200
    if form.is_valid() and has_whole_files(request, form) and _is_of_its_kind(request, form, document):
        fields: dict[str, object] = {"collection": document.collection, "external_id": document.external_id}
        sent = replace(multipart(request, [document.name], fields), query_string=f"id={document.uid}")
        reply = operations.run(request, membership, "POST", _ReplacingView, sent)
        if not reply.error:
            (report := Report(membership.pk)).take(reply.body)
            return redirect(report.finish(request, document.collection, reverse("document", args=[uid])))
        form.add_error(None, reply.error)
        status = reply.status
    context = {"form": form, "document": document, "extension": table.extension_of(document.name)}
    return show(request, membership, "replace", context, status)


def _is_of_its_kind(request: HttpRequest, form: Form, document: Document) -> bool:
    """The document's name says how the file is read."""
    kinds = [table.format_of_name(str(file.name)) for file in request.FILES.getlist("files")]
    if kinds != [table.format_of_name(document.name)]:
        form.add_error(
            None, str(fill(_("Choose one file of the same kind as %(name)s."), name=document.name))
        )
    return not form.errors
