from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from billing.books import open_books
from billing.models import Account, Entry, Plan, RequestLog
from billing.units import CreditsInput, as_credits

_SETTINGS = ["organisation", "plan", "monthly_credits", "rate_limit", "storage_megabytes"]


@admin.register(Plan)
class PlanAdmin(admin.ModelAdmin[Plan]):
    list_display = ["name", "is_default", "credits", "rate_limit", "max_in_flight", "unmetered"]

    @admin.display(description=_("monthly credits"))
    def credits(self, plan: Plan) -> float:
        return as_credits(plan.monthly_credits)


class AccountForm(forms.ModelForm[Account]):
    grant = CreditsInput(
        label=_("Grant credits"), required=False, help_text=_("They last until the next reset.")
    )
    reason = forms.CharField(label=_("Reason for the grant"), required=False, max_length=200)

    def clean_reason(self) -> str:
        if self.cleaned_data.get("grant") and not self.cleaned_data["reason"]:
            raise forms.ValidationError(_("A grant needs a reason."))
        return str(self.cleaned_data["reason"])


@admin.register(Account)
class AccountAdmin(admin.ModelAdmin[Account]):
    form = AccountForm
    fields = [*_SETTINGS, "grant", "reason"]
    list_display = ["__str__", "plan", "month", "credits_used", "credits_remaining"]
    list_filter = ["plan"]
    list_select_related = ["organisation", "plan"]
    search_fields = ["organisation__name"]
    autocomplete_fields = ["organisation"]

    @admin.display(description=_("used"))
    def credits_used(self, account: Account) -> float:
        return as_credits(account.used)

    @admin.display(description=_("remaining"))
    def credits_remaining(self, account: Account) -> float:
        return as_credits(account.allowance + account.granted - account.used)

    def get_readonly_fields(self, request: HttpRequest, obj: Account | None = None) -> list[str]:
        return ["organisation"] if obj else []

    def has_delete_permission(self, request: HttpRequest, obj: Account | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Account, form: Any, change: bool) -> None:
        # Saving every column would overwrite totals that calls have changed since this row was read.
        obj.save(update_fields=_SETTINGS if change else None)
        with open_books(account_id=obj.pk) as books:
            if form.cleaned_data["grant"]:
                books.grant(form.cleaned_data["grant"], form.cleaned_data["reason"])


class RecordAdmin(admin.ModelAdmin[Any]):
    """A read-only table that is searched by request id."""

    search_fields = ["request_id__exact"]
    search_help_text = _("Search by request id.")
    show_full_result_count = False
    ordering = ["-pk"]

    @admin.display(description=_("spent"))
    def credits_spent(self, record: Entry | RequestLog) -> float:
        return as_credits(record.spent)

    def get_fields(self, request: HttpRequest, obj: Model | None = None) -> Any:
        return self.list_display

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Model | None = None) -> bool:
        return False


@admin.register(Entry)
class EntryAdmin(RecordAdmin):
    list_display = ["created_at", "account", "kind", "change", "credits_spent", "request_id", "reason"]
    list_filter = ["kind"]
    list_select_related = ["account__organisation"]

    @admin.display(description=_("amount"))
    def change(self, entry: Entry) -> float:
        return as_credits(entry.amount)


@admin.register(RequestLog)
class RequestLogAdmin(RecordAdmin):
    list_display = [
        *("created_at", "request_id", "organisation", "key", "endpoint"),
        *("status", "error_code", "credits_spent", "milliseconds"),
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[RequestLog]:
        return super().get_queryset(request).select_related("organisation", "key")
