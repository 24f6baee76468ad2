"""What Kaiwu learns from SearXNG's /config, and how long it lets SearXNG wait."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.support.engines import MockEngine, hit, source
from tests.support.searx import Searx, needs_searx

WEB = [source("brave"), source("duckduckgo"), source("google", enabled=False)]
NEWS = [source("bing news", "news"), source("google news", "news", time_range_support=False)]
# None of these shows, by its silence, that the web has nothing.
OTHERS = [
    source("wikipedia", "general", time_range_support=False),
    source("wikinews", "news", "wikimedia", time_range_support=False),
    source("currency", "currency", "general", time_range_support=False),
    source("openlibrary", "general", "books"),
    source("baidu"),
]


def fast(customer, query="tea", **fields):
    return customer.search(query, search_depth="fast", **fields)


def urls(reply):
    return [result["url"] for result in reply.json()["results"]]


def ago(days):
    return datetime.now(UTC) - timedelta(days)


@pytest.mark.parametrize(
    ("category", "failed", "status"),
    [
        (None, ["brave"], 200),
        (None, ["brave", "duckduckgo"], 502),
        ("news", ["bing news"], 200),
        ("news", ["bing news", "google news"], 502),
    ],
)
def test_an_empty_result_is_an_outage_only_if_no_real_engine_was_left(
    alice, engine, category, failed, status
):
    engine.sources = [*WEB, *NEWS, *OTHERS]
    engine.unresponsive = [[name, "Suspended: CAPTCHA"] for name in failed]
    reply = fast(alice, category=category)
    assert (reply.status_code, reply.json()["unresponsive_engines"]) == (status, engine.unresponsive)
    assert ("found nothing" in reply.json().get("warning", ""), alice.spent > 0) == (status == 200,) * 2


def test_results_from_a_censored_engine_alone_do_not_hide_an_outage(alice, engine):
    engine.sources, engine.results = (
        [source("brave"), *OTHERS],
        [hit("https://a.cn/", "tea", engines=["baidu"])],
    )
    assert "Only censored engines" in fast(alice, category="general").json()["warning"]
    engine.unresponsive = [["brave", "CAPTCHA"]]
    assert fast(alice, "tea 2", category="general").status_code == 502


def test_a_category_with_no_engine_is_an_outage_that_says_so(alice, engine):
    engine.sources = [*WEB, *OTHERS]
    reply = fast(alice, category="news")
    assert reply.json()["unresponsive_engines"] == [["searxng", "it has no news engine enabled"]]
    assert (reply.status_code, fast(alice).status_code) == (502, 200)


@pytest.mark.parametrize("config", ["<html>", '{"engines": [{"name": 7}]}', '{"engines": []}'])
def test_without_a_readable_config_searches_work_and_a_doubtful_empty_result_is_an_outage(
    alice, engine, config
):
    engine.page("/config", config)
    assert fast(alice, "coffee").status_code == 200
    engine.unresponsive = [["brave", "CAPTCHA"]]
    assert fast(alice).status_code == 502
    engine.results = [hit("https://a.tw/", "tea")]
    assert urls(fast(alice, time_range="week", safe_search=1)) == ["https://a.tw/"]


def test_the_config_is_read_once_and_only_when_needed(alice, engine):
    engine.sources, engine.results = WEB, [hit("https://a.tw/", "tea")]
    fast(alice)
    assert engine.config_reads == 0
    for window in ("day", "week", "month"):
        fast(alice, time_range=window)
    assert engine.config_reads == 1


def test_engines_with_no_time_range_are_asked_too_and_filtered_here(alice, engine):
    engine.sources = [*WEB, *NEWS, *OTHERS]
    untimed = [
        hit("https://a.tw/new", "tea new", published=ago(2)),
        hit("https://a.tw/old", "tea old", published=ago(9)),
        hit("https://a.tw/undated", "tea undated"),
    ]
    engine.results = lambda asked: [hit("https://a.tw/timed", "tea")] if "time_range" in asked else untimed
    reply = fast(alice, category="news", time_range="week", undated="drop")
    assert sorted(urls(reply)) == ["https://a.tw/new", "https://a.tw/timed"]
    sent = {tuple(map(each.query.get, ("categories", "engines", "time_range"))) for each in engine.requests}
    assert sent == {("news", None, "week"), (None, "google news", None)}


def test_safe_search_leaves_out_engines_without_it_or_says_that_it_could_not(alice, engine):
    engine.sources = [source("brave"), source("lax", safesearch=False)]
    lax = hit("https://a.tw/lax", "tea one", engines=["lax"])
    engine.results = [lax, hit("https://a.tw/both", "tea two", engines=["lax", "brave"])]
    reply = fast(alice, safe_search=1)
    assert (urls(reply), "notices" in reply.json()) == (["https://a.tw/both"], False)
    engine.results = [lax]
    assert "Safe search could not be confirmed for the results from lax" in fast(alice, safe_search=2).text


def test_a_deeper_search_lets_searxng_wait_longer(alice, engine):
    for depth in ("ultra-fast", "fast", "basic", "advanced"):
        alice.search(depth, search_depth=depth, category="general")
    assert [float(each.query["timeout_limit"]) for each in engine.requests] == [1.5, 2, 5, 7]


@pytest.mark.parametrize(
    ("statuses", "status", "requests"), [([500, 200], 200, 2), ([500, 500], 502, 2), ([503, 200], 502, 1)]
)
def test_a_late_500_is_asked_again_once(alice, engine, statuses, status, requests):
    async def answer(request):
        engine.status = statuses[len(engine.requests) - 1]
        return await engine._searxng(request)

    engine.results, engine.delay = [hit("https://a.tw/", "tea")], 1.05
    engine.route("/search", answer)
    assert (fast(alice, category="general").status_code, len(engine.requests)) == (status, requests)


@pytest.fixture(scope="module")
def real_searx():
    with (
        MockEngine() as timed,
        MockEngine() as untimed,
        Searx([timed.url(), untimed.url()], ban_seconds=0, engine2={"time_range_support": False}) as searx,
    ):
        yield searx, timed, untimed


@pytest.fixture
def behind_searx(real_searx, settings):
    """The two engines behind Debian's searx. The second has no time range."""
    searx, *engines = real_searx
    settings.KAIWU_ENGINES, settings.KAIWU_SEARXNG_URLS = ["searxng"], [searx.url]
    for number, engine in enumerate(engines, 1):
        engine.results, engine.delay = [hit(f"https://a.tw/{number}", f"tea {number}")], 0
        engine.route("/search", engine._searxng)
    return engines


