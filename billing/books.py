"""All changes to credits are made here, while one account is locked for one short transaction."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from datetime import datetime, timedelta
from operator import attrgetter

from django.db import transaction
from django.utils import timezone

from accounts.models import Organisation
from billing.models import Account, Entry, EntryKind, FreeCall, Plan
from billing.terms import PlanTerms, terms_from_row, with_prepaid_credits
from billing.totals import Balance, Totals
from billing.units import month_of
from core import sql

HOLD_LIFETIME = timedelta(seconds=150)  # Every call must end within this. The figure is by judgement.


@dataclass(frozen=True, slots=True)
class Hold:
    id: int
    account_id: int
    month: int
    amount: int
    request_id: str
    key_id: int | None


_TOTALS = [field.name for field in fields(Totals)]
_values_of = attrgetter(*_TOTALS)
# An account's own `rate_limit` overrides both of the plan's limits: requests a minute, and calls in flight.
# A prepaid plan stands in for the account's own until it ends. `with_prepaid_credits` works out its monthly credits.
_LOCK = f"""
    SELECT a.id, EXISTS (SELECT 1 FROM billing_openhold h WHERE h.account_id = a.id AND h.expires_at <= %s),
           CASE WHEN p.id <> a.plan_id THEN p.monthly_credits END, a.prepaid_from, a.prepaid_until,
           {", ".join(f"a.{name}" for name in _TOTALS)}, p.name,
           COALESCE(a.monthly_credits, (SELECT monthly_credits FROM billing_plan WHERE id = a.plan_id)),
           COALESCE(a.rate_limit, p.rate_limit),
           COALESCE(a.rate_limit, p.max_in_flight), p.max_results, p.fetch_timeout,
           COALESCE(a.storage_megabytes, p.storage_megabytes), p.unmetered, p.prices
    FROM billing_account a
    JOIN billing_plan p ON p.id = CASE WHEN a.prepaid_until > %s THEN a.prepaid_plan_id ELSE a.plan_id END
    WHERE a.{{column}} = %s FOR UPDATE OF a"""
_LOCK_BY = {column: _LOCK.format(column=column) for column in ("id", "organisation_id")}
_SAVE = f"UPDATE billing_account SET {', '.join(f'{name} = %s' for name in _TOTALS)} WHERE id = %s"
_APPEND = """
    INSERT INTO billing_entry
        (account_id, month, kind, amount, spent, ends_id, request_id, key_id, reason, bought, created_at)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s, %s, %s) RETURNING id"""
_OPEN_HOLD = "INSERT INTO billing_openhold (entry_id, account_id, expires_at) VALUES (%s, %s, %s)"
_CLOSE_HOLD = "DELETE FROM billing_openhold WHERE entry_id = %s RETURNING entry_id"
_BEGIN_FREE = "INSERT INTO billing_freecall (account_id, expires_at) VALUES (%s, %s) RETURNING id"
_END_FREE = "DELETE FROM billing_freecall WHERE id = %s RETURNING id"


class Books:
    """Each change here appends a ledger entry or alters `totals`, which `open_books` saves as its block ends."""

    def __init__(self, account_id: int, totals: Totals, terms: PlanTerms, now: datetime) -> None:
        self.account_id, self.totals, self.terms, self.now = account_id, totals, terms, now

    @property
    def balance(self) -> Balance:
        return Balance.of(self.totals, self.terms.unmetered)

    def grant(self, amount: int, reason: str) -> None:
        """Add credits that last until the next reset."""
        self.totals.granted += amount
        self._append(EntryKind.GRANT, amount, reason=reason)

    def reverse(self, grant_id: int, reason: str) -> bool:
        """Take a grant back in full, even if it is spent. Return False if it has lapsed or was reversed already."""
        grant = Entry.objects.standing_grants(self.account_id, self.totals.month).filter(pk=grant_id).first()
        if grant:
            self.totals.granted -= grant.amount
            self._append(EntryKind.REVERSAL, -grant.amount, ends=grant.pk, reason=reason)
        return bool(grant)

    def change_bought(self, kind: EntryKind, amount: int, reason: str) -> None:
        """Add credits that never lapse or, with a negative amount, take them back even if they are spent."""
        self.totals.bought += amount
        self._append(kind, amount, reason=reason, bought=amount)

    def hold(self, amount: int, request_id: str = "", key_id: int | None = None) -> Hold | None:
        """Set the credits aside, or return None if the account does not have them."""
        if amount > max(self.totals.spendable, 0):
            return None
        self.totals.held += amount
        self.totals.in_flight += 1
        entry_id = self._append(EntryKind.HOLD, -amount, request_id=request_id, key_id=key_id)
        sql.one(_OPEN_HOLD, entry_id, self.account_id, self.now + HOLD_LIFETIME)
        return Hold(entry_id, self.account_id, self.totals.month, amount, request_id, key_id)

    def settle(self, hold: Hold, spent: int) -> bool:
        """Charge part or all of the hold. If it has already ended, change nothing and return False."""
        if not 0 <= spent <= hold.amount:
            raise ValueError(f"{spent} is outside the hold of {hold.amount}")
        return self._end(hold, EntryKind.SETTLE, spent)

    def release(self, hold: Hold) -> bool:
        return self._end(hold, EntryKind.RELEASE, 0)

    def _end(self, hold: Hold, kind: EntryKind, spent: int) -> bool:
        if not sql.one(_CLOSE_HOLD, hold.id):
            return False
        totals, rest = self.totals, hold.amount - spent
        totals.in_flight -= 1
        totals.total_spent += spent
        returned = drawn = lapsed = 0
        if hold.month == totals.month:
            totals.held -= hold.amount
            drawn = totals.spend(spent)
        else:
            # The month that made the hold pays for it. Of the rest, bought credits return and the others lapse.
            returned = min(rest, totals.returnable)
            lapsed = rest - returned
            totals.returnable -= returned
            totals.bought += returned
        self._append(
            kind, rest, hold.month, spent, hold.id, hold.request_id, hold.key_id, bought=returned - drawn
        )
        if lapsed:
            self._append(EntryKind.LAPSE, -lapsed, hold.month)
        return True

    def begin_free_call(self) -> int:
        self.totals.in_flight += 1
        row = sql.one(_BEGIN_FREE, self.account_id, self.now + HOLD_LIFETIME)
        assert row
        return int(row[0])

    def end_free_call(self, free_call_id: int) -> None:
        if sql.one(_END_FREE, free_call_id):
            self.totals.in_flight -= 1

    def expire_free_calls(self) -> None:
        abandoned = FreeCall.objects.filter(account=self.account_id, expires_at__lte=self.now)
        self.totals.in_flight -= abandoned.delete()[0]

    def expire_holds(self) -> None:
        abandoned = Entry.objects.filter(
            pk__in=Account(pk=self.account_id).open_holds.filter(expires_at__lte=self.now).values("pk")
        )
        for entry in abandoned:
            hold = Hold(entry.pk, self.account_id, entry.month, -entry.amount, entry.request_id, entry.key_id)
            self._end(hold, EntryKind.EXPIRE, 0)

    def renew_allowance(self) -> None:
        totals, allowance, month = self.totals, self.terms.monthly_credits, month_of(self.now)
        if month > totals.month:
            old = replace(totals)
            totals.begin_month(month)
            lapsed, moved = old.available - totals.available, totals.bought - old.bought
            if lapsed or moved:
                self._append(EntryKind.LAPSE, -lapsed, old.month, bought=moved)
            self._append(EntryKind.RESET, allowance)
        elif allowance != totals.allowance:
            self._append(EntryKind.ALLOWANCE, allowance - totals.allowance)
        totals.allowance = allowance

    def _append(
        self,
        kind: EntryKind,
        amount: int,
        month: int | None = None,
        spent: int = 0,
        ends: int | None = None,
        request_id: str = "",
        key_id: int | None = None,
        reason: str = "",
        bought: int = 0,
    ) -> int:
        values = (month or self.totals.month, kind.value, amount, spent, ends, request_id, key_id, reason)
        row = sql.one(_APPEND, self.account_id, *values, bought or None, self.now)
        assert row
        return int(row[0])


def account_of(organisation_id: int) -> Account:
    """Return the account, made on first use. A person's further organisations start with no monthly credits."""
    plan = Plan.objects.order_by("-is_default", "pk").first()
    plan = plan or Plan.objects.get_or_create(name="Free", defaults={"is_default": True})[0]
    is_extra = Organisation.objects.filter(pk=organisation_id, gets_free_credits=False).exists()
    terms = {"plan": plan, "monthly_credits": 0 if is_extra else None}
    return Account.objects.get_or_create(organisation_id=organisation_id, defaults=terms)[0]


