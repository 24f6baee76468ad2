from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from accounts.long_lists import LongList
from billing.books import open_books
from billing.buying import admin as buying_admin  # noqa: F401  It registers its pages.
from billing.grant_form import GrantForm
from billing.models import Account, Entry, EntryKind, Plan, RequestLog
from billing.prices import Billable, with_defaults
from billing.totals import Totals
from billing.units import CreditsInput, as_credits
from core.errors import fill
from core.records import RecordAdmin

_SETTINGS = ["plan", "monthly_credits", "rate_limit", "storage_megabytes"]
_LIMITS = ["rate_limit", "max_in_flight", "max_results", "fetch_timeout", "storage_megabytes"]
_PRICES = {f"price_{item}": CreditsInput(label=item.label) for item in Billable}
_BALANCE = ["credits_used", "credits_remaining", "credits_bought", "ledger"]
_PREPAID = ["prepaid_plan", "prepaid_until"]


class PlanForm(forms.ModelForm[Plan]):
    """This shows `Plan.prices` as one field for each `Billable`, which `PlanAdmin.form` adds."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        for item, price in with_defaults(self.instance.prices).items():
            self.initial[f"price_{item}"] = price

    def save(self, commit: bool = True) -> Plan:
        for item, before in with_defaults(self.instance.prices).items():
            if (price := self.cleaned_data[f"price_{item}"]) != before:
                self.instance.prices[item] = price
        return super().save(commit)


@admin.register(Plan)
class PlanAdmin(admin.ModelAdmin[Plan]):
    form = type("PlanForm", (PlanForm,), {**_PRICES})
    list_display = ["name", "is_default", "is_public", "credits", "rate_limit", "max_in_flight", "unmetered"]
    fieldsets = [
        (None, {"fields": ["name", "is_default", "is_public", "unmetered", "monthly_credits"]}),
        (_("Limits"), {"fields": [*_LIMITS]}),
        (_("Prices, in credits"), {"fields": [*_PRICES]}),
    ]

    @admin.display(description=_("monthly credits"))
    def credits(self, plan: Plan) -> float:
        return as_credits(plan.monthly_credits)


@admin.register(Account)
class AccountAdmin(LongList):
    form = GrantForm
    fieldsets = [
        (None, {"fields": ["organisation", *_SETTINGS, *_PREPAID]}),
        (_("This month"), {"fields": [*_BALANCE, "grant", "reverse", "take_back", "reason", "newest_grant"]}),
    ]
    list_display = ["__str__", "plan", "running_prepaid_plan", *_BALANCE]
    list_filter = ["plan"]
    list_select_related = ["organisation", "plan", "prepaid_plan"]
    search_fields = ["organisation__name"]
    path_to_user = "organisation__memberships__user"
    readonly_fields = ["organisation", *_PREPAID, *_BALANCE]
    actions = ["end_prepaid_plan"]

    @admin.display(description=_("prepaid plan"))
    def running_prepaid_plan(self, account: Account) -> Plan | None:
        return (
            account.prepaid_plan if account.prepaid_until and account.prepaid_until > timezone.now() else None
        )

    @admin.display(description=_("used"))
    def credits_used(self, account: Account) -> float:
        return as_credits(account.used)

    @admin.display(description=_("remaining"))
    def credits_remaining(self, account: Account) -> float:
        return as_credits(Totals.of(account).left)

    @admin.display(description=_("Bought credits"))
    def credits_bought(self, account: Account) -> float:
        return as_credits(account.bought)

    @admin.display(description=_("ledger"))
    def ledger(self, account: Account) -> str:
        entries = reverse("admin:billing_entry_changelist", query={"account": account.pk})
        return format_html('<a href="{}">{}</a>', entries, _("Entries"))

    @admin.action(description=_("End the prepaid plan of the selected accounts"), permissions=["change"])
    def end_prepaid_plan(self, request: HttpRequest, accounts: QuerySet[Account]) -> None:
        running = list(accounts.filter(prepaid_until__gt=timezone.now()))
        for account in running:
            account.prepaid_until = timezone.now()
            account.save(update_fields=["prepaid_until"])
            with open_books(account_id=account.pk):  # Opening them enters the change of monthly credits.
                self.log_change(request, account, [{"changed": {"fields": ["prepaid until"]}}])
        self.message_user(request, fill(_("Organisations changed: %(count)d."), count=len(running)))

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False  # It is made with its organisation.

    def has_delete_permission(self, request: HttpRequest, obj: Account | None = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Account, form: GrantForm, change: bool) -> None:
        if "plan" in form.changed_data and "monthly_credits" not in form.changed_data:
            _withhold_only_free_credits(obj)
        # Saving every column would overwrite totals that calls have changed since this row was read.
        obj.save(update_fields=_SETTINGS)
        with open_books(account_id=obj.pk) as books:
            for remark in form.enter_in(books):
                self.message_user(request, remark, messages.INFO)


def _withhold_only_free_credits(account: Account) -> None:
    """A person's further organisation has its monthly credits set to 0 only while it is on the default plan."""
    if account.organisation and not account.organisation.gets_free_credits and not account.monthly_credits:
        account.monthly_credits = 0 if account.plan.is_default else None


class ChargedRecordAdmin(RecordAdmin):
    search_fields = ["request_id__exact"]
    search_help_text = _("Search by request id.")

    @admin.display(description=_("spent"))
    def credits_spent(self, record: Entry | RequestLog) -> float:
        return as_credits(record.spent)


class KindFilter(admin.SimpleListFilter):
    """This offers only the kinds that belong to no call, since an index finds those among millions of entries."""

    title = _("kind")
    parameter_name = "kind"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        of_calls = (EntryKind.HOLD, EntryKind.SETTLE, EntryKind.RELEASE, EntryKind.EXPIRE)
        return [(kind.value, kind.label) for kind in EntryKind if kind not in of_calls]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Entry]) -> QuerySet[Entry]:
        return queryset.filter(request_id="", kind=self.value()) if self.value() else queryset


@admin.register(Entry)
class EntryAdmin(ChargedRecordAdmin):
    list_display = ["created_at", "account", "kind", "change", "credits_spent", "reason", "request_id"]
    list_filter = [KindFilter]
    list_select_related = ()  # A join lets the database start from the accounts, and sort every entry.

    @admin.display(description=_("amount"))
    def change(self, entry: Entry) -> float:
        return as_credits(entry.amount)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Entry]:
        return super().get_queryset(request).prefetch_related("account__organisation")


@admin.register(RequestLog)
class RequestLogAdmin(ChargedRecordAdmin):
    """Operators see the log without its query text, which is private to the organisation."""

    list_display = [
        *("created_at", "request_id", "organisation", "key", "endpoint"),
        *("status", "error_code", "credits_spent", "milliseconds"),
    ]
    list_select_related = ()

    def get_queryset(self, request: HttpRequest) -> QuerySet[RequestLog]:
        rows = super().get_queryset(request).defer("query", "wording", "trace")
        return rows.prefetch_related("organisation", "key")

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest) -> bool:
        return not lookup.startswith(("query", "wording")) and super().lookup_allowed(lookup, value, request)
