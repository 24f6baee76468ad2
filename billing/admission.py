"""Two transactions surround every call: one admits it, and the other settles or releases it."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta

from django.utils.translation import gettext_lazy as _

from accounts.addresses import billing_url
from billing import idempotency, key_spending
from billing.books import Books, Hold, open_books
from billing.call_log import write_row
from billing.calls import Call, RateWindow
from billing.models import OpenHold
from billing.prices import Billable, Quantities
from billing.terms import PlanTerms
from billing.totals import Balance, Totals
from billing.trace import NO_NOTES, LogNotes
from billing.units import CREDIT, as_credits, end_of, rounded_down, rounded_up
from core.errors import ApiError, Message, fill

_SEARCHES = frozenset({Billable.SEARCH_FAST, Billable.SEARCH_BASIC, Billable.SEARCH_ADVANCED})
# Credits may be bought, or a cap raised, at any time, and some clients sleep for as long as they are told to.
_SECONDS_TO_WAIT_FOR_CREDITS = 60


@dataclass(frozen=True, slots=True)
class Admission:
    hold: Hold
    terms: PlanTerms
    totals: Totals  # These are the account's totals at admission.
    is_free_repeat: bool = False  # It is a retry of a call that has been paid for.


@dataclass(frozen=True, slots=True)
class FreeAdmission:
    id: int
    account_id: int
    terms: PlanTerms


@dataclass(frozen=True, slots=True)
class Receipt:
    spent: int  # Thousandths of a credit.
    balance: Balance

    @property
    def credits(self) -> int | float:
        return as_credits(self.spent)


@dataclass(frozen=True, slots=True)
class Bill:
    delivered: Quantities
    characters: int = 0  # This counts the content returned, for the server's statistics.
    notes: LogNotes = NO_NOTES


def admit(call: Call, at_most: Quantities) -> Admission:
    """Check the plan's limits, and hold the most that the call can cost."""
    with _admitting(call) as books:
        done_before = idempotency.times_done(call, books.now)
        _check_in_flight(books)
        is_free = 0 < done_before <= idempotency.FREE_REPEATS
        hold = set_aside(books, call, 0 if is_free else books.terms.price_of(at_most))
        idempotency.claim(call, hold, books.now, done_before)
        return Admission(hold, books.terms, books.totals, is_free)


def enlarge(call: Call, admission: Admission, more: Quantities) -> Admission:
    """Exchange the call's hold for a larger one. If the credits are not there, raise and keep the old one."""
    if admission.is_free_repeat:
        return admission
    with open_books(account_id=admission.hold.account_id) as books:
        books.release(admission.hold)
        hold = set_aside(books, call, admission.hold.amount + admission.terms.price_of(more))
        idempotency.follow_hold(call, hold)
    return replace(admission, hold=hold)


def admit_free(call: Call) -> FreeAdmission:
    with _admitting(call) as books:
        _check_in_flight(books)
        key_spending.add(books, call.caller.key_id, 0)
        return FreeAdmission(books.begin_free_call(), books.account_id, books.terms)


def end_free(admission: FreeAdmission) -> None:
    with open_books(account_id=admission.account_id) as books:
        books.end_free_call(admission.id)


@contextmanager
def _admitting(call: Call) -> Iterator[Books]:
    with open_books(organisation_id=call.organisation_id) as books:
        try:
            _count_request(books, call)
            yield books
            return
        except (ApiError, idempotency.Replay) as stop:
            # It is raised after the commit, so that it still counts against the rate limit.
            refusal = stop
    raise refusal


def settle(call: Call, admission: Admission, bill: Bill) -> Receipt:
    """Charge for what was delivered, at the prices that the call was admitted at, and log the call."""
    terms = admission.terms
    with open_books(account_id=admission.hold.account_id) as books:
        spent = charge(books, call, admission.hold, bill, terms, terms.price_of(bill.delivered))
        books.totals.total_searches += not _SEARCHES.isdisjoint(bill.delivered)
    return Receipt(spent, books.balance)


def settle_late(call: Call, admission: Admission, bill: Bill) -> None:
    """Settle after a database outage, unless the first attempt did commit or the hold has expired."""
    if OpenHold.objects.filter(pk=admission.hold.id).exists():
        settle(call, admission, bill)


