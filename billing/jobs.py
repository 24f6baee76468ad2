"""A background job pays for each piece of its work here, using none of the caller's rate limit.

A piece's request id is derived from the job, so every step here may be repeated after a crash.
"""

from billing.admission import Bill, charge, set_aside
from billing.books import Hold, open_books
from billing.calls import Call
from billing.models import EntryKind
from billing.prices import Quantities
from billing.terms import PlanTerms
from core import sql
from core.errors import ApiError

_SPENT = "SELECT spent FROM billing_entry WHERE request_id = %s AND kind = %s"
_OPEN_HOLD = """
    SELECT e.id, e.account_id, e.month, -e.amount, e.request_id, e.key_id
    FROM billing_entry e JOIN billing_openhold h ON h.entry_id = e.id WHERE e.request_id = %s"""


def reserve(call: Call, at_most: Quantities) -> PlanTerms:
    """Hold the most that the piece can cost, or raise."""
    with open_books(organisation_id=call.organisation_id) as books:
        if not _open_hold(call):
            set_aside(books, call, books.terms.price_of(at_most))
        return books.terms


def pay_once(call: Call, bill: Bill, price: int) -> int:
    """Charge for a delivered piece unless that was done before, and return what it cost."""
    with open_books(organisation_id=call.organisation_id) as books:
        if paid := sql.one(_SPENT, call.request_id, EntryKind.SETTLE.value):
            return int(paid[0])
        try:
            hold = _open_hold(call) or set_aside(books, call, price)
        except ApiError:
            return 0  # The hold expired after a crash and the credits have gone, which is our loss.
        return charge(books, call, hold, bill, books.terms, price)


def abandon(call: Call) -> None:
    """Give back what was held for a piece that was not delivered."""
    with open_books(organisation_id=call.organisation_id) as books:
        if hold := _open_hold(call):
            books.release(hold)


def _open_hold(call: Call) -> Hold | None:
    row = sql.one(_OPEN_HOLD, call.request_id)
    return Hold(*row) if row else None