@contextmanager
def open_books(*, organisation_id: int | None = None, account_id: int | None = None) -> Iterator[Books]:
    """Lock the account and bring it up to date: abandoned holds expire, and a new month begins."""
    with transaction.atomic():
        now = timezone.now()
        # PostgreSQL finds no row if the plan changed while it waited for the lock, so both ways try again.
        if organisation_id is None:
            row = sql.one(_LOCK_BY["id"], now, now, account_id)
        else:
            row = sql.one(_LOCK_BY["organisation_id"], now, now, organisation_id)
            account_id = row[0] if row else account_of(organisation_id).pk
        row = row or sql.one(_LOCK_BY["id"], now, now, account_id)
        assert row
        locked_id, has_abandoned_holds, prepaid_credits, prepaid_from, prepaid_until, *values = row
        totals, terms = values[: len(_TOTALS)], terms_from_row(*values[len(_TOTALS) :])
        if prepaid_credits is not None:
            terms = with_prepaid_credits(terms, prepaid_credits, prepaid_from, prepaid_until, now)
        books = Books(locked_id, Totals(*totals), terms, now)
        if has_abandoned_holds:
            books.expire_holds()
        books.renew_allowance()
        yield books
        if (changed := _values_of(books.totals)) != tuple(totals):
            sql.one(_SAVE, *changed, locked_id)
