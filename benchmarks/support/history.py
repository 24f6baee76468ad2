"""This module gives one organisation a long history, by SQL. It runs inside `kaiwu shell`."""

import json
from datetime import datetime, timedelta

from django.contrib import admin
from django.db import connection, transaction
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from accounts.keys import issue_key
from accounts.models import User
from accounts.organisations import organisation_of
from billing.books import open_books
from billing.models import Entry, RequestLog
from billing.units import month_of

DAYS, KEYS = 30, 20
_AT_ONCE = 2000  # PostgreSQL slows as one transaction updates the same daily totals over and over.
_NUMBERS = "WITH RECURSIVE n (i) AS (SELECT {first} UNION ALL SELECT i + 1 FROM n WHERE i < {last})"
# Both copy a real search's rows. One call in twenty fails, in one of five ways.
_REQUESTS = """
    INSERT INTO billing_requestlog (request_id, organisation_id, key_id, endpoint, status, error_code, spent,
                                    milliseconds, created_at, query, wording, trace)
    SELECT 'req_' || (1000000000 + i), organisation_id, {first_key} + i %% {keys},
           CASE i %% 7 WHEN 0 THEN '/mcp' WHEN 1 THEN '/v1/extract' WHEN 2 THEN '/v1/verify'
                       WHEN 3 THEN '/compat/tavily/search' ELSE endpoint END,
           CASE i %% 101 WHEN 0 THEN 400 WHEN 1 THEN 403 WHEN 2 THEN 429 WHEN 3 THEN 499 WHEN 4 THEN 502 ELSE 200 END,
           CASE i %% 101 WHEN 2 THEN 'rate_limited' ELSE '' END, CASE WHEN i %% 101 < 5 THEN 0 ELSE spent END,
           200 + i %% 900, %s, query || ' ' || i, wording, trace
    FROM n, billing_requestlog WHERE id = {model}"""
_ENTRIES = """
    INSERT INTO billing_entry (account_id, month, kind, amount, spent, request_id, key_id, reason, created_at)
    SELECT {account}, {month}, CASE i %% 2 WHEN 0 THEN 'hold' ELSE 'settle' END, (i %% 2 - 1) * 500, i %% 2 * 500,
           'req_' || (1000000000 + i / 2), {first_key} + i %% {keys}, '', %s
    FROM n"""


def fill(email: str, request_id: str, rows: int) -> None:
    """Prints a session's cookie, and the pages to measure."""
    User.objects.filter(email=email).update(is_staff=True, is_superuser=True)
    user, model = User.objects.get(email=email), RequestLog.objects.get(request_id=request_id)
    organisation = organisation_of(user)
    keys = [issue_key(organisation, user, f"service {number}")[0].pk for number in range(KEYS)]
    with open_books(organisation_id=organisation.pk) as books:
        books.grant(1000, "Older than every seeded entry")
    values = {"first_key": keys[0], "keys": KEYS - 1, "model": model.pk, "account": books.account_id}
    for day in range(DAYS):
        numbers = range(rows * day // DAYS, rows * (day + 1) // DAYS)
        for start in range(0, len(numbers), _AT_ONCE):
            _insert(numbers[start : start + _AT_ONCE], timezone.now() - timedelta(DAYS - 1 - day), values)
    if connection.vendor == "postgresql":
        connection.cursor().execute("VACUUM ANALYZE")  # As its daemon would have, over a month.
    (client := Client()).force_login(user)
    pages = [*_dashboard_pages(model, keys), *_admin_pages(model, books.account_id)]
    counts = [RequestLog.objects.count(), Entry.objects.count()]
    print(json.dumps({"session": client.cookies["sessionid"].value, "pages": pages, "counts": counts}))


def _insert(numbers: range, moment: datetime, values: dict[str, int]) -> None:
    counting = _NUMBERS.format(first=numbers[0], last=numbers[-1])
    with transaction.atomic(), connection.cursor() as cursor:
        for statement in (_REQUESTS, _ENTRIES):
            cursor.execute(counting + statement.format(**values, month=month_of(moment)), [moment])


def _dashboard_pages(oldest: RequestLog, keys: list[int]) -> list[str]:
    log, ledger, deep = reverse("request_log"), reverse("ledger"), "before=2000"
    busy, unused = f"key={keys[0]}", f"key={keys[-1]}"
    filters = [
        *(deep, busy, unused, f"key={oldest.key_id}", "key=0", "status=200", "status=errors"),
        *(f"{busy}&status=502", f"{busy}&status=errors&{deep}", f"id={oldest.request_id}"),
    ]
    return [
        *map(reverse, ["home", "dashboard", "playground", "keys", "knowledge", "team", "account_page"]),
        f"{reverse('dashboard')}?period=90&by=key",
        *(log, *(f"{log}?{each}" for each in filters), f"{log}/{oldest.request_id}"),
        *(ledger, f"{ledger}?{deep}", f"{ledger}?show=grants", "/v1/usage"),
    ]


def _admin_pages(oldest: RequestLog, account_id: int) -> list[str]:
    names = sorted(f"{model._meta.app_label}_{model._meta.model_name}" for model in admin.site._registry)
    log, ledger = (reverse(f"admin:billing_{name}_changelist") for name in ("requestlog", "entry"))
    found = ["pk__lt=2000", f"q={oldest.request_id}"]
    return [
        *(reverse(f"admin:{name}_changelist") for name in names),
        *(f"{log}?{each}" for each in found),
        *(f"{ledger}?{each}" for each in [*found, "kind=grant", f"account={account_id}"]),
    ]
