import time
from itertools import pairwise

import pytest
from aiohttp import web

from knowledge.crawling import pace
from tests.knowledge.crawling.sites import (
    asked,
    crawl,
    delivered,
    html,
    left_out,
    put,
    redirect,
    robots,
    sitemap,
    star,
)
from tests.support.web import Site

pytestmark = pytest.mark.usefixtures("worker")


def test_a_site_is_read_breadth_first_and_only_delivered_pages_are_charged(alice, site):
    put(site, "/a", "/", "/b", "c", "/missing", delay=0.1)
    put(site, "/b", "/a", "deep", head='<base href="/in/">')
    site.page("/menu", '<frameset><frame src="/framed"></frameset>')
    for path in ("/c", "/in/deep", "/framed", "/listed"):
        put(site, path)
    site.page("/sitemap.xml", sitemap(site.url("/listed"), site.url("/a")))

    reply = crawl(alice, put(site, "/", "/a", "/b", "/menu"))

    assert delivered(reply) == ["/", "/a", "/b", "/c", "/in/deep", "/framed", "/listed"]
    assert left_out(reply) == {"/menu": "no_content", "/missing": "http_error"}
    assert (reply["status"], reply["stop_reason"]) == ("completed", "finished")
    assert reply["counts"] == {"success": 7, "failed": 2, "skipped": 0}
    assert reply["credits_spent"] == alice.spent == 7
    assert len(asked(site)) == len(set(asked(site)))
    assert "the page about /a," in reply["results"][1]["content"]
    assert "HTTP 404" in [result.get("error") for result in reply["results"]]


def test_limits_of_depth_pages_and_paths_hold(alice, site):
    for path, links in {"/docs/a": ["/docs/deep"], "/docs/b": [], "/docs/deep": [], "/blog": []}.items():
        put(site, path, *links)
    home = put(site, "/", "/docs/a", "/docs/b", "/blog")

    short = crawl(alice, home, limit=2)
    assert (delivered(short), short["stop_reason"]) == (["/", "/docs/a"], "limit")
    assert asked(site) == ["/robots.txt", "/", "/docs/a"]
    assert delivered(crawl(alice, home, max_depth=1)) == ["/", "/docs/a", "/docs/b", "/blog"]
    chosen = crawl(alice, home, include_paths=["^/docs/"], exclude_paths=["/b$"])
    assert delivered(chosen) == ["/docs/a", "/docs/deep"]


def test_the_same_content_is_delivered_and_charged_once(alice, site):
    site.page("/index.html", html("/"))
    redirect(site, "/alias", put(site, "/a"))
    reply = crawl(alice, put(site, "/", "/index.html", "/alias", "/a", "/a?utm_source=x#top"))
    assert (delivered(reply), alice.spent) == (["/", "/a"], 2)
    assert left_out(reply) == {"/index.html": "duplicate", "/a": "duplicate"}


def test_the_site_moves_with_its_start_url_and_with_no_other(alice, site):
    with Site() as other:
        redirect(site, "/", put(other, "/home", "/a", "/away", "/refresh", put(site, "/linked")), 301)
        put(other, "/a")
        redirect(other, "/away", put(site, "/elsewhere"))
        put(other, "/refresh", head=f'<meta http-equiv="refresh" content="0;url={site.url("/elsewhere")}">')
        reply = crawl(alice, site.url("/"))
    assert (delivered(reply), left_out(reply)) == (
        ["/home", "/a"],
        {"/away": "off_site", "/refresh": "off_site"},
    )
    assert asked(site) == ["/robots.txt", "/"]


def test_nothing_leads_a_crawl_to_a_forbidden_address(alice, site, canary):
    forbidden = put(canary, "/")
    robots(site, f"Sitemap: {forbidden}\nSitemap: /index.xml")
    site.page(
        "/index.xml", sitemap(forbidden, redirect(site, "/moved.xml", forbidden), "/ok.xml", entry="sitemap")
    )
    site.page("/ok.xml", sitemap(forbidden, put(site, "/listed")))

    assert delivered(crawl(alice, put(site, "/", forbidden, redirect(site, "/out", forbidden)))) == [
        "/",
        "/listed",
    ]
    refused = [crawl(alice, forbidden), crawl(alice, site.url("/out"))]
    redirect(site, "/robots.txt", forbidden)
    for reply in (*refused, crawl(alice, site.url("/"))):
        assert (reply["status"], *left_out(reply).values()) == ("failed", "forbidden_url")
    assert canary.connections == 0


