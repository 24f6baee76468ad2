"""The database fails just as a call begins or ends. A commit may succeed although its answer is lost."""

from concurrent.futures import ThreadPoolExecutor
from itertools import count
from queue import Queue

import pytest
from django.db import OperationalError

from billing import admission
from billing.models import RequestLog
from core.leases import Leaseholder
from knowledge.models import Document
from tests.support.server import eventually


def fail_once(monkeypatch, step, *, commits):
    real, tries = getattr(admission, step), count()

    def failing(*arguments):
        if next(tries):
            return real(*arguments)
        if commits:
            real(*arguments)
        raise OperationalError

    monkeypatch.setattr(admission, step, failing)


@pytest.mark.parametrize("commits", [False, True])
def test_work_that_is_done_is_delivered_and_charged_once(kaiwu, engine, monkeypatch, commits):
    customer = kaiwu.customer(credits=10)
    customer.search("coffee", search_depth="fast")
    fail_once(monkeypatch, "settle", commits=commits)
    reply = customer.search("tea", search_depth="fast").json()
    assert (reply["usage"]["credits"], reply["credits_used"], reply["credits_remaining"]) == (0.5, 1, 9)
    eventually(lambda: customer.account.in_flight == 0)
    assert customer.spent == 1
    assert RequestLog.objects.get(request_id=reply["request_id"]).spent == 500


@pytest.mark.parametrize("commits", [False, True])
def test_a_call_that_could_not_begin_is_a_free_503_and_holds_nothing(alice, engine, monkeypatch, commits):
    alice.get("/v1/credits")
    fail_once(monkeypatch, "admit", commits=commits)
    reply = alice.search("tea")
    assert (reply.status_code, reply.json()["code"]) == (503, "database_unavailable")
    assert reply.headers["Retry-After"] == "2"
    eventually(lambda: alice.account.in_flight == 0)
    assert alice.spent == 0


@pytest.mark.parametrize("commits", [False, True])
def test_a_failed_or_free_call_keeps_its_reply_and_gives_up_its_place(kaiwu, engine, monkeypatch, commits):
    customer, engine.status = kaiwu.customer(scopes=["search", "knowledge:read"]), 500
    fail_once(monkeypatch, "release", commits=commits)
    fail_once(monkeypatch, "end_free", commits=commits)
    assert (customer.search("tea").status_code, customer.get("/v1/knowledge").status_code) == (502, 200)
    eventually(lambda: customer.account.in_flight == 0)
    assert customer.spent == 0


def test_a_document_is_not_charged_while_its_call_still_waits_for_the_index(kaiwu, monkeypatch):
    customer = kaiwu.customer(scopes=["knowledge:write"])
    (index := Leaseholder(f"knowledge-index-{customer.organisation.pk}", 60)).take()
    take, refusals = Leaseholder.take, Queue()
    monkeypatch.setattr(Leaseholder, "take", lambda lease: take(lease) or bool(refusals.put(lease)))
    with ThreadPoolExecutor() as threads:
        adding = threads.submit(customer.post, "/v1/knowledge", json={"text": "Oolong is a tea."})
        adding.add_done_callback(refusals.put)
        for _attempt in range(2):
            refusals.get()
        assert Document.objects.filter(organisation_id=customer.organisation.pk).exists()
        assert not adding.done()
        assert customer.spent == 0
        index.release()
        assert (adding.result().json()["searchable"], customer.spent) == (True, 1)
