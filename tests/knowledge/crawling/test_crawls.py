import time
from contextlib import closing
from datetime import timedelta
from itertools import count

import pytest
import time_machine
from django.db import OperationalError
from django.utils import timezone
from jsonschema import Draft202012Validator

from accounts.keys import revoke_keys
from accounts.models import Organisation
from billing import jobs
from billing.books import open_books
from billing.models import IdempotentCall, OpenHold
from core.jobs.runner import Runner
from knowledge.crawling import crawls
from knowledge.crawling.journal import Journal
from knowledge.crawling.models import Crawl, CrawlPage
from knowledge.crawling.run import CrawlRun
from tests.knowledge.crawling.sites import asked, crawl, delivered, ended, html, put, star, start, status
from tests.support.server import eventually

pytestmark = pytest.mark.usefixtures("worker")


def stalled(client, site, **fields):
    """A crawl that has delivered its first page, and waits for the next."""
    crawl_id = start(client, star(site, 2, delay=60), **fields)
    eventually(lambda: client.spent and status(client, crawl_id)["counts"]["success"])
    return crawl_id


def let_go(crawl_id):
    eventually(lambda: not Crawl.objects.get(uid=crawl_id).holder)
    return Crawl.objects.get(uid=crawl_id)


def test_results_and_lists_come_in_pages_as_described(alice, site, monkeypatch):
    started = alice.post("/v1/crawl", json={"url": star(site, 4)})
    first = ended(alice, started.json()["id"])["id"]
    second = crawl(alice, site.url("/missing"))["id"]

    some = alice.get(f"/v1/crawl/{first}", params={"limit": 3})
    rest = alice.get(f"/v1/crawl/{first}", params={"cursor": some.json()["next_cursor"]}).json()
    assert (delivered(some.json()), delivered(rest)) == (["/", "/p0", "/p1"], ["/p2", "/p3"])
    assert rest["next_cursor"] is None
    listed = alice.get("/v1/crawl", params={"limit": 1})
    older = alice.get("/v1/crawl", params={"cursor": listed.json()["next_cursor"]}).json()
    assert [each["id"] for each in listed.json()["crawls"] + older["crawls"]] == [second, first]
    monkeypatch.setattr(crawls, "BYTES_A_REPLY", 1)
    assert delivered(alice.get(f"/v1/crawl/{first}").json()) == ["/"]

    spec = alice.get("/openapi.json").json()
    others = alice.get(f"/v1/crawl/{second}"), alice.delete(f"/v1/crawl/{first}")
    for reply in (started, some, listed, *others, alice.post("/v1/map", json={"url": site.url()})):
        path = "/v1/crawl/{id}" if "crawl_" in reply.url.path else reply.url.path
        described = spec["paths"][path][reply.request.method.lower()]["responses"]["200"]
        schema = described["content"]["application/json"]["schema"]
        Draft202012Validator({**schema, "components": spec["components"]}).validate(reply.json())


def test_a_crawl_belongs_to_its_organisation_and_needs_its_scopes(kaiwu, alice, site):
    crawl_id, bob = crawl(alice, put(site, "/"))["id"], kaiwu.customer()
    for method, path in (("GET", f"/{crawl_id}"), ("DELETE", f"/{crawl_id}"), ("GET", f"?cursor={crawl_id}")):
        assert bob.request(method, f"/v1/crawl{path}").status_code == 404
    assert bob.get("/v1/crawl").json()["crawls"] == []
    searcher = kaiwu.customer(scopes=["search"])
    for reply in (
        searcher.get("/v1/crawl"),
        searcher.post("/v1/crawl", json={"url": site.url()}),
        searcher.post("/v1/map", json={"url": site.url()}),
        alice.post("/v1/crawl", json={"url": site.url(), "save_to_knowledge": True}),
    ):
        assert reply.json()["code"] == "insufficient_scope"


def test_a_retried_start_is_one_crawl(alice, site):
    body, key = {"url": put(site, "/")}, {"Idempotency-Key": "once"}
    [crawl_id] = {alice.post("/v1/crawl", json=body, headers=key).json()["id"] for _ in range(2)}
    assert (ended(alice, crawl_id)["credits_spent"], len(alice.get("/v1/crawl").json()["crawls"])) == (1, 1)


