"""One bad run changes no document, and a real change is one call away."""

import pytest
from django.core import mail
from django.utils import timezone

from accounts.models import Scope
from billing import jobs, ledger
from billing.models import OpenHold
from knowledge.crawling import alerts
from knowledge.crawling.journal import Journal
from knowledge.crawling.models import Crawl
from tests.knowledge.calls import PATH, add, contents, statuses
from tests.knowledge.crawling.sites import (
    crawl,
    ended,
    html,
    left_out,
    paths,
    put,
    redirect,
    robots,
    run_again,
    star,
)
from tests.knowledge.crawling.test_crawls import crash_once, resume
from tests.knowledge.test_identity import SIGN_IN
from tests.support.server import eventually
from tests.support.web import Site

PAGES = [f"/p{number}" for number in range(12)]
DATABASE_ERROR = "<h1>Error establishing a database connection</h1>"
LONG_NOTICE = (
    "We are moving our servers to a new building this weekend, and every article is away until Monday. "
    "Our engineers apologise for the trouble, and thank all of our readers for their patience. Orders that were "
    "placed before Friday will be sent as usual, and the shop on the harbour road keeps its ordinary hours."
)


def each_page(body, **options):
    return lambda site, pages=PAGES: [
        site.page(path, body.replace("PATH", path), **options) for path in pages
    ]


def behind(page):
    return lambda site: [
        site.page("/gate", page),
        *(redirect(site, path, f"/gate?next={path}") for path in PAGES),
    ]


not_found, database_error = each_page("", status=404), each_page(DATABASE_ERROR)
long_notice = each_page(f"<title>PATH</title><p>{LONG_NOTICE} You asked for PATH.</p>")
TROUBLES = {
    "404": not_found,
    "robots.txt": lambda site: robots(site, "User-agent: *\nDisallow: /p"),
    "database error": database_error,
    "members only": each_page("<title>PATH</title><p>This article is available to members only.</p>"),
    "long notice": long_notice,
    "403": each_page("", status=403),
    "sign-in page": behind(SIGN_IN),
    "redirect to a notice": behind(html("a notice")),
    "all moved to the home page": lambda site: [redirect(site, path, "/", 301) for path in PAGES],
}


class Kept:
    """A site that a daily crawl keeps in knowledge."""

    def __init__(self, client, site, worker, pages):
        self.client, self.worker = client, worker
        self.id = crawl(client, star(site, pages), save_to_knowledge=True, refresh_hours=24)["id"]
        self.before, self.spent_before = contents(client), client.spent

    def refresh(self):
        return run_again(self.client, self.worker, self.id)

    def accept(self):
        reply = self.client.post(f"/v1/crawl/{self.id}/accept")
        assert reply.status_code == 200, reply.text
        return ended(self.client, self.id, run=reply.json()["run"])

    @property
    def is_intact(self):
        return contents(self.client) == self.before

    @property
    def spent(self):
        assert not OpenHold.objects.filter(account=self.client.account).exists()
        return self.client.spent - self.spent_before

    @property
    def ids(self):
        return {paths([each["url"]])[0]: each["id"] for each in self.client.get(PATH).json()["documents"]}

    @property
    def mails(self):
        self.worker.sweep()
        return [sent.body for sent in mail.outbox if sent.to == [self.client.user.email]]


@pytest.fixture
def kept(owner, site, worker):
    return Kept(owner, site, worker, 12)


@pytest.fixture
def small(owner, site, worker):
    return Kept(owner, site, worker, 2)


def test_a_bad_run_changes_nothing_is_free_and_says_why(kept, site):
    for runs, (name, trouble) in enumerate(TROUBLES.items(), 1):
        star(site, 12)
        robots(site, "")
        trouble(site)
        reply = kept.refresh()
        assert (reply["status"], reply["stop_reason"]) == ("stopped", "site_changed"), name
        assert (sum(reply["site_change"].values()), reply["site_change"]["pages"]) == (13 + 12, 13), name
        assert "Of 13 saved pages" in reply["warnings"][0]
        assert (kept.is_intact, kept.spent) == (True, runs), name  # The home page's credit.
    [told] = kept.mails
    assert f"/dashboard/knowledge/crawls/{kept.id}" in told


