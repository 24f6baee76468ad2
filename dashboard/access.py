import re
from collections.abc import Callable
from functools import wraps
from typing import Any, cast

from allauth.core.exceptions import ImmediateHttpResponse
from django.contrib.auth.decorators import login_required
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.cache import never_cache

from accounts.models import EVERYONE, Membership, Role, User
from accounts.organisations import CHOSEN_ORGANISATION, organisation_of
from dashboard import own_organisation

View = Callable[..., HttpResponseBase]


def membership_of(request: HttpRequest) -> Membership:
    """Return the user's membership in the organisation that the request names, or that they last chose."""
    if not hasattr(request, "membership"):
        user = cast(User, request.user)
        memberships = user.memberships.select_related("organisation", "user").order_by("pk")
        if named := own_organisation.named_by(request):
            found = _named(memberships, named)
        else:
            found = _chosen(memberships, user, request.session.get(CHOSEN_ORGANISATION))
        request.membership = found  # type: ignore[attr-defined]
    return cast(Membership, request.membership)  # type: ignore[attr-defined]


def _named(memberships: QuerySet[Membership], organisation_id: str) -> Membership:
    if not re.fullmatch(r"[0-9]{1,18}", organisation_id):
        raise Http404
    return get_object_or_404(memberships, organisation=organisation_id)


def _chosen(memberships: QuerySet[Membership], user: User, organisation_id: int | None) -> Membership:
    found = (
        organisation_id and memberships.filter(organisation=organisation_id).first()
    ) or memberships.first()
    if not found and user.is_confined:
        raise ImmediateHttpResponse(redirect("no_organisation"))
    return found or memberships.get(organisation=organisation_of(user))


def for_members(roles: tuple[Role, ...] = EVERYONE) -> Callable[[View], View]:
    """Let in only members with one of the roles, and pass their membership to the view after the request."""

    def guard(view: View) -> View:
        @never_cache
        @login_required
        @wraps(view)
        def guarded(request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
            membership = membership_of(request)
            if membership.role not in roles:
                raise PermissionDenied
            return view(request, membership, **kwargs)

        return guarded

    return guard
