"""Each adapter against a mock of its service's documented format."""

from datetime import UTC, datetime, timedelta

import pytest
from aiohttp import web

from search.locales import Locale
from search.sources.web.engines.base import EngineFailure, EngineQuery
from search.sources.web.engines.brave import Brave
from tests.support.engines import MockEngine, hit

TEA = [hit("https://example.com/tea", "tea")]


def results(reply):
    return [(result["url"], result["title"], result["snippet"]) for result in reply.json()["results"]]


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        ("!!g tea", "！！g tea"),
        (":fr tea", "：fr tea"),
        ("tea <3", "tea ＜3"),
        ("tea\u3000!baidu", "tea ！baidu"),
        ("avg 1 2", '"avg" 1 2'),
        ("random int", '"random" int'),
        ("C++ & a<b #1 tea!", "C++ & a<b #1 tea!"),
    ],
)
def test_searxng_runs_no_command(alice, engine, query, sent):
    engine.results = TEA
    assert alice.search(query, search_depth="fast").is_success
    assert engine.queries == [sent]


def test_results_that_only_censored_engines_returned_are_left_out(alice, engine):
    engine.results = [
        hit("https://example.com/1", "tea one", engines=["baidu", "360search"]),
        hit("https://example.com/2", "tea two", engines=["sogou wechat", "google"]),
    ]
    found = alice.search("tea", search_depth="fast").json()["results"]
    assert [(result["url"], result["engine"]) for result in found] == [("https://example.com/2", "google")]


def test_the_operator_can_allow_censored_engines(alice, engine, settings):
    settings.KAIWU_ALLOW_CENSORED_ENGINES = True
    engine.results = [hit("https://example.com/1", "tea", engines=["baidu"])]
    assert len(results(alice.search("tea", search_depth="fast"))) == 1


def test_odd_rows_are_cleaned_or_skipped(alice, engine):
    engine.results = [
        hit("javascript:alert(1)", "tea"),
        {"title": "tea"},
        "tea",
        {
            "url": "https://例子.台灣/茶 葉",
            "title": "tea\ud83d\u202e\0",
            "content": None,
            "publishedDate": "yesterday",
        },
    ]
    reply = alice.search("tea", search_depth="fast")
    assert results(reply) == [("https://xn--fsqu00a.xn--kpry57d/%E8%8C%B6%20%E8%91%89", "tea", "")]


@pytest.mark.parametrize("body", ["<html>", "[]", "{}", '{"results": 7}'])
def test_a_reply_in_another_format_is_an_outage(alice, engine, body):
    engine.page("/search", body)
    assert alice.search("tea").json()["unresponsive_engines"] == [["searxng", "unreadable reply"]]


def test_a_searxng_that_refuses_json_is_explained(alice, engine):
    engine.status = 403
    assert "search.formats" in alice.search("tea").json()["unresponsive_engines"][0][1]


def test_a_password_in_searxngs_address_is_sent_and_never_shown(alice, engine, settings):
    settings.KAIWU_SEARXNG_URLS = [engine.url().replace("//", "//user:s%40cret@")]
    engine.status = 500
    assert "cret" not in alice.search("tea").text
    assert engine.requests[0].headers["Authorization"] == "Basic dXNlcjpzQGNyZXQ="


@pytest.fixture
def brave(settings):
    with MockEngine() as engine:
        settings.KAIWU_ENGINES, settings.KAIWU_BRAVE_API_KEY = ["brave"], "token"
        settings.KAIWU_BRAVE_URL = engine.url("/brave")
        yield engine


def test_brave_gets_each_script_in_its_own_market(alice, brave):
    brave.results = [hit("https://example.com/", "茶葉 &amp; 茶具", "茶葉的種類")]
    assert results(alice.search("茶葉", time_range="month")) == [
        ("https://example.com/", "茶葉 & 茶具", "茶葉的種類")
    ]
    asked = {
        tuple(r.query[name] for name in ("q", "country", "search_lang", "freshness")) for r in brave.requests
    }
    assert asked == {("茶葉", "TW", "zh-hant", "pm"), ("茶叶", "CN", "zh-hans", "pm")}


def test_brave_news_nothing_found_and_a_query_past_its_limits(alice, brave):
    assert alice.search("word " * 300).json()["results"] == []
    brave.results = [hit("https://example.com/", "tea", published="2024-05-20T08:00:00")]
    assert alice.search("tea", category="news").json()["results"][0]["published"] == "2024-05-20T08:00:00"
    assert brave.requests[-1].path == "/brave/news/search"


def test_a_search_past_an_engines_pace_is_a_free_429(alice, brave, settings):
    settings.KAIWU_BRAVE_RATE = 0.01
    alice.search("tea", search_depth="fast")
    reply = alice.search("coffee")
    assert (reply.status_code, reply.json()["code"], "Retry-After" in reply.headers) == (
        429,
        "overloaded",
        True,
    )
    assert (brave.queries, alice.spent) == (["tea"], 0.5)


def test_brave_does_not_correct_an_exact_phrase(alice, brave):
    alice.search("chá vrede", exact_match=True, lang="pt-PT")
    assert {(r.query["spellcheck"], r.query["search_lang"]) for r in brave.requests} == {("false", "pt-pt")}


@pytest.mark.parametrize(
    ("status", "code", "limit", "left", "reason", "rest"),
    [
        (422, "SUBSCRIPTION_TOKEN_INVALID", "", "", "KAIWU_BRAVE_API_KEY", 30),
        (422, "VALIDATION", "", "", "HTTP 422", 0),
        (429, "RATE_LIMITED", "1, 2000", "0, 1500", "too many requests", 1),
        (429, "RATE_LIMITED", "50, 0", "0, 0", "too many requests", 1),
        (429, "QUOTA_LIMITED", "1, 2000", "1, 0", "quota is spent", 900_000),
        (429, "RATE_LIMITED", "", "", "too many requests", 30),
    ],
)
async def test_braves_refusals_are_told_apart(site, resources, status, code, limit, left, reason, rest):
    async def refuse(_request):
        headers = {
            "X-RateLimit-Limit": limit,
            "X-RateLimit-Remaining": left,
            "X-RateLimit-Reset": "1, 900000",
        }
        return web.json_response({"error": {"code": code}}, status=status, headers=headers)

    address = site.route("/web/search", refuse).removesuffix("/web/search")
    with pytest.raises(EngineFailure) as refusal:
        await Brave(address, "token", 1).ask(EngineQuery("tea", Locale("en"), "general"))
    assert reason in refusal.value.reason
    assert refusal.value.blocked_for == rest


def test_brave_is_told_the_country_for_each_script(alice, brave):
    alice.search("茶葉", country="US", category="general")
    assert {(r.query["country"], r.query["search_lang"]) for r in brave.requests} == {
        ("US", "zh-hant"),
        ("US", "zh-hans"),
    }


def test_brave_is_given_the_overlap_of_dates_and_range_and_its_undated_results_are_inside_it(alice, brave):
    brave.results, today = TEA, datetime.now(UTC).date()
    assert len(results(alice.search("tea", start_date="2020-01-01", time_range="week", undated="drop"))) == 1
    assert brave.requests[0].query["freshness"] == f"{today - timedelta(7)}to{today}"
    assert results(alice.search("tea", end_date="2020-01-01", time_range="week", undated="drop")) == []