def test_a_sound_run_ends_the_alarm_and_bad_runs_count_as_no_miss(small, site):
    not_found(site)
    assert [small.refresh()["stop_reason"] for _run in range(2)] == ["site_changed"] * 2
    assert len(small.mails) == 1
    put(site, "/p0")
    reply = small.refresh()
    assert (reply["stop_reason"], reply["site_change"], small.is_intact) == ("finished", None, True)
    assert small.client.post(f"/v1/crawl/{small.id}/accept").status_code == 400
    not_found(site)
    assert (small.refresh()["stop_reason"], len(small.mails)) == ("site_changed", 2)


def test_a_page_is_removed_only_when_two_runs_in_a_row_miss_it(kept, site):
    site.page("/p0", "", status=410)
    redirect(site, "/p1", put(site, "/moved"), 301)
    robots(site, "User-agent: *\nDisallow: /p2")
    site.page("/p3", "", status=404)
    first = kept.refresh()
    assert (first["stop_reason"], first["counts"]["missing"], len(kept.ids)) == ("finished", 4, 14)
    assert "no longer has: 4" in first["warnings"][0]
    put(site, "/p3")
    assert kept.refresh()["counts"]["removed"] == 3
    site.page("/p3", "", status=404)
    kept.refresh()
    assert set(kept.ids) == {"/", "/moved", *PAGES[3:]}


def test_accepting_carries_out_what_the_run_saw_and_charges_it_once(kept, site):
    not_found(site, PAGES[:3])
    each_page("<p>PATH is short now.</p>")(site, PAGES[3:5])
    site.page("/p5", "", status=403)
    change = kept.refresh()["site_change"]
    assert (change["vanished"], change["unreadable"], change["shrunk"] + change["alike"]) == (3, 1, 2)
    assert kept.client.post(f"/v1/crawl/{kept.id}/accept", params={"run": 1}).json()["field"] == "run"

    for _click in range(2):
        reply = kept.accept()

    assert (reply["status"], reply["site_change"], reply["warnings"]) == ("completed", None, [])
    assert [reply["counts"][name] for name in ("removed", "updated", "held")] == [3, 2, 0]
    assert set(kept.ids) == {"/", *PAGES[3:]}
    assert contents(kept.client)[:2] == ["/p3 is short now.", "/p4 is short now."]
    assert kept.spent == reply["credits_spent"] - 26 == 7 + 4
    assert kept.refresh()["stop_reason"] == "finished"


def test_pages_accepted_as_unreadable_stay_stop_no_run_and_can_be_deleted_for_good(small, site):
    each_page("", status=403)(site)
    small.refresh()
    small.accept()
    assert (small.refresh()["stop_reason"], small.is_intact) == ("finished", True)
    small.client.delete(f"{PATH}/{small.ids['/p0']}")
    star(site, 2)
    assert left_out(small.refresh()) == {"/p0": "deleted"}
    each_page("", status=403)(site)
    assert small.refresh()["stop_reason"] == "site_changed"


def test_accepting_needs_the_crawls_organisation_and_the_right_to_write(kaiwu, small, site):
    not_found(site)
    small.refresh()
    path = f"/v1/crawl/{small.id}/accept"
    assert kaiwu.customer(scopes=Scope.values).post(path).status_code == 404
    small.client.user.keys.update(scopes=[Scope.CRAWL])
    assert small.client.post(path).json()["code"] == "insufficient_scope"


