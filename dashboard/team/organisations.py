from typing import cast

from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import free_credits, teams
from accounts.limits import too_often
from accounts.models import MANAGERS, OWNERS, Membership, User
from accounts.organisations import CHOSEN_ORGANISATION
from billing.ledger import follow_plan
from dashboard.access import for_members
from dashboard.own_organisation import naming
from dashboard.team.forms import DeletionForm, NameForm, QueryTextForm
from dashboard.team.page import done, team_action, team_page

NEW_ORGANISATIONS_AN_HOUR = 20


@require_POST
@login_required(redirect_field_name=None)
def switch(request: HttpRequest) -> HttpResponse:
    own = {str(pk): pk for pk in cast(User, request.user).memberships.values_list("organisation", flat=True)}
    if not (chosen := own.get(request.POST.get("organisation", ""))):
        raise Http404
    request.session[CHOSEN_ORGANISATION] = chosen
    return redirect("dashboard")


@for_members()
def make(request: HttpRequest, membership: Membership) -> HttpResponse:
    form = NameForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        try:
            return _make(request, membership.user, form.cleaned_data["name"])
        except teams.ChangeRefused as refusal:
            form.add_error(None, str(refusal))
    context = {"form": form, "gets_free_credits": free_credits.are_unclaimed(membership.user)}
    return render(request, "dashboard/team/make.html", context)


def _make(request: HttpRequest, user: User, name: str) -> HttpResponse:
    if too_often(request, "organisation", NEW_ORGANISATIONS_AN_HOUR, "h"):
        raise teams.ChangeRefused(_("You have made too many organisations. Try again in an hour."))
    request.session[CHOSEN_ORGANISATION] = made = teams.make(user, name).pk
    return done(request, _("You are now in %(name)s.") % {"name": name}, naming(reverse("team"), made))


@team_action(MANAGERS)
def rename(request: HttpRequest, actor: Membership) -> HttpResponse:
    form = NameForm(request.POST)
    if not form.is_valid():
        return team_page(request, actor, name_form=form)
    teams.configure(actor, **form.cleaned_data)
    return done(request, _("The organisation is renamed."))


@team_action(MANAGERS)
def set_query_text(request: HttpRequest, actor: Membership) -> HttpResponse:
    form = QueryTextForm(request.POST)
    form.full_clean()
    teams.configure(actor, **form.cleaned_data)
    is_kept = form.cleaned_data["stores_query_text"]
    return done(
        request, _("Query text is kept from now on.") if is_kept else _("Query text is no longer kept.")
    )


@team_action(OWNERS)
def bring_free_credits(request: HttpRequest, actor: Membership) -> HttpResponse:
    with transaction.atomic():  # A failure must not use up the claim and give nothing.
        teams.bring_free_credits(actor)
        follow_plan(actor.organisation_id)
    return done(request, _("Your free credits now go to this organisation."))


@team_action(OWNERS, methods=("GET", "POST"))
def delete(request: HttpRequest, actor: Membership) -> HttpResponse:
    organisation = actor.organisation
    form = DeletionForm(request.POST.dict() if request.method == "POST" else None, organisation.name)
    if not form.is_valid():
        return render(request, "dashboard/team/delete.html", {"form": form, "organisation": organisation})
    teams.delete(actor)
    return done(request, _("%(name)s is deleted.") % {"name": organisation.name}, "dashboard")


@never_cache
@login_required
def none_left(request: HttpRequest) -> HttpResponse:
    user = cast(User, request.user)
    if not user.is_confined or user.memberships.exists():
        return redirect("dashboard")
    return render(request, "dashboard/team/none_left.html")
