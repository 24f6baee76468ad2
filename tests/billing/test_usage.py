import random
from collections import Counter
from datetime import UTC, date, datetime, timedelta
from importlib import import_module
from uuid import uuid4

import pytest
import time_machine
from django.apps import apps
from django.db import connection
from jsonschema import Draft202012Validator

from accounts.keys import Caller, issue_key
from accounts.models import Organisation
from billing import ledger, log, retention
from billing.admission import Bill, admit, release, settle
from billing.call_log import write_row
from billing.calls import Call
from billing.models import DailyUsage, Entry, RequestLog
from billing.prices import Billable
from billing.units import end_of, month_of
from billing.usage import Period, usage_of


def test_usage_is_given_by_day_key_and_endpoint_as_the_spec_says(kaiwu, alice, engine):
    other_key, secret = issue_key(alice.organisation, alice.user, "筆電")
    alice.search("tea"), alice.search(7), alice.get("/v1/credits"), kaiwu.customer().search("tea")
    for _ in range(2):
        alice.post("/v1/search", json={"query": "tea"}, headers={"Authorization": f"Bearer {secret}"})
    usage = alice.get("/v1/usage").json()
    whole = {"requests": 5, "errors": 1, "credits": 1.5}
    assert whole.items() <= usage.items()
    assert (len(usage["days"]), usage["days"][-1]) == (30, {"date": usage["end_date"], **whole})
    keys = [(key["id"], key["name"], key["requests"], key["credits"]) for key in usage["keys"]]
    assert keys == [(other_key.pk, "筆電", 2, 1), (alice.key.pk, "test", 3, 0.5)]
    endpoints = [(each["endpoint"], each["requests"]) for each in usage["endpoints"]]
    assert endpoints == [("/v1/search", 4), ("/v1/credits", 1)]
    components = alice.get("/openapi.json").json()["components"]
    Draft202012Validator({**components["schemas"]["UsageReport"], "components": components}).validate(usage)
    assert usage.keys() == components["schemas"]["UsageReport"]["properties"].keys()


def test_a_period_is_chosen_by_its_days_and_a_wrong_one_is_named(kaiwu, alice):
    assert len(alice.get("/v1/usage?start_date=2024-01-01&end_date=2024-12-31").json()["days"]) == 366
    assert alice.get("/v1/usage?end_date=0001-01-02").json()["start_date"] == "0001-01-01"
    for query in ("start_date=soon", "start_date=2020-01-01", "start_date=2024-02-02&end_date=2024-02-01"):
        assert alice.get(f"/v1/usage?{query}").json()["field"] == "start_date"
    assert alice.get("/v1/usage?days=3").status_code == 400
    limited = kaiwu.customer(rate=1)
    assert [limited.get("/v1/usage").status_code for _ in range(2)] == [200, 429]


def live_through_random_calls(seed):
    """Over some months, with calls that fail, expire, or span a reset."""
    chance, organisation, running = random.Random(seed), Organisation.objects.create(name="random"), []
    with time_machine.travel(datetime(2021, 1, 31, 23, 58, tzinfo=UTC), tick=False) as clock:
        for _ in range(200):
            step = chance.random()
            if step < 0.45:
                caller = Caller(organisation.pk, chance.choice([None, 10**9, 10**9 + 1]))
                call = Call(uuid4().hex, chance.choice(["/v1/search", "/mcp"]), caller)
                running.append((call, admit(call, {Billable.SEARCH_FAST: 3})))
            if running and (step > 0.55 or len(running) > 9):
                call, admission = running.pop(chance.randrange(len(running)))
                if chance.random() < 0.8:
                    settle(call, admission, Bill({Billable.SEARCH_FAST: chance.randrange(4)}))
                else:
                    release(admission)
                    write_row(call, chance.choice([429, 499, 502]))
            clock.shift(chance.choice([1, 10, 20, 30, 60 * 60 * 30] if step > 0.9 else [1, 20]))
            if chance.random() < 0.03:
                clock.move_to(max(end_of(month_of(now := datetime.now(UTC))) - timedelta(seconds=40), now))
    return organisation


def by_month_and_key(organisation):
    spent = Counter()
    for series in usage_of(organisation.pk, Period(date(2021, 1, 1), date(2023, 1, 1))).keys:
        for day, figures in series.days.items():
            spent[day.year * 100 + day.month, series.name or None] += figures.spent
    return +spent


def by_the_ledger(organisation):
    spent = Counter()
    for entry in Entry.objects.filter(account__organisation=organisation):
        spent[entry.month, entry.key_id] += entry.spent
    return +spent


@pytest.mark.parametrize("seed", range(5))
def test_usage_agrees_with_the_ledger_and_the_log_and_outlasts_the_log(database, seed):
    organisation = live_through_random_calls(seed)
    rows, usage = (
        log.requests_of(organisation.pk),
        usage_of(organisation.pk, Period(date(2021, 1, 1), date(2023, 1, 1))),
    )
    assert (usage.total.requests, usage.total.errors) == (rows.count(), rows.filter(status__gte=400).count())
    assert usage.total.spent == organisation.account.total_spent > 0
    retention.prune()
    assert not rows.exists()
    assert by_month_and_key(organisation) == by_the_ledger(organisation)
    assert ledger.discrepancies(organisation.account.pk) == []


def test_the_migration_adds_up_what_was_logged_and_what_only_the_ledger_remembers(database):
    recent, old = live_through_random_calls(7), live_through_random_calls(8)
    log.requests_of(old.pk).delete()
    totals = DailyUsage.objects.filter(organisation=recent).values_list(
        "day", "key_id", "endpoint", "requests", "errors", "spent"
    )
    late = log.requests_of(recent.pk).filter(status=200, spent=0)
    late_ids = [row.pk for row in late if not Entry.objects.filter(request_id=row.request_id, kind="settle")]
    before, migration = set(totals), import_module("billing.migrations.0004_count_requests")
    with connection.schema_editor() as editor:
        migration.stop_counting(apps, editor)
        assert not totals.all().exists()
        migration.start_counting(apps, editor)
    assert late_ids, "Some calls should have outlived their hold."
    assert set(totals.all()) == before
    assert by_month_and_key(old) == by_the_ledger(old) != {}
    assert set(DailyUsage.objects.filter(organisation=old).values_list("endpoint", flat=True)) == {""}


@pytest.mark.parametrize("seed", range(3))
def test_paging_the_log_gives_each_row_that_passes_the_filters_once_and_in_order(database, seed):
    organisation = live_through_random_calls(seed)
    every = list(RequestLog.objects.filter(organisation=organisation).order_by("-pk"))
    assert log.statuses_of(organisation.pk) == sorted({row.status for row in every})
    for key, statuses in [(None, [200, 429, 499, 502]), (log.NO_KEY, [200]), (10**9, [429, 499, 502])]:
        rows, seen = log.requests_of(organisation.pk, key), []
        while page := list(log.newest(rows, statuses, seen[-1].pk if seen else None, 7)):
            seen += page
        assert seen == [row for row in every if row.status in statuses and key in (None, row.key_id or 0)]
