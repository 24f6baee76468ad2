import pytest
from django.utils import timezone

from billing import ledger
from billing.models import Account
from knowledge.crawling.models import Crawl
from tests.knowledge.crawling.sites import crawl, ended, html, paths, put, redirect, robots, run_again, star

pytestmark = pytest.mark.usefixtures("worker")


def documents(client):
    return sorted(paths(document["url"] for document in client.get("/v1/knowledge").json()["documents"]))


@pytest.fixture
def refresh(keeper, site, worker):
    """Saves a site of six pages on a schedule, and returns a way to bring its next run forward."""
    first = crawl(keeper, star(site, 5), save_to_knowledge=True, refresh_hours=24)
    assert (first["counts"]["added"], keeper.spent) == (6, 12)

    return lambda: run_again(keeper, worker, first["id"])


def test_a_refresh_saves_new_edited_and_rewritten_pages(keeper, site, refresh):
    put(site, "/", "/p0", put(site, "/new"))
    site.page("/p0", html("rewritten"))
    site.page("/p1", html("/p1").replace("</p>", " It has a postscript.</p>"))

    reply = refresh()

    assert documents(keeper) == ["/", "/new", "/p0", "/p1", "/p2", "/p3", "/p4"]
    assert [reply["counts"][name] for name in ("added", "updated", "unchanged", "held")] == [1, 2, 4, 0]
    assert (reply["stop_reason"], reply["warnings"]) == ("finished", [])
    assert reply["credits_spent"] == keeper.spent == 12 + 7 + 3
    found = keeper.search("rewritten", sources=["knowledge"], search_depth="fast").json()["results"]
    assert paths(result["url"] for result in found) == ["/p0"]


def test_a_page_that_fails_for_a_passing_reason_is_kept(keeper, site, refresh):
    for passing in (
        lambda: (site.page("/p0", "", status=500), site.page("/p1", "", status=403)),
        lambda: redirect(site, "/p2", put(site, "/login", head='<meta name="robots" content="noindex">')),
        lambda: (redirect(site, "/p3", "/missing-notice"), site.page("/p4", html("/"))),
    ):
        star(site, 5)
        passing()
        assert [refresh()["stop_reason"] for _run in range(2)] == ["finished"] * 2
        assert len(documents(keeper)) == 6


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