@pytest.mark.parametrize(
    ("limits", "reason"), [({"credits": 3}, "insufficient_credits"), ({"monthly_cap": 3}, "key_cap_reached")]
)
def test_a_crawl_stops_when_credits_run_out(kaiwu, site, limits, reason):
    customer = kaiwu.customer(**limits)
    reply = crawl(customer, star(site, 9))
    assert (reply["status"], reply["stop_reason"]) == ("stopped", reason)
    assert len(delivered(reply)) == reply["credits_spent"] == customer.spent == 3
    assert customer.post("/v1/crawl", json={"url": site.url()}).json()["code"] == reason


def test_a_crawl_waits_for_credits_that_another_call_only_holds(kaiwu, site):
    customer = kaiwu.customer(credits=2)
    put(site, "/slow", delay=0.3)
    with open_books(organisation_id=customer.organisation.pk) as books:
        hold = books.hold(1000)
    crawl_id = start(customer, put(site, "/", "/slow"))
    eventually(lambda: "/slow" in asked(site))
    time.sleep(0.6)
    with open_books(organisation_id=customer.organisation.pk) as books:
        books.release(hold)
    assert delivered(ended(customer, crawl_id)) == ["/", "/slow"]


def test_pages_do_not_use_up_the_rate_limit(kaiwu, site):
    customer = kaiwu.customer(rate=2)
    assert len(delivered(crawl(customer, star(site, 5)))) == 6
    assert customer.extract(site.url()).status_code == 200


def test_a_cancelled_crawl_keeps_what_it_had(alice, site):
    crawl_id = stalled(alice, site)
    assert alice.delete(f"/v1/crawl/{crawl_id}").json()["status"] == "cancelled"
    assert let_go(crawl_id).due_at is None
    reply = ended(alice, crawl_id)
    assert (reply["status"], delivered(reply), alice.spent) == ("cancelled", ["/"], 1)


@pytest.mark.parametrize("reason", ["invalid_api_key", "organisation_suspended"])
def test_a_crawl_stops_with_its_key_or_organisation(keeper, site, reason):
    crawl_id = stalled(keeper, site, save_to_knowledge=True, refresh_hours=1)
    if reason == "invalid_api_key":
        revoke_keys(keeper.user.keys.all())
    else:
        Organisation.objects.filter(pk=keeper.organisation.pk).update(suspended=True)
    row = let_go(crawl_id)
    assert (row.status, row.stop_reason, keeper.spent) == ("stopped", reason, 2)
    assert (row.due_at is None) == (reason == "invalid_api_key")


def test_running_crawls_are_bounded_and_hold_up_nobody_else(kaiwu, alice, site):
    running = [stalled(alice, site) for _ in range(crawls.MAX_RUNNING)]
    assert alice.post("/v1/crawl", json={"url": site.url()}).json()["code"] == "too_many_crawls"
    assert delivered(crawl(kaiwu.customer(), put(site, "/quick"))) == ["/quick"]
    alice.delete(f"/v1/crawl/{running[0]}")
    assert delivered(crawl(alice, site.url("/quick"))) == ["/quick"]


def test_results_are_bounded_in_bytes_and_in_time(alice, site, monkeypatch):
    monkeypatch.setattr(crawls, "MEGABYTES_AN_ORGANISATION", (crawls.BYTES_A_CRAWL + 2000) / 2**20)
    reply = crawl(alice, star(site, 9))
    assert reply["stop_reason"] == "results_full"
    assert 0 < len(delivered(reply)) == alice.spent < 10
    assert alice.post("/v1/crawl", json={"url": site.url()}).json()["code"] == "too_many_crawls"

    crawls.prune()
    assert alice.get(f"/v1/crawl/{reply['id']}").status_code == 200
    Crawl.objects.update(finished_at=timezone.now() - crawls.KEPT_FOR)
    crawls.prune()
    assert alice.get(f"/v1/crawl/{reply['id']}").status_code == 404


