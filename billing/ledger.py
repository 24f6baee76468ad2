"""These functions read, adjust and check accounts. Calls are charged in `billing.metering`."""

from collections.abc import Iterator
from typing import Any

from django.db.models import F, Q, QuerySet, Sum
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils import timezone

from accounts.models import Organisation
from billing.books import Books, account_of, open_books
from billing.models import Account, Entry, EntryKind, FreeCall, OpenHold
from billing.terms import PlanTerms
from billing.totals import Balance
from billing.units import CREDIT, month_of


@receiver(post_save, sender=Organisation)
def _open_account(instance: Organisation, created: bool, **_signal: Any) -> None:
    if created:
        account_of(instance.pk)


def balance_of(organisation_id: int) -> Balance:
    with open_books(organisation_id=organisation_id) as books:
        return books.balance


def terms_of(organisation_id: int) -> PlanTerms:
    with open_books(organisation_id=organisation_id) as books:
        return books.terms


def set_limits(
    organisation_id: int,
    *,
    credits: int | None = None,
    rate: int | None = None,
    storage_megabytes: int | None = None,
) -> None:
    """Override the plan for one organisation. None leaves a limit as it is."""
    monthly_credits = None if credits is None else credits * CREDIT
    limits = {"monthly_credits": monthly_credits, "rate_limit": rate, "storage_megabytes": storage_megabytes}
    given = {name: limit for name, limit in limits.items() if limit is not None}
    Account.objects.filter(pk=account_of(organisation_id).pk).update(**given)


def follow_plan(organisation_id: int) -> None:
    """Give the plan's monthly credits to an organisation that started with none."""
    Account.objects.filter(organisation=organisation_id, monthly_credits=0).update(monthly_credits=None)


def bring_up_to_date() -> None:
    """Do for idle accounts what a request does for its own: start the new month, and expire abandoned holds."""
    for organisation_id in list(Organisation.objects.filter(account=None).values_list("pk", flat=True)):
        account_of(organisation_id)  # An earlier release made an account only on its first use.
    now = timezone.now()
    due = Q(month__lt=month_of(now), organisation__isnull=False)
    for in_flight in OpenHold.objects.all(), FreeCall.objects.all():
        due |= Q(pk__in=in_flight.filter(expires_at__lte=now).values("account"))
    for account_id in list(Account.objects.filter(due).values_list("pk", flat=True)):
        with open_books(account_id=account_id) as books:
            books.expire_free_calls()


def discrepancies(account_id: int) -> list[str]:
    """List every way in which the account's totals and its entries disagree."""
    with open_books(account_id=account_id) as books:
        return [
            f"account {account_id}: {name} is {kept}, but the ledger gives {found}"
            for name, kept, found in _comparisons(books)
            if kept != found
        ]


def _sum(entries: QuerySet[Entry], column: str) -> int:
    return int(entries.aggregate(sum=Sum(column, default=0))["sum"])


def _comparisons(books: Books) -> Iterator[tuple[str, int, int]]:
    totals = books.totals
    entries = Entry.objects.filter(account=books.account_id)
    this_month = entries.filter(month=totals.month)
    unended = entries.filter(kind=EntryKind.HOLD, ending=None)
    open_holds = OpenHold.objects.filter(account=books.account_id)
    yield "available", totals.available, _sum(entries, "amount")
    granted = this_month.filter(kind__in=[EntryKind.GRANT, EntryKind.REVERSAL])
    yield "granted", totals.granted, _sum(granted, "amount")
    yield "bought", totals.bought, _sum(entries, "bought")
    yield "used of bought", totals.used_of_bought, -_sum(this_month.filter(kind=EntryKind.SETTLE), "bought")
    yield "used", totals.used, _sum(this_month, "spent")
    yield "spent in all", totals.total_spent, _sum(entries, "spent")
    yield "held", totals.held, -_sum(unended.filter(month=totals.month), "amount")
    free_calls = FreeCall.objects.filter(account=books.account_id)
    yield "calls in flight", totals.in_flight, unended.count() + free_calls.count()
    yield "open holds", open_holds.count(), unended.count()
    endings = entries.exclude(ends=None)
    yield (
        "endings equal to their hold or grant",
        endings.count(),
        endings.filter(ends__amount=-F("amount") - F("spent")).count(),
    )
