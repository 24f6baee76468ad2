"""On this page a member connects an application that asked through OAuth, and chooses what it may do."""

import re
from typing import Any

from authlib.oauth2 import OAuth2Error
from csp.decorators import csp_replace
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts import teams
from accounts.keys import connect
from accounts.limits import too_often
from accounts.models import EVERYONE, Membership
from accounts.oauth.clients import host_of, is_loopback
from accounts.oauth.server import RESOURCE_PATH, Parameters, Server
from core.api.views import base_url
from dashboard.access import for_members
from dashboard.keys.forms import ConsentForm
from dashboard.keys.views import NEW_KEYS_PER_HOUR


# The form ends in a redirect to the application, which may redirect again, and a browser applies the policy to each.
@csp_replace({"form-action": None})
@require_http_methods(["GET", "POST"])
@for_members()
def consent(request: HttpRequest, membership: Membership) -> HttpResponse:
    server = Server(base_url(request))
    try:
        asked = Parameters("GET", server.issuer, request.GET)
        grant = server.get_consent_grant(asked, end_user=membership.user)
    except OAuth2Error as refusal:
        return _refused(request, server, refusal)
    if "deny" in request.POST:
        return server.create_authorization_response(asked, None, grant)
    form = ConsentForm(membership, request.POST, (asked.payload.scope or "").split())
    if not form.is_valid():
        return _asking(request, membership, grant, form)
    if too_often(request, "make_key", NEW_KEYS_PER_HOUR, "h"):
        form.add_error(None, _("You have made too many keys. Try again in an hour."))
        return _asking(request, membership, grant, form, status=429)
    with teams.acting(membership, EVERYONE):  # A member who is being removed leaves no connection behind.
        key = connect(membership, asked.client.row, host_of(str(grant.redirect_uri)), **form.cleaned_data)
        return server.create_authorization_response(asked, key, grant)


def _asking(
    request: HttpRequest, membership: Membership, grant: Any, form: ConsentForm, status: int = 200
) -> HttpResponse:
    context = {
        "form": form,
        "application": grant.client.row.name,
        "host": host_of(grant.redirect_uri),
        "is_local": is_loopback(grant.redirect_uri),
        "current": membership,
    }
    return render(request, "dashboard/keys/consent.html", context, status=status)


def _refused(request: HttpRequest, server: Server, refusal: OAuth2Error) -> HttpResponse:
    """Offer a link back. Anyone can register any address, so a redirect here would be an open one."""
    context = {"code": refusal.error, "reason": _reason(server, refusal)}
    if refusal.redirect_uri:
        context["way_back"] = server.handle_error_response(None, refusal)["Location"]
        context["host"] = host_of(refusal.redirect_uri)
    return render(request, "dashboard/keys/not_connected.html", context, status=400)


def _reason(server: Server, refusal: OAuth2Error) -> str:
    """OAuth allows only ASCII in a description, so the client gets that and the member gets this."""
    match refusal.error:
        case "invalid_client":
            return _("The application is not registered with this server.")
        case "invalid_target":
            return _("The only resource here is %(url)s.") % {"url": server.issuer + RESOURCE_PATH}
        case "unsupported_response_type":
            return _("response_type must be code.")
    # Authlib gives the other faults one code, and only its description tells them apart.
    described = refusal.description or ""
    if described.startswith("Redirect URI"):
        return _("redirect_uri is not an address that the application registered.")
    if repeated := re.match(r"Multiple '(\w+)'", described):
        return _("The request gives %(name)s more than once.") % {"name": repeated[1]}
    if "code_challenge" in described:
        return _("PKCE is required: send a valid code_challenge, with code_challenge_method set to S256.")
    if missing := re.match(r"Missing '(\w+)'", described):
        return _("The request lacks %(name)s.") % {"name": missing[1]}
    return ""
