"""A background job pays for each piece of its work here, using none of the caller's rate limit.

A piece's request id is derived from the job, so every step here may be repeated after a crash.
"""

from billing.admission import Bill, charge, set_aside
from billing.books import Books, Hold, PlanTerms, open_books
from billing.calls import Call
from billing.models import Entry, EntryKind
from billing.prices import Quantities
from core.errors import ApiError


def reserve(call: Call, at_most: Quantities) -> PlanTerms:
    """Hold the most that the piece can cost, or raise."""
    with open_books(organisation_id=call.organisation_id) as books:
        if not _open_hold(books, call):
            set_aside(books, call, books.terms.price_of(at_most))
        return books.terms


def pay_once(call: Call, bill: Bill, price: int) -> int:
    """Charge for a delivered piece unless that was done before, and return what it cost."""
    with open_books(organisation_id=call.organisation_id) as books:
        if paid := Entry.objects.filter(request_id=call.request_id, kind=EntryKind.SETTLE).first():
            return paid.spent
        try:
            hold = _open_hold(books, call) or set_aside(books, call, price)
        except ApiError:
            return 0  # The hold expired after a crash and the credits have gone, which is our loss.
        return charge(books, call, hold, bill, books.terms, price)


def abandon(call: Call) -> None:
    """Give back what was held for a piece that was not delivered."""
    with open_books(organisation_id=call.organisation_id) as books:
        if hold := _open_hold(books, call):
            books.release(hold)


def _open_hold(books: Books, call: Call) -> Hold | None:
    entry = Entry.objects.filter(request_id=call.request_id, kind=EntryKind.HOLD, ending=None).first()
    if not entry:
        return None
    return Hold(entry.pk, books.account_id, entry.month, -entry.amount, entry.request_id, entry.key_id)
