import hashlib
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.engines import hit
from tests.support.web import article

FILLER = "這一段談的是別的主題，與問題沒有關係。" * 20


def urls(reply):
    return [result["url"] for result in reply.json()["results"]]


def sent(engine, *names):
    return {tuple(request.query.get(name) for name in names) for request in engine.requests}


def ago(**span):
    return datetime.now(UTC) - timedelta(**span)


@pytest.mark.parametrize("query", ["颱風 假", "台风 假"])
def test_both_scripts_go_out_each_in_its_own_language(alice, engine, query):
    engine.results = lambda asked: [hit(f"https://example.com/{asked['language']}", asked["q"])]
    reply = alice.search(query)
    assert sent(engine, "q", "language") == {("颱風 假", "zh-TW"), ("台风 假", "zh-CN")}
    assert sorted(urls(reply)) == ["https://example.com/zh-CN", "https://example.com/zh-TW"]
    assert reply.json()["planned"]["queries"][0] == query


@pytest.mark.parametrize(
    ("query", "lang", "expected"),
    [
        ("天文", None, {("天文", "zh-TW")}),
        ("天文", "zh_cn", {("天文", "zh-CN")}),
        ("天氣", "zh-HK", {("天氣", "zh-HK"), ("天气", "zh-CN")}),
        ("天氣", "en", {("天氣", "zh-TW"), ("天气", "zh-CN")}),
        ("tea", None, {("tea", "en")}),
        ("tea", "Taiwan", {("tea", "zh-TW")}),
        ("東京の天気はどう", None, {("東京の天気はどう", "ja")}),
    ],
)
def test_the_language_follows_the_query_and_the_callers_wish(alice, engine, query, lang, expected):
    alice.search(query, lang=lang)
    assert sent(engine, "q", "language") == expected


def test_a_page_in_the_other_script_ranks_by_its_words(alice, engine):
    engine.results = [
        hit("https://example.com/cats", "貓咪 飼養", "如何照顧貓咪，以及工程的進度"),
        hit("https://example.cn/jobs", "软件工程师薪水", "软件工程师的平均薪水"),
    ]
    best = alice.search("軟件工程師 薪水", search_depth="fast").json()["results"][0]
    assert best["url"] == "https://example.cn/jobs"
    assert best["id"] == hashlib.sha256(b"https://example.cn/jobs").hexdigest()[:16]
    assert 0 < best["score"] < 1


def test_one_page_is_one_result_and_agreement_lifts_it(alice, engines):
    first, second = engines(2)
    first.results = [hit("https://a.tw/?id=1", "tea one"), hit("http://m.b.tw/x?utm_source=feed", "tea two")]
    second.results = [
        hit("https://a.tw/?id=2", "tea six"),
        hit("https://b.tw/x", "tea two", published="2024-05-20"),
    ]
    results = alice.search("tea", search_depth="fast").json()["results"]
    assert [result["url"] for result in results] == [
        "https://b.tw/x",
        "https://a.tw/?id=1",
        "https://a.tw/?id=2",
    ]
    assert results[0]["published"] == "2024-05-20"


@pytest.mark.parametrize(("asked", "given"), [(None, 5), (0, 5), (3, 3), (3.0, 3), (10**30, 20)])
def test_max_results(alice, engine, asked, given):
    engine.results = [hit(f"https://example.com/{n}", f"tea number {n}") for n in range(30)]
    assert len(urls(alice.search("tea", max_results=asked, search_depth="fast"))) == given


def test_a_time_range_removes_old_results_and_keeps_undated_ones_that_the_engine_gave_for_it(alice, engine):
    engine.results = [
        hit("https://example.com/undated", "tea tea"),
        hit("https://example.com/2019", "tea", published="2019-01-01T00:00:00"),
        hit("https://example.com/recent", "about tea", published=ago(days=2)),
    ]
    reply = alice.search("tea", time_range="week", category="general", search_depth="fast")
    assert urls(reply) == ["https://example.com/undated", "https://example.com/recent"]
    assert "notices" not in reply.json()
    assert reply.json()["planned"] == {
        "queries": ["tea"],
        "category": "general",
        "time_range": "week",
        "source": "user",
    }
    assert sent(engine, "time_range", "categories") == {("week", "general")}


