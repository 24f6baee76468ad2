"""These views add web pages and typed texts, and show the report that every way of adding ends in."""

from django.forms import Form
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from accounts.models import Membership
from dashboard import operations
from dashboard.access import for_members
from dashboard.knowledge.filing import FilingForm
from dashboard.knowledge.forms import PagesForm, TextForm
from dashboard.knowledge.namesakes import questions_about
from dashboard.knowledge.reports import Report
from dashboard.knowledge.visits import caller_in_good_standing, show
from knowledge.api import KnowledgeView


@for_members()
def pages(request: HttpRequest, membership: Membership) -> HttpResponse:
    return _add(request, membership, PagesForm(request.POST or None))


@for_members()
def text(request: HttpRequest, membership: Membership) -> HttpResponse:
    return _add(request, membership, TextForm(request.POST or None))


def filing_form(request: HttpRequest, membership: Membership) -> FilingForm:
    caller = caller_in_good_standing(membership)
    return FilingForm(caller, request.POST or None, chosen=request.GET.get("collection", ""))


def report_asked_for(request: HttpRequest, membership: Membership) -> dict[str, object]:
    """Return a template's context: the report that the address names, if there is one."""
    if request.method != "GET" or not (report := Report.find(request, membership, request.GET.get("report"))):
        return {}
    return {"report": report, **questions_about(membership, report)}


def _add(request: HttpRequest, membership: Membership, form: Form) -> HttpResponse:
    filing, status = filing_form(request, membership), 200
    if form.is_valid() and filing.is_valid():
        sent = operations.as_json(form.cleaned_data | filing.given)
        reply = operations.run(request, membership, "POST", KnowledgeView, sent)
        if not reply.error:
            (report := Report(membership.pk)).take(reply.body)
            return redirect(report.finish(request, filing.cleaned_data["collection"]))
        form.add_error(None, reply.error)
        status = reply.status
    context = {"form": form, "filing": filing, **report_asked_for(request, membership)}
    return show(request, membership, "add", context, status)