def test_accepting_spares_what_was_added_or_deleted_since_and_can_wait_for_credits(kept, site):
    each_page("<p>PATH is short now.</p>")(site)
    kept.refresh()
    site.page("/p0", html("mended by hand"))
    add(kept.client, urls=[site.url("/p0")])
    kept.client.delete(f"{PATH}/{kept.ids['/p1']}")
    ledger.set_limits(kept.client.organisation.pk, credits=int(kept.client.spent) + 4)
    assert kept.accept()["stop_reason"] == "insufficient_credits"
    ledger.set_limits(kept.client.organisation.pk, credits=100)
    assert kept.accept()["counts"]["updated"] == 10
    assert ("/p1" in kept.ids, "mended by hand" in "".join(contents(kept.client))) == (False, True)


@pytest.mark.parametrize("trouble", [database_error, long_notice])
def test_a_site_that_breaks_near_the_end_of_a_run_overwrites_nothing(kept, site, trouble):
    trouble(site, PAGES[-3:])
    reply = kept.refresh()
    assert (reply["stop_reason"], kept.is_intact, kept.spent) == ("finished", True, 10)
    assert "read but not saved" in reply["warnings"][0]
    assert kept.refresh()["counts"]["updated"] == reply["counts"]["held"]


def test_a_site_whose_every_page_is_rewritten_is_followed(kept, site):
    for path in PAGES:
        site.page(path, html(f"the new {path}"))
    reply = kept.refresh()
    assert (reply["stop_reason"], reply["counts"]["updated"], kept.spent) == ("finished", 12, 25)


def test_a_site_of_one_page_is_guarded_too(owner, site, worker):
    kept = Kept(owner, site, worker, 0)
    site.page("/", DATABASE_ERROR)
    assert (kept.refresh()["stop_reason"], kept.is_intact, kept.spent) == ("site_changed", True, 0)


def test_a_site_that_is_mostly_down_is_not_called_complete(small, site):
    each_page("", status=500)(site)
    assert (small.refresh()["stop_reason"], small.is_intact) == ("site_unavailable", True)


def test_a_run_that_is_mostly_down_overwrites_and_removes_nothing_and_counts_as_no_miss(kept, site):
    not_found(site, ["/p0"])
    kept.refresh()
    each_page("", status=500)(site, PAGES[2:7])
    database_error(site, ["/p1"])
    reply = kept.refresh()
    assert (reply["stop_reason"], kept.is_intact, kept.spent) == ("site_unavailable", True, 12 + 6)
    for path in PAGES[1:7]:
        put(site, path, "/")
    assert [kept.refresh()["counts"]["removed"] for _run in range(2)] == [0, 1]


def test_a_paywall_that_leaves_each_articles_opening_overwrites_nothing(owner, site, worker):
    def publish(words, ending=""):
        for path in PAGES:
            article = " ".join(f"{path[1:]}word{number}" for number in range(words))
            site.page(path, f"<title>{path}</title><p>{article}</p><p>{ending}</p>")

    urls = [site.url(path) for path in PAGES]
    kept = Kept(owner, site, worker, 12)
    publish(150)
    kept.refresh()
    kept.before, kept.spent_before = contents(owner), owner.spent
    publish(65, LONG_NOTICE[:200])
    assert (kept.refresh()["site_change"]["shrunk"], kept.is_intact, kept.spent) == (12, True, 1)
    assert (set(statuses(add(owner, urls=urls))), kept.is_intact) == ({"site_changed"}, True)
    publish(110, LONG_NOTICE[:200])
    assert kept.refresh()["counts"]["updated"] == 12


def test_a_start_page_that_leads_to_another_site_is_followed_only_when_accepted(small, site):
    with Site() as other:
        redirect(site, "/", put(other, "/elsewhere"))
        assert (small.refresh()["stop_reason"], small.is_intact, small.spent) == ("site_changed", True, 0)
        assert (small.accept()["stop_reason"], len(small.ids)) == ("finished", 4)


def test_a_second_crawl_is_guarded_like_a_refresh(small, site):
    database_error(site)
    reply = crawl(small.client, site.url(), save_to_knowledge=True)
    assert (reply["stop_reason"], small.is_intact, small.spent) == ("site_changed", True, 1)


