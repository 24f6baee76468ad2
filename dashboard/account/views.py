from typing import cast

from allauth.account.decorators import reauthentication_required
from allauth.account.forms import ReauthenticateForm
from allauth.mfa.utils import is_mfa_enabled
from allauth.socialaccount.adapter import get_adapter
from allauth.socialaccount.models import SocialAccount
from django import forms
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from accounts import deletion
from accounts.limits import too_often
from accounts.models import Membership, User
from accounts.teams import ChangeRefused
from dashboard.access import for_members
from dashboard.account.export import export_of
from dashboard.downloads import attachment

EXPORTS_AN_HOUR = 10


class LanguageForm(forms.Form):
    language = forms.ChoiceField(
        label=_("Language of mail"), choices=[("", _("Automatic")), *settings.LANGUAGES], required=False
    )


@for_members()
def account(request: HttpRequest, membership: Membership) -> HttpResponse:
    user = membership.user
    form = LanguageForm(
        request.POST if request.method == "POST" else None, initial={"language": user.language}
    )
    if form.is_valid():
        User.objects.filter(pk=user.pk).update(**form.cleaned_data)
        messages.success(request, _("The language of mail is saved."))
        return redirect("account_page")
    connected = set(SocialAccount.objects.filter(user=user).values_list("provider", flat=True))
    context = {
        "form": form,
        "has_second_factor": is_mfa_enabled(user),
        "providers": [(each, each.id in connected) for each in get_adapter().list_providers(request)],
    }
    return render(request, "dashboard/account/account.html", context)


@never_cache
@login_required(redirect_field_name=None)
@require_POST
def export(request: HttpRequest) -> HttpResponseBase:
    if too_often(request, "export_account", EXPORTS_AN_HOUR, "h"):
        return render(request, "429.html", status=429)
    return attachment("kaiwu-account.json", "application/json", export_of(cast(User, request.user)))


@never_cache
@login_required
@reauthentication_required(enabled=lambda request: not request.user.has_usable_password())  # type: ignore[untyped-decorator]
def delete(request: HttpRequest) -> HttpResponse:
    user, sent = cast(User, request.user), request.POST if request.method == "POST" else None
    form = ReauthenticateForm(sent, user=user) if user.has_usable_password() else forms.Form(sent)
    if form.is_valid():
        try:
            deletion.delete_account(user)
        except ChangeRefused as refusal:
            messages.error(request, str(refusal))
            return redirect("delete_account")
        logout(request)
        messages.success(request, _("Your account is deleted."))
        return redirect("account_login")
    context = {
        "form": form,
        "layout": "dashboard/base.html" if user.memberships.exists() else "base.html",
        "to_hand_over": deletion.to_hand_over(user),
        "to_go_with": deletion.to_go_with(user),
        "is_last_operator": deletion.is_last_operator(user),
    }
    return render(request, "dashboard/account/delete.html", context)
