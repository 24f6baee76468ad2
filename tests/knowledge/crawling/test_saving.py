import pytest
from django.utils import timezone

from billing import ledger
from billing.models import Account
from knowledge.crawling.models import Crawl
from tests.knowledge.crawling.sites import crawl, ended, html, paths, put, redirect, robots, star, status

pytestmark = pytest.mark.usefixtures("worker")


def documents(client):
    return sorted(paths(document["url"] for document in client.get("/v1/knowledge").json()["documents"]))


@pytest.fixture
def refresh(keeper, site, worker):
    """Saves a site of six pages on a schedule, and returns a way to bring its next run forward."""
    first = crawl(keeper, star(site, 5), save_to_knowledge=True, refresh_hours=24)
    assert (first["counts"]["added"], keeper.spent) == (6, 12)

    def again():
        run = status(keeper, first["id"])["run"]
        Crawl.objects.filter(due_at__isnull=False).update(due_at=timezone.now())
        worker.sweep()
        return ended(keeper, first["id"], run=run + 1)

    return again


def test_a_refresh_updates_changed_pages_and_drops_vanished_ones(keeper, site, refresh):
    put(site, "/", "/p0", put(site, "/new"))
    site.page("/p0", html("rewritten"))
    site.page("/p1", "", status=410)
    redirect(site, "/p2", put(site, "/moved"), 301)
    robots(site, "User-agent: *\nDisallow: /p3")

    reply = refresh()

    assert documents(keeper) == ["/", "/moved", "/new", "/p0", "/p4"]
    assert [reply["counts"][name] for name in ("added", "updated", "unchanged", "removed")] == [2, 1, 2, 3]
    assert reply["credits_spent"] == keeper.spent == 12 + 5 + 3
    found = keeper.search("rewritten", sources=["knowledge"], search_depth="fast").json()["results"]
    assert paths(result["url"] for result in found) == ["/p0"]


def test_a_page_that_fails_for_a_passing_reason_is_kept(keeper, site, refresh):
    site.page("/p0", "", status=500)
    site.page("/p1", "", status=403)
    redirect(site, "/p2", put(site, "/login", head='<meta name="robots" content="noindex">'))
    redirect(site, "/p3", "/missing-notice")
    site.page("/p4", html("/"))
    assert (refresh()["stop_reason"], len(documents(keeper))) == ("finished", 6)


@pytest.mark.parametrize(
    "trouble", ["home is missing", "robots.txt fails", "all is noindex", "credits run out"]
)
def test_nothing_is_dropped_by_a_run_that_went_badly(keeper, site, refresh, trouble):
    site.page("/p0", "", status=404)
    if trouble == "home is missing":
        site.page("/", "", status=404)
    elif trouble == "robots.txt fails":
        robots(site, "", status=503)
    elif trouble == "all is noindex":
        for path in documents(keeper):
            put(site, path, headers={"X-Robots-Tag": "noindex"})
    else:
        ledger.set_limits(keeper.organisation.pk, credits=15)

    assert refresh()["next_run_at"]
    assert len(documents(keeper)) == 6

    star(site, 5)
    robots(site, "")
    ledger.set_limits(keeper.organisation.pk, credits=100)
    assert (refresh()["counts"]["unchanged"], len(documents(keeper))) == (6, 6)


def test_refreshes_reach_no_deeper_than_the_first_run(keeper, site, worker):
    for number in range(5):
        put(site, f"/p{number}", f"/p{number + 1}")
    crawl_id = crawl(keeper, site.url("/p0"), max_depth=2, save_to_knowledge=True, refresh_hours=1)["id"]
    Crawl.objects.update(due_at=timezone.now())
    worker.sweep()
    ended(keeper, crawl_id, run=2)
    assert documents(keeper) == ["/p0", "/p1", "/p2"]


def test_cancelling_ends_the_schedule_and_keeps_the_documents(keeper, refresh):
    [scheduled] = keeper.get("/v1/crawl").json()["crawls"]
    cancelled = keeper.delete(f"/v1/crawl/{scheduled['id']}").json()
    assert scheduled["next_run_at"]
    assert (cancelled["status"], cancelled["next_run_at"], Crawl.objects.get().due_at) == (
        "completed",
        None,
        None,
    )
    assert len(documents(keeper)) == 6


def test_a_crawl_stops_uncharged_when_storage_is_full(keeper, site):
    Account.objects.filter(pk=keeper.account.pk).update(storage_megabytes=0)
    reply = crawl(keeper, star(site, 2), save_to_knowledge=True)
    assert (reply["stop_reason"], reply["results"], keeper.spent) == ("storage_full", [], 0)


def test_a_refresh_needs_somewhere_to_save(keeper, site):
    assert (
        keeper.post("/v1/crawl", json={"url": site.url(), "refresh_hours": 1}).json()["field"]
        == "refresh_hours"
    )