@pytest.mark.end_to_end
@needs_searx
def test_real_searx_asks_an_engine_with_no_time_range(alice, behind_searx):
    reply = fast(alice, category="news", time_range="week")
    assert urls(reply) == ["https://a.tw/1", "https://a.tw/2"]
    assert "1 results have no date" in reply.json()["notices"][0]


@pytest.mark.end_to_end
@needs_searx
def test_real_searx_tells_an_empty_result_from_an_outage(alice, behind_searx):
    first, second = behind_searx
    first.results = []
    second.page("/search", "not JSON")
    reply = fast(alice).json()
    assert ("found nothing" in reply["warning"], reply["unresponsive_engines"][0][0]) == (True, "engine2")
    first.page("/search", "not JSON")
    assert fast(alice, "coffee").status_code == 502


@pytest.mark.end_to_end
@needs_searx
def test_real_searx_cuts_a_slow_engine_short_for_a_quick_search_only(alice, behind_searx):
    behind_searx[1].delay = 1.9
    reply = alice.search("tea", search_depth="ultra-fast")
    assert (urls(reply), list(dict(reply.json()["unresponsive_engines"]))) == (
        ["https://a.tw/1"],
        ["engine2"],
    )
    assert sorted(urls(alice.search("tea"))) == ["https://a.tw/1", "https://a.tw/2"]


@pytest.mark.end_to_end
@needs_searx
def test_real_searx_is_asked_again_if_the_limit_cut_off_every_engine(alice, behind_searx):
    for engine in behind_searx:
        engine.delay = 1.9
    assert len(urls(alice.search("tea", search_depth="ultra-fast"))) == 2
    assert len(urls(alice.search("tea 2", search_depth="ultra-fast"))) == 2
    assert behind_searx[0].queries[-3:] == ["tea", "tea", "tea 2"]
