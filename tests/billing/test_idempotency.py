import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest
import time_machine

from accounts.models import Organisation
from billing import idempotency
from billing.models import IdempotentCall
from tests.support.server import Client, Server, eventually


def search(customer, query="tea", key="order-1"):
    body = {"query": query, "search_depth": "fast"}
    return customer.post("/v1/search", json=body, headers={"Idempotency-Key": key})


def test_a_retry_replays_the_reply_and_is_charged_once(alice, engine):
    first = search(alice)
    reordered = '{ "search_depth": "fast", "query": "tea" }'
    retry = alice.post("/v1/search", content=reordered, headers={"Idempotency-Key": "order-1"})
    assert retry.content == first.content
    assert retry.headers["X-Request-Id"] == first.headers["X-Request-Id"]
    assert (retry.headers["Idempotent-Replayed"], alice.spent) == ("true", 0.5)


def test_a_retry_is_answered_even_when_the_first_call_took_the_last_credit(kaiwu, engine):
    poor = kaiwu.customer(credits=1)
    search(poor, key="a"), search(poor, key="b")
    assert (search(poor, key="b").status_code, search(poor, key="c").status_code) == (200, 429)


def test_a_changed_body_is_refused(alice, engine):
    search(alice)
    assert search(alice, "coffee").json()["code"] == "idempotency_mismatch"


def test_a_concurrent_twin_is_refused(alice, engine):
    engine.delay = 0.5
    with ThreadPoolExecutor() as threads:
        first = threads.submit(search, alice)
        eventually(lambda: engine.queries)
        twin = search(alice)
    assert (first.result().status_code, twin.status_code, alice.spent) == (200, 409, 0.5)


def test_invalid_input_stores_nothing_and_a_failure_is_tried_again(alice, engine):
    assert search(alice, query=7).status_code == 400
    assert search(alice, key="k" * 256).json()["field"] == "Idempotency-Key"
    assert not IdempotentCall.objects.filter(organisation=alice.organisation).exists()
    engine.status = 500
    assert search(alice).status_code == 502
    engine.status = 200
    assert (search(alice).status_code, alice.spent) == (200, 0.5)


def test_keys_belong_to_one_tenant_and_last_a_day(kaiwu, alice, engine):
    search(alice)
    bob = kaiwu.customer()
    assert (search(bob, "coffee").json()["query"], bob.spent) == ("coffee", 0.5)
    with time_machine.travel(datetime.now(UTC) + timedelta(hours=24)):
        assert (search(alice, "coffee").status_code, alice.spent) == (200, 1)


def test_past_the_byte_cap_the_oldest_replies_go_and_their_retries_are_redone_free(
    alice, engine, monkeypatch
):
    cap = len(search(alice, key="0").content) * 5
    monkeypatch.setattr(idempotency, "BYTES_AN_ORGANISATION", cap)
    for key in "12345678":
        search(alice, key=key)
    kept = IdempotentCall.objects.filter(organisation=alice.organisation).exclude(reply=None)
    assert 4 <= kept.count() <= 6
    assert "Idempotent-Replayed" in search(alice, key="8").headers
    redone = search(alice, key="0")
    assert (redone.json()["usage"]["credits"], len(redone.json()["results"]), alice.spent) == (0, 1, 4.5)


@pytest.fixture
def keeps_no_replies(alice):
    Organisation.objects.filter(pk=alice.organisation.pk).update(stores_query_text=False)


def test_without_a_kept_reply_the_work_is_redone_free_twice_and_then_charged(alice, engine, keeps_no_replies):
    assert [search(alice).json()["usage"]["credits"] for _ in range(7)] == [0.5, 0, 0, 0.5, 0.5, 0.5, 0.5]
    assert (search(alice, "coffee").json()["code"], alice.spent) == ("idempotency_mismatch", 2.5)
    with time_machine.travel(datetime.now(UTC) + timedelta(hours=24)):
        assert [search(alice).json()["usage"]["credits"] for _ in range(2)] == [0.5, 0]


def test_a_reply_too_large_to_keep_is_redone_free_only_twice(alice, engine, monkeypatch):
    monkeypatch.setattr(idempotency, "BYTES_AN_ORGANISATION", 100)
    assert [search(alice).json()["usage"]["credits"] for _ in range(4)] == [0.5, 0, 0, 0.5]


def test_a_repeat_that_fails_does_not_use_up_a_free_one(kaiwu, alice, engine, keeps_no_replies):
    search(alice)
    engine.status = 500
    with Server() as uncached, Client(uncached.url, Authorization=f"Bearer {alice.secret}") as same_customer:
        assert [search(same_customer).status_code for _ in range(3)] == [502] * 3
    assert [search(alice).json()["usage"]["credits"] for _ in range(3)] == [0, 0, 0.5]


def test_racing_repeats_get_two_free_between_them(alice, engine, keeps_no_replies):
    def until_answered(_number):
        while (reply := search(alice)).status_code == 409:
            time.sleep(0.02)
        return reply.json()["usage"]["credits"]

    with ThreadPoolExecutor(8) as threads:
        costs = sorted(threads.map(until_answered, range(8)))
    assert (costs, alice.spent) == ([0, 0] + [0.5] * 6, 3)
