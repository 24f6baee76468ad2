from collections.abc import Iterator

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from accounts.models import Membership
from billing.books import open_books
from billing.models import Entry, EntryKind
from billing.units import as_credits
from dashboard.access import for_members
from dashboard.usage.labels import credits, to_the_second
from dashboard.usage.paging import Newest, every_row, page_of
from dashboard.usage.spreadsheet import Row, download

_KINDS = dict(EntryKind.choices)


@for_members()
def page(request: HttpRequest, membership: Membership) -> HttpResponseBase:
    found = page_of(request, _newest(request, membership))
    context = {
        "page": found,
        "entries": map(shown_entry, found.rows),
        "without_calls": _without_calls(request),
    }
    return render(request, "dashboard/usage/ledger.html", context)


@for_members()
def export(request: HttpRequest, membership: Membership) -> HttpResponseBase:
    headings = ["time_utc", "month", "kind", "amount", "spent", "request_id", "key_id", "reason"]
    return download(request, "ledger", headings, _rows(_newest(request, membership)))


def shown_entry(entry: Entry) -> dict[str, object]:
    return {
        "time": to_the_second(entry.created_at),
        "kind": _KINDS[entry.kind],
        "amount": credits(entry.amount, "+"),
        "spent": credits(entry.spent) if entry.kind == EntryKind.SETTLE else "",
        "request_id": entry.request_id,
        "reason": entry.reason,
    }


def _rows(newest: Newest) -> Iterator[Row]:
    columns = ["created_at", "month", "kind", "amount", "spent", "request_id", "key_id", "reason"]
    for time, month, kind, amount, spent, *rest in every_row(newest, columns):
        yield time, month, kind, as_credits(amount), as_credits(spent), *rest


def _without_calls(request: HttpRequest) -> bool:
    return request.GET.get("show") == "grants"


def _newest(request: HttpRequest, membership: Membership) -> Newest:
    with open_books(organisation_id=membership.organisation_id) as books:  # This brings them up to date.
        entries = Entry.objects.filter(account=books.account_id).order_by("-pk")
    if _without_calls(request):
        entries = entries.filter(request_id="")

    def newest(before: int | None, count: int) -> QuerySet[Entry]:
        return (entries if before is None else entries.filter(pk__lt=before))[:count]

    return newest