def test_robots_txt_is_obeyed_on_links_and_redirects(alice, site):
    robots(site, "\ufeffUser-agent: Kaiwu\nDisallow: /私人\nAllow: /私人/open\n\nUser-agent: *\nDisallow: /")
    secret = put(site, "/私人/secret")
    home = put(site, "/", secret, put(site, "/私人/open"), redirect(site, "/door", secret))
    reply = crawl(alice, home)
    assert (delivered(reply), left_out(reply)) == (["/", "/私人/open"], {"/door": "robots"})
    assert left_out(crawl(alice, secret)) == {"/私人/secret": "robots"}
    assert "/私人/secret" not in asked(site)


@pytest.mark.parametrize(("status", "pages"), [(403, ["/"]), (500, [])])
def test_a_missing_robots_txt_allows_and_a_failing_one_forbids(alice, site, status, pages):
    robots(site, "User-agent: *\nDisallow: /", status=status)
    assert delivered(crawl(alice, put(site, "/"))) == pages
    assert ("/" in asked(site)) == bool(pages)


def test_noindex_and_nofollow_are_obeyed(alice, site):
    put(site, "/noindex", put(site, "/through"), head='<meta name="ROBOTS" content="NOINDEX, follow">')
    put(site, "/nofollow", "/never", head='<meta name="robots" content="nofollow">')
    put(site, "/header", "/never", headers={"X-Robots-Tag": "kaiwu: none"})
    put(site, "/others", headers={"X-Robots-Tag": "googlebot: noindex"})
    put(site, "/preview", head='<meta name="robots" content="max-image-preview:none">')
    home = html("/", "/noindex", "/nofollow", "/header", "/others", "/preview")
    reply = crawl(alice, site.page("/", home.replace("<nav>", '<nav><a rel="nofollow" href="/never">x</a>')))
    assert delivered(reply) == ["/", "/nofollow", "/others", "/preview", "/through"]
    assert left_out(reply) == {"/noindex": "noindex", "/header": "noindex"}


def timed(site, path, *refusals):
    """When the path was asked for. It sends each refusal in turn, and then a page."""
    times, replies = [], list(refusals)

    async def serve(request):
        times.append(time.monotonic())
        return (
            replies.pop(0) if replies else web.Response(text=html(request.path_qs), content_type="text/html")
        )

    site.route(path, serve)
    return times


@pytest.mark.parametrize(("rules", "gap"), [("", 0.05), ("User-agent: *\nCrawl-delay: 0.2", 0.2)])
def test_requests_keep_to_the_default_pace_or_the_crawl_delay(alice, site, monkeypatch, rules, gap):
    monkeypatch.setattr(pace, "INTERVAL", 0.05)
    robots(site, rules)
    times, began = timed(site, "/p"), time.monotonic()
    crawl(alice, put(site, "/", *(f"/p?{number}" for number in range(5))), sitemap=False)
    assert len(times) == 5
    assert all(moment - began >= gap * turn for turn, moment in enumerate(times, 2))


def test_retry_after_is_waited_for_and_a_very_long_one_ends_the_crawl(alice, site):
    times = timed(site, "/busy", web.Response(status=429, headers={"Retry-After": "1"}))
    site.page("/closed", "", status=503, headers={"Retry-After": "Fri, 31 Dec 2100 23:59:59 GMT"})
    reply = crawl(alice, put(site, "/", "/busy", "/closed"))
    assert [later - earlier >= 1 for earlier, later in pairwise(times)] == [True]
    assert (delivered(reply), reply["stop_reason"]) == (["/", "/busy"], "site_unavailable")


def test_a_site_that_keeps_failing_is_left_alone(alice, site):
    reply = crawl(alice, star(site, 60, status=500))
    assert (reply["status"], reply["stop_reason"], reply["counts"]["failed"]) == (
        "stopped",
        "site_unavailable",
        20,
    )


def test_a_calendar_and_a_link_loop_end_by_themselves(alice, site):
    async def calendar(request):
        year, month = int(request.query["year"]), int(request.query["month"])
        months = [divmod(year * 12 + month - 1 + step, 12) for step in (-12, -1, 1, 12)]
        links = [f"?year={y}&amp;month={m + 1}" for y, m in months]
        return web.Response(text=html(request.path_qs, *links), content_type="text/html")

    site.route("/calendar", calendar)
    for depth in range(1, 30):
        put(site, "/loop" * depth + "/", "loop/", "/")
    news = [put(site, f"/news/2024-01-{day:02}") for day in range(1, 4)]

    reply = crawl(
        alice, put(site, "/", "/calendar?year=2024&month=5", "/loop/", *news), limit=1000, max_depth=50
    )

    assert reply["stop_reason"] == "finished"
    kinds = [path.split("/")[1].partition("?")[0] for path in delivered(reply)]
    assert [kinds.count(kind) for kind in ("calendar", "loop", "news")] == [40, 3, 3]