def test_news_is_asked_again_without_the_range_and_filtered_here(alice, engine):
    hits = [
        hit("https://a.tw/new", "tea", published=ago(hours=5)),
        hit("https://a.tw/old", "tea", published=ago(days=9)),
    ]
    engine.results = lambda asked: [] if "time_range" in asked else hits
    assert urls(alice.search("tea", category="news", time_range="day")) == ["https://a.tw/new"]
    assert sent(engine, "time_range", "categories") == {("day", "news"), (None, "news")}


def test_no_results_is_a_warning_at_the_base_price_with_no_answer(alice, engine, local_models):
    reply = alice.search("tea", include_answer=True).json()
    assert (reply["results"], reply["usage"]["credits"], reply["answer"]) == ([], 1, None)
    assert "found nothing" in reply["warning"]


def test_a_long_query_is_shortened_for_the_engines_with_a_notice(alice, engine):
    reply = alice.search("茶" * 2000, category="general").json()
    assert engine.queries == ["茶" * 400]
    assert "shortened" in reply["notices"][0]


def test_basic_fetches_no_page_and_answers_from_snippets(alice, engine, site, local_models):
    engine.results = [
        hit(site.url("/a"), "玉山", "玉山位於台灣中部。玉山主峰的高度是3952公尺[7]。"),
        hit(site.url("/b"), "登山", "登山前請先申請入園證。"),
    ]
    reply = alice.search("玉山主峰高度", include_answer=True).json()
    assert reply["answer"].startswith("玉山主峰的高度是3952公尺。 [1]")
    assert (reply["answer_citations"], reply["ai_generated"]) == ([site.url("/a")], False)
    assert (reply["usage"]["credits"], site.connections) == (2, 0)


def test_the_fast_depths_give_no_answer_and_do_not_charge_for_one(alice, engine):
    engine.results = [hit("https://example.com/", "tea", "Tea grows in the hills of Nantou.")]
    reply = alice.search("tea", include_answer=True, search_depth="fast").json()
    assert ("answer" in reply, reply["usage"]["credits"]) == (False, 0.5)
    assert "include_answer" in reply["warnings"][0]


def test_advanced_returns_passages_word_for_word_and_keeps_a_page_that_it_could_not_read(alice, engine, site):
    page = article("玉山", FILLER, "玉山主峰的高度是3952公尺。", FILLER.replace("別", "其他"))
    engine.results = [
        hit(
            site.page("/big5", page.encode("big5"), content_type="text/html; charset=big5"),
            "玉山主峰",
            "玉山的高度",
        ),
        hit(site.page("/closed", "no", status=403), "玉山", "玉山的介紹"),
    ]
    reply = alice.search("玉山主峰的高度是多少米", search_depth="advanced").json()
    read, unread = reply["results"]
    assert read["fetched"] is True
    assert "玉山主峰的高度是3952公尺。" in read["content"]
    assert (unread["fetched"], unread["fetch_error"], unread["content"]) == (False, "HTTP 403", "玉山的介紹")
    assert reply["usage"]["credits"] == 2


def test_advanced_costs_as_basic_when_no_page_could_be_read_and_a_hit_cannot_reach_a_forbidden_address(
    alice, engine, canary, local_models
):
    engine.results = [hit(canary.page("/", article("tea", FILLER)), "tea")]
    reply = alice.search("tea", search_depth="advanced").json()
    assert (reply["results"][0]["fetched"], reply["usage"]["credits"], canary.connections) == (False, 1, 0)


def test_a_page_that_shows_an_old_date_is_replaced_by_the_next(alice, engine, site):
    old = article("tea", FILLER).replace(
        "<head>", '<head><meta property="article:published_time" content="2019-03-04">'
    )
    engine.results = [
        hit(site.page("/old", old), "tea tea"),
        hit(site.page("/next", article("tea", FILLER)), "on tea"),
    ]
    assert urls(alice.search("tea", search_depth="advanced", time_range="month", max_results=1)) == [
        site.url("/next")
    ]