def test_a_page_that_one_crawl_removed_returns_with_another(small, site):
    other = crawl(small.client, site.url(), save_to_knowledge=True, refresh_hours=24)["id"]
    site.page("/p0", "", status=404)
    assert [small.refresh()["counts"]["removed"] for _run in range(2)] == [0, 1]
    put(site, "/p0")
    assert (run_again(small.client, small.worker, other)["counts"]["added"], small.is_intact) == (1, True)


def test_redirects_to_one_notice_are_saved_once(owner, site, worker):
    star(site, 3)
    for path in PAGES[:3]:
        site.page(f"/gate?next={path}", f"<title>Notice</title><p>{LONG_NOTICE} You asked for {path}.</p>")
        redirect(site, path, f"/gate?next={path}")
    reply = crawl(owner, site.url(), save_to_knowledge=True)
    assert (reply["counts"]["added"], list(left_out(reply).values()), owner.spent) == (
        2,
        ["duplicate"] * 2,
        4,
    )


@pytest.mark.parametrize(
    ("holder", "step", "turn"),
    [
        (Journal, "record", 2),
        (Journal, "end_walk", 1),
        (Journal, "accept_change", 1),
        (jobs, "reserve", 4),
        (Journal, "release", 1),
        (Journal, "release", 2),
    ],
)
def test_a_crash_at_any_step_of_a_change_loses_nothing_and_charges_once(
    small, site, monkeypatch, holder, step, turn
):
    def finish():
        eventually(lambda: crashed or Crawl.objects.get(uid=small.id).finished_at)
        resume(small.worker, small.id)
        return ended(small.client, small.id, run=2)

    crashed = crash_once(monkeypatch, holder, step, turn=turn)
    each_page("<p>PATH is short now.</p>")(site)
    Crawl.objects.update(due_at=timezone.now())
    small.worker.sweep()
    eventually(lambda: Crawl.objects.get(uid=small.id).run == 2)
    assert (finish()["stop_reason"], small.is_intact, small.spent) == ("site_changed", True, 1)
    small.client.post(f"/v1/crawl/{small.id}/accept")
    eventually(lambda: crashed and Crawl.objects.get(uid=small.id).status != "queued")
    reply = finish()
    assert (reply["counts"]["updated"], small.spent, reply["credits_spent"], len(small.mails) <= 1) == (
        2,
        5,
        11,
        True,
    )


def test_the_mail_waits_for_a_mail_server_that_is_down(small, site, monkeypatch):
    def refuse(*_arguments):
        raise ConnectionRefusedError

    not_found(site)
    with monkeypatch.context() as down:
        down.setattr("billing.alerts.send_mail", refuse)
        down.setattr(alerts, "RETRY_AFTER", alerts.RETRY_AFTER * 0)
        small.refresh()
        assert small.mails == []
    assert (len(small.mails), len(small.mails)) == (1, 1)


def test_a_deleted_page_stays_gone_from_knowledge_and_from_the_crawls_results(small, site):
    client, mark = small.client, html("/p0").partition("mark ")[2][:64]

    def search():
        asked = {"query": mark, "sources": ["knowledge"], "search_depth": "fast"}
        return client.post("/v1/search", json=asked, headers={"Idempotency-Key": "k"}).json()["results"]

    assert mark in client.get(f"/v1/crawl/{small.id}").text
    assert search()
    client.delete(f"{PATH}/{small.ids['/p0']}")
    assert (mark in client.get(f"/v1/crawl/{small.id}").text, search()) == (False, [])

    spent = small.spent
    put(site, "/p0", put(site, "/linked"))
    reply = small.refresh()
    assert (left_out(reply), mark in str(reply), small.spent - spent) == ({"/p0": "deleted"}, False, 4)
    redirect(site, "/p0", site.page("/moved", html("/p0")), 301)
    assert [small.refresh()["stop_reason"] for _run in range(2)] == ["finished"] * 2
    assert set(small.ids) == {"/", "/p1", "/linked"}

    assert statuses(add(client, urls=[site.url("/moved")])) == ["added"]
    assert small.refresh()["counts"]["unchanged"] == 4