def expected_receipt(admission: Admission, delivered: Quantities) -> Receipt:
    """Predict what `settle` will return, without the database."""
    spent = min(admission.terms.price_of(delivered), admission.hold.amount)
    totals = replace(admission.totals)
    totals.spend(spent)
    return Receipt(spent, Balance.of(totals, admission.terms.unmetered))


def charge(books: Books, call: Call, hold: Hold, bill: Bill, terms: PlanTerms, price: int) -> int:
    """End the hold, log the call, and return what was spent."""
    spent = min(price, hold.amount)
    if not books.settle(hold, spent):
        spent = 0
    books.totals.total_characters += bill.characters
    key_spending.add(books, hold.key_id, spent if hold.month == books.totals.month else 0)
    idempotency.mark_paid(call)
    # The month that made the hold pays, so a call that outlasts that month is logged at its last moment.
    at = min(books.now, end_of(hold.month) - timedelta.resolution)
    lines = [(item, int(count), terms.prices[item]) for item, count in bill.delivered.items() if count]
    write_row(call, 200, replace(bill.notes, facts={**bill.notes.facts, "charge": lines}), spent=spent, at=at)
    return spent


def release(admission: Admission) -> None:
    with open_books(account_id=admission.hold.account_id) as books:
        books.release(admission.hold)


def _count_request(books: Books, call: Call) -> None:
    totals, limit, now = books.totals, books.terms.rate_limit, books.now.timestamp()
    if books.terms.unmetered:
        return
    if not totals.window_ends - 61 <= now < totals.window_ends:
        totals.window_ends, totals.window_count = now + 60, 0
    seconds_left = min(math.ceil(totals.window_ends - now), 60)
    call.report(RateWindow(limit, max(limit - totals.window_count - 1, 0), seconds_left))
    if totals.window_count >= limit:
        message = fill(_("The limit is %(limit)s requests a minute."), limit=limit)
        raise ApiError("rate_limited", message, retry_after=seconds_left)
    totals.window_count += 1


def _check_in_flight(books: Books) -> None:
    limit = books.terms.max_in_flight
    if books.totals.in_flight >= limit:
        books.expire_free_calls()  # This is done only at the limit, to keep other calls quick.
    if books.totals.in_flight >= limit:
        message = fill(_("The limit is %(limit)s calls at a time."), limit=limit)
        raise ApiError("too_many_in_flight", message, retry_after=1)


def set_aside(books: Books, call: Call, needed: int) -> Hold:
    """Hold the credits, or raise if the account or the key's cap does not have them."""
    totals, caller = books.totals, call.caller
    if needed and caller.monthly_cap is not None:
        _check_cap(books, caller.key_id, caller.monthly_cap, needed)
    hold = books.hold(needed, call.request_id, caller.key_id)
    if not hold:
        url = billing_url(call.organisation_id)
        problem = fill(
            _(
                "There are not enough credits: this needs %(needed)s, and %(left)s are left. Get more at %(url)s"
            ),
            needed=as_credits(needed),
            left=as_credits(max(totals.spendable, 0)),
            url=url,
        )
        error = _short(books, "insufficient_credits", problem, needed, totals.spendable, totals.held)
        error.details["billing_url"] = url
        raise error
    return hold


def _check_cap(books: Books, key_id: int | None, cap: int, needed: int) -> None:
    used, held = key_spending.used_and_held(books, key_id)
    left = cap * CREDIT - used - held
    if needed > left:
        message = fill(_("This key may spend %(cap)s credits a month."), cap=cap)
        raise _short(books, "key_cap_reached", message, needed, left, held)


def _short(books: Books, code: str, message: Message, needed: int, left: int, held: int) -> ApiError:
    return ApiError(
        code,
        message,
        # Calls in flight may give back enough.
        retry_after=1 if needed <= left + held else _SECONDS_TO_WAIT_FOR_CREDITS,
        credits_needed=rounded_up(needed),
        credits_remaining=rounded_down(left),
        resets_at=f"{end_of(books.totals.month):%Y-%m-%dT%H:%M:%SZ}",
    )
