from typing import Any, NoReturn

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.models import Organisation
from billing.models.plans import POSITIVE, Plan
from billing.units import CreditsField


class Account(models.Model):
    """An account has an organisation's plan and totals. It outlives the organisation, as its ledger does."""

    organisation = models.OneToOneField(
        Organisation, models.SET_NULL, null=True, related_name="account", verbose_name=_("organisation")
    )
    plan = models.ForeignKey(Plan, models.PROTECT, verbose_name=_("plan"))
    monthly_credits = CreditsField(
        _("monthly credits"), null=True, blank=True, help_text=_("Leave empty to follow the plan.")
    )
    rate_limit = models.PositiveIntegerField(
        _("requests a minute, and in flight"),
        null=True,
        blank=True,
        validators=POSITIVE,
        help_text=_("Leave empty to follow the plan."),
    )

    storage_megabytes = models.PositiveIntegerField(
        _("megabytes of documents"), null=True, blank=True, help_text=_("Leave empty to follow the plan.")
    )

    # A code sets these. The plan stands in for the account's own between the two moments.
    prepaid_plan = models.ForeignKey(
        Plan, models.PROTECT, null=True, editable=False, related_name="+", verbose_name=_("prepaid plan")
    )
    prepaid_from = models.DateTimeField(default=timezone.now, editable=False)
    prepaid_until = models.DateTimeField(_("prepaid until"), null=True, editable=False)
    wrong_codes = models.IntegerField(default=0, editable=False)
    wrong_codes_until = models.DateTimeField(null=True, editable=False)  # The count starts again then.

    # Only `billing.books` writes the fields below, under this row's lock.
    month = models.IntegerField(default=0, editable=False)
    allowance = models.BigIntegerField(default=0, editable=False)
    granted = models.BigIntegerField(default=0, editable=False)
    used = models.BigIntegerField(default=0, editable=False)
    held = models.BigIntegerField(default=0, editable=False)
    bought = models.BigIntegerField(default=0, editable=False)
    used_of_bought = models.BigIntegerField(default=0, editable=False)
    returnable = models.BigIntegerField(default=0, editable=False)
    in_flight = models.IntegerField(default=0, editable=False)
    window_ends = models.FloatField(default=0, editable=False)
    window_count = models.IntegerField(default=0, editable=False)
    total_spent = models.BigIntegerField(default=0, editable=False)
    total_searches = models.BigIntegerField(default=0, editable=False)
    total_characters = models.BigIntegerField(default=0, editable=False)

    class Meta:
        verbose_name = _("account")
        verbose_name_plural = _("accounts")
        constraints = [
            models.CheckConstraint(
                condition=Q(used__gte=0, held__gte=0, in_flight__gte=0), name="totals_not_negative"
            )
        ]

    def __str__(self) -> str:
        return str(self.organisation or f"#{self.pk}")


class EntryKind(models.TextChoices):
    RESET = "reset", _("Monthly credits")
    ALLOWANCE = "allowance", _("Change of monthly credits")
    GRANT = "grant", _("Grant")
    REVERSAL = "reversal", _("Grant reversed")
    PURCHASE = "purchase", _("Bought")
    REFUND = "refund", _("Payment refunded or disputed")
    RESTORE = "restore", _("Payment restored")
    TAKE_BACK = "take_back", _("Code taken back")
    LAPSE = "lapse", _("Unused at the end of the month")
    HOLD = "hold", _("Hold")
    SETTLE = "settle", _("Settled")
    RELEASE = "release", _("Released")
    EXPIRE = "expire", _("Expired")


class LedgerIsAppendOnly(Exception):
    pass


class EntryQuerySet(models.QuerySet["Entry"]):
    def grants(self, account_id: int) -> "EntryQuerySet":
        # Naming the empty request id lets an index pass over the entries of calls.
        return self.filter(account=account_id, request_id="", kind=EntryKind.GRANT).order_by("-pk")

    def standing_grants(self, account_id: int, month: int) -> "EntryQuerySet":
        return self.grants(account_id).filter(month=month, ending=None)

    def update(self, **_values: Any) -> NoReturn:
        raise LedgerIsAppendOnly

    def delete(self) -> NoReturn:
        raise LedgerIsAppendOnly


class Entry(models.Model):
    """An entry is one line of the ledger. An account's amounts add up to the credits that it can spend now."""

    account = models.ForeignKey(
        Account, models.PROTECT, related_name="entries", db_index=False, verbose_name=_("account")
    )
    month = models.IntegerField(_("month"))
    kind = models.CharField(_("kind"), max_length=16, choices=EntryKind.choices)
    amount = models.BigIntegerField(_("amount"))
    spent = models.BigIntegerField(_("spent"), default=0)
    bought = models.BigIntegerField(null=True)  # This is the entry's change to the bought credits, if any.
    # This is the hold that the entry ends, or the grant that it reverses.
    ends = models.OneToOneField("self", models.PROTECT, null=True, related_name="ending")
    request_id = models.CharField(_("request id"), max_length=40, blank=True, db_index=True)
    key_id = models.BigIntegerField(null=True)
    reason = models.CharField(_("reason"), max_length=200, blank=True)
    created_at = models.DateTimeField(_("created"))

    objects = EntryQuerySet.as_manager()

    class Meta:
        verbose_name = _("ledger entry")
        verbose_name_plural = _("ledger")
        constraints = [
            models.UniqueConstraint(fields=["account", "month"], condition=Q(kind="reset"), name="one_reset")
        ]
        indexes = [
            models.Index(fields=["account", "id"], name="entries_in_order"),
            models.Index(fields=["account", "id"], condition=Q(request_id=""), name="entries_of_no_call"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} #{self.pk}"

    def save(self, *_args: Any, **_options: Any) -> NoReturn:
        raise LedgerIsAppendOnly

    def delete(self, *_args: Any, **_options: Any) -> NoReturn:
        raise LedgerIsAppendOnly


class OpenHold(models.Model):
    """This row exists until its hold ends. The transaction that deletes it is the one that ends the hold."""

    entry = models.OneToOneField(Entry, models.PROTECT, primary_key=True, related_name="+")
    account = models.ForeignKey(Account, models.PROTECT, related_name="open_holds", db_index=False)
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [models.Index(fields=["account", "expires_at"], name="holds_by_expiry")]

    def __str__(self) -> str:
        return str(self.pk)


class FreeCall(models.Model):
    """This row counts a free call as in flight, since such a call has no hold and leaves no entry."""

    account = models.ForeignKey(Account, models.PROTECT, related_name="free_calls")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return str(self.pk)
