"""A key's spending counts against its monthly cap, together with that of the keys it was rotated from or into."""

from django.db.models import F, Func, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from accounts.models import ApiKey
from billing.books import Books
from billing.models import KeyUsage
from billing.units import month_of
from core import sql

_USED_AND_HELD = """
    WITH line AS (SELECT id FROM accounts_apikey
                  WHERE id = %s OR lineage = (SELECT lineage FROM accounts_apikey WHERE id = %s))
    SELECT (SELECT COALESCE(SUM(used), 0) FROM billing_keyusage
            WHERE key_id IN (SELECT id FROM line) AND month = %s),
           (SELECT COALESCE(-SUM(e.amount), 0) FROM billing_openhold h JOIN billing_entry e ON e.id = h.entry_id
            WHERE h.account_id = %s AND e.key_id IN (SELECT id FROM line) AND e.month = %s)"""
_ADD = """
    INSERT INTO billing_keyusage AS u (key_id, month, used, last_used_at) VALUES (%s, %s, %s, %s)
    ON CONFLICT (key_id) DO UPDATE SET
        used = excluded.used + CASE WHEN u.month = excluded.month THEN u.used ELSE 0 END,
        month = excluded.month, last_used_at = excluded.last_used_at"""


def add(books: Books, key_id: int | None, spent: int) -> None:
    """Add to the key's spending, and note that it was used now."""
    if key_id:
        sql.one(_ADD, key_id, books.totals.month, spent, books.now)


def used_and_held(books: Books, key_id: int | None) -> tuple[int, int]:
    month = books.totals.month
    used, held = sql.one(_USED_AND_HELD, key_id, key_id, month, books.account_id, month) or (0, 0)
    return int(used), int(held)


def this_month() -> Coalesce:
    """Return an expression that annotates each key with what it has spent this month."""
    line = ApiKey.objects.filter(Q(pk=OuterRef(OuterRef("pk"))) | Q(lineage=OuterRef(OuterRef("lineage"))))
    usage = KeyUsage.objects.filter(key__in=line, month=month_of(timezone.now()))
    return Coalesce(Subquery(usage.values(total=Func(F("used"), function="SUM"))), 0)


def used_by(key_id: int | None) -> int:
    return int(ApiKey.objects.filter(pk=key_id or 0).values_list(this_month(), flat=True).first() or 0)