def test_deleting_an_organisation_removes_its_crawls(kaiwu, site):
    leaver = kaiwu.customer()
    stalled(leaver, site)
    kaiwu.customers.remove(leaver)
    leaver.organisation.delete()
    assert (Crawl.objects.count(), CrawlPage.objects.count()) == (0, 0)


def test_a_retry_finds_its_crawl_for_a_day_even_if_the_first_call_was_cut_off(kaiwu, keeper, site):
    home, first_day = star(site, 1), timezone.now().replace(hour=23)

    def started(client, hours_later):
        IdempotentCall.objects.filter(organisation=client.organisation).delete()
        with time_machine.travel(first_day + timedelta(hours=hours_later)):
            reply = client.post("/v1/crawl", json={"url": home}, headers={"Idempotency-Key": "once"})
            client.delete(f"/v1/crawl/{reply.json()['id']}")
        return reply.json()["id"]

    first, *retries, late = (started(keeper, hours) for hours in (0, 0.01, 23, 24.5))
    assert retries == [first, first]
    assert len({first, late, started(kaiwu.customer(scopes=["crawl"]), 0)}) == 3


def crash_once(monkeypatch, owner, name, *, turn):
    """The worker loses the database just after that call, which leaves its crawl as a kill would."""
    real, calls, crashed = getattr(owner, name), count(1), []

    def crashing(*arguments):
        if next(calls) != turn:
            return real(*arguments)
        real(*arguments)
        crashed.append(True)
        raise OperationalError

    monkeypatch.setattr(owner, name, crashing)
    return crashed


def resume(worker, crawl_id):
    def has_ended():
        Crawl.objects.exclude(holder="").update(due_at=timezone.now())
        worker.sweep()
        return not Crawl.objects.get(uid=crawl_id).holder

    eventually(has_ended)


@pytest.mark.parametrize("holds_expire", [False, True])
@pytest.mark.parametrize(("owner", "step"), [(jobs, "reserve"), (Journal, "record"), (jobs, "pay_once")])
def test_a_crash_after_any_step_charges_each_page_once(
    keeper, site, worker, monkeypatch, owner, step, holds_expire
):
    crashed = crash_once(monkeypatch, owner, step, turn=3)
    site.page("/copy", html("/p0"))
    home = put(site, "/home", star(site, 3), "/p0", "/copy")
    crawl_id = start(keeper, home, save_to_knowledge=True)
    eventually(lambda: crashed)
    if holds_expire:
        OpenHold.objects.filter(account=keeper.account).update(expires_at=timezone.now() - timedelta(1))
    resume(worker, crawl_id)

    reply = ended(keeper, crawl_id)
    assert delivered(reply) == ["/home", "/", "/p0", "/p1", "/p2"]
    assert reply["credits_spent"] == keeper.spent == 10
    assert asked(site).count("/home") == 1


@pytest.mark.parametrize(("owner", "step", "pages"), [(jobs, "reserve", 1), (Journal, "record", 2)])
def test_a_crawl_cancelled_after_a_crash_pays_for_what_it_delivered(
    alice, site, worker, monkeypatch, owner, step, pages
):
    crashed = crash_once(monkeypatch, owner, step, turn=2)
    crawl_id = start(alice, star(site, 3))
    eventually(lambda: crashed)
    alice.delete(f"/v1/crawl/{crawl_id}")
    resume(worker, crawl_id)
    assert len(delivered(ended(alice, crawl_id))) == alice.spent == pages


def test_two_workers_that_take_the_crawl_from_each_other_charge_each_page_once(alice, site, worker):
    crawl_id = start(alice, star(site, 12))
    with closing(Runner(CrawlRun)) as rival:
        for reached, runner in ((2, rival), (5, worker), (8, rival)):
            eventually(lambda: status(alice, crawl_id)["counts"]["success"] >= reached)  # noqa: B023
            Crawl.objects.exclude(holder="").update(due_at=timezone.now())
            runner.sweep()
        resume(worker, crawl_id)
    reply = ended(alice, crawl_id)
    assert len(set(delivered(reply))) == len(reply["results"]) == alice.spent == 13
