from typing import Any

from allauth.account.models import EmailAddress
from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.keys import revoke_keys
from accounts.models import ApiKey, Membership, Organisation, Scope, User
from accounts.organisations import organisation_of
from core.errors import fill


class MembershipInline(admin.TabularInline[Membership, Any]):
    model = Membership
    autocomplete_fields = ["user", "organisation"]
    extra = 0


class UserForm(forms.ModelForm[User]):
    email = forms.EmailField(
        label=_("Email"),
        max_length=254,
        help_text=_("A new user sets a password with “Forgot your password?” on the sign-in page."),
    )

    def clean_email(self) -> str:
        email: str = self.cleaned_data["email"].lower()
        if EmailAddress.objects.filter(email=email).exclude(user_id=self.instance.pk).exists():
            raise forms.ValidationError(_("Another user has this address."))
        return email


@admin.register(User)
class UserAdmin(admin.ModelAdmin[User]):
    form = UserForm
    fields = ["email", "is_active", "is_staff", "is_superuser", "groups", "date_joined", "last_login"]
    readonly_fields = ["date_joined", "last_login"]
    filter_horizontal = ["groups"]
    inlines = [MembershipInline]
    list_display = ["email", "is_active", "is_staff", "date_joined", "last_login"]
    list_filter = ["is_active", "is_staff"]
    search_fields = ["email"]
    ordering = ["-pk"]

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return not lookup.startswith("password") and super().lookup_allowed(lookup, value, request)

    def save_model(self, request: HttpRequest, obj: User, form: UserForm, change: bool) -> None:
        if not change:
            obj.set_unusable_password()
        obj.save()
        if "email" in form.changed_data:
            _replace_address(obj)

    def save_related(self, request: HttpRequest, form: UserForm, formsets: Any, change: bool) -> None:
        super().save_related(request, form, formsets, change)
        # After the inline, so that a user added to a team gets no second organisation.
        if not change:
            organisation_of(form.instance)


def _replace_address(user: User) -> None:
    """A new row, so that the old address and the links mailed to it stop working."""
    addresses = EmailAddress.objects.filter(user=user)
    verified = addresses.filter(verified=True).exists()
    addresses.delete()
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=verified)


@admin.register(Organisation)
class OrganisationAdmin(admin.ModelAdmin[Organisation]):
    inlines = [MembershipInline]
    list_display = ["name", "suspended", "created_at"]
    list_filter = ["suspended"]
    search_fields = ["name", "memberships__user__email"]
    ordering = ["-pk"]


@admin.register(Membership)
class MembershipAdmin(admin.ModelAdmin[Membership]):
    autocomplete_fields = ["user", "organisation"]
    list_display = ["user", "organisation", "role", "created_at"]
    list_filter = ["role"]
    search_fields = ["user__email", "organisation__name"]


class ApiKeyForm(forms.ModelForm[ApiKey]):
    def clean_scopes(self) -> str:
        scopes = self.cleaned_data["scopes"].replace(",", " ").split()
        if not scopes or set(scopes) - set(Scope.values):
            raise forms.ValidationError(fill(_("Choose from: %(scopes)s."), scopes=" ".join(Scope.values)))
        return " ".join(scopes)


@admin.register(ApiKey)
class ApiKeyAdmin(admin.ModelAdmin[ApiKey]):
    form = ApiKeyForm
    readonly_fields = ["prefix", "organisation", "created_by", "created_at", "revoked_at"]
    fields = ["name", "scopes", "monthly_cap", "expires_at", *readonly_fields]
    list_display = ["name", "prefix", "organisation", "created_by", "expires_at", "revoked_at"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "prefix", "organisation__name", "created_by__email"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description=_("Revoke the selected keys"), permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, fill(_("Keys revoked: %(count)d."), count=revoke_keys(keys)))
