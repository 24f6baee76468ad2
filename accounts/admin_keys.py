"""Staff edit and revoke API keys here."""

from datetime import datetime
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from accounts.keys import revoke_keys
from accounts.long_lists import LongList
from accounts.models import ApiKey, Scope
from core.collection_limits import Limit
from core.errors import fill


class LimitedForm(forms.ModelForm[Any]):
    def clean_collections(self) -> Limit:
        """A limit with no names is drawn blank, so one that was left alone is not read from the box."""
        typed: Limit = self.cleaned_data["collections"]
        return typed if "collections" in self.changed_data else self.instance.collections


class ApiKeyForm(LimitedForm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if expiry := self.fields.get("expires_at"):  # It is absent for staff who may only look.
            _date_box, time_box = expiry.widget.widgets
            time_box.format = "%H:%M:%S"  # The Chinese formats have no seconds.

    def clean_expires_at(self) -> datetime | None:
        """The boxes hold no fraction of a second, so an expiry that was left alone is not read from them."""
        typed: datetime | None = self.cleaned_data["expires_at"]
        return typed if "expires_at" in self.changed_data else self.instance.expires_at

    def clean_scopes(self) -> str:
        scopes = self.cleaned_data["scopes"].replace(",", " ").split()
        if not scopes or set(scopes) - set(Scope.values):
            raise forms.ValidationError(fill(_("Choose from: %(scopes)s."), scopes=" ".join(Scope.values)))
        return " ".join(scopes)


@admin.register(ApiKey)
class ApiKeyAdmin(LongList):
    path_to_user = "created_by"
    form = ApiKeyForm
    readonly_fields = ["prefix", "organisation", "created_by", "created_at", "revoked_at"]
    fields = ["name", "scopes", "collections", "monthly_cap", "expires_at", *readonly_fields]
    list_display = ["name", "prefix", "organisation", "created_by", "expires_at", "revoked_at"]
    list_filter = [("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "prefix", "organisation__name", "created_by__email"]
    actions = ["revoke"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    @admin.action(description=_("Revoke the selected keys"), permissions=["change"])
    def revoke(self, request: HttpRequest, keys: QuerySet[ApiKey]) -> None:
        self.message_user(request, fill(_("Keys revoked: %(count)d."), count=revoke_keys(keys)))
