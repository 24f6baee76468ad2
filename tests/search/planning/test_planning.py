import json
import threading
from datetime import UTC, datetime, timedelta

import pytest

from core.models import GlossaryEntry
from search.planning.intent import Intent, infer, with_common_era
from tests.support.engines import hit
from tests.support.models import STALL
from tests.support.server import eventually


def ago(days):
    return datetime.now(UTC) - timedelta(days)


def urls(reply):
    return [result["url"] for result in reply.json()["results"]]


@pytest.mark.parametrize(
    ("query", "intent"),
    [
        ("今天 台北 天氣", Intent(False, "day")),
        ("本週 股市", Intent(True, "week")),
        ("最新 颱風 消息", Intent(True, "month")),
        ("最新 勞基法", Intent(False, "month")),
        ("latest fed news", Intent(True, "month")),
        ("2024年 大選", Intent(year=2024)),
        ("民國113年 行事曆", Intent(year=2024)),
        ("113年 所得稅申報", Intent(year=2024)),
        ("2019年 最新 法規", Intent(year=2019)),
        *(
            (query, Intent())
            for query in ["日本週末旅遊", "消息队列", "即時通訊軟體", "120年的歷史", "RTX 2080ti", "線上周刊"]
        ),
    ],
)
def test_rules_infer_the_category_and_the_window(query, intent):
    assert infer(query) == intent


def test_only_years_of_the_republic_are_converted():
    assert with_common_era("民國89年 113學年度 西元105年 110年前") == "2000年 2024學年度 西元105年 110年前"


@pytest.mark.parametrize(
    ("query", "page", "variant"),
    [
        ("軟體 工程師", "软件工程师的工作内容", "软件 工程师"),
        ("软件 工程师", "軟體工程師的工作內容", "軟體 工程師"),
    ],
)
@pytest.mark.parametrize("depth", ["fast", "basic"])
def test_the_other_regions_wording_is_sent_and_ranked_first(
    alice, engine, local_models, query, page, variant, depth
):
    others = [
        hit("https://a.tw/1", "橋梁工程", "土木工程的施工方法"),
        hit("https://a.tw/2", "硬體維修", "電腦硬體的保養"),
    ]
    engine.results = lambda asked: (
        [*others, hit("https://example.com/best", page, page)] if asked["q"] == variant else others
    )
    assert urls(alice.search(query, search_depth=depth))[0] == "https://example.com/best"
    assert set(engine.queries) == {query, variant}


@pytest.mark.parametrize(
    ("query", "variants"),
    [
        ("法律程序", ["法律程序"]),
        ("核心價值", ["核心價值", "核心价值"]),
        ("电话何时被发明", ["电话何时被发明", "電話何時被發明"]),
        ("参与制造", ["参与制造", "參與製造"]),
        ("台積電 股利", ["台積電 股利", "台积电 股利", "台灣積體電路製造 股利"]),
        ("民國113年 報稅", ["民國113年 報稅", "2024年 报税"]),
    ],
)
def test_variants_keep_the_meaning(alice, engine, query, variants):
    assert alice.search(query).json()["planned"]["queries"] == variants


def test_the_operators_glossary_entries_count_at_once(alice, engine):
    entry = GlossaryEntry.objects.create(taiwan="飛天茶壺", mainland="云端水壶")
    try:
        assert "云端水壶" in alice.search("飛天茶壺").json()["planned"]["queries"]
    finally:
        entry.delete()


def test_an_inferred_window_adds_a_request_and_lifts_what_is_fresh(alice, engine):
    engine.results = [
        hit("https://a.tw/old", "颱風最新消息", "颱風最新消息與路徑", published=ago(365)),
        hit("https://a.tw/new", "颱風消息", "颱風今晨登陸", published=ago(1)),
    ]
    reply = alice.search("最新 颱風 消息")
    assert urls(reply) == ["https://a.tw/new", "https://a.tw/old"]
    assert sent(engine) == {("general", None), ("news", "month")}
    assert (
        reply.json()["planned"].items()
        >= {"category": "news", "time_range": "month", "source": "inferred"}.items()
    )


@pytest.mark.parametrize(
    ("query", "published"), [("113年 所得稅申報", "2025-04-01"), ("最新 勞基法", "2018-01-31")]
)
def test_an_inferred_date_removes_nothing_and_planned_shows_what_ran(alice, engine, query, published):
    engine.results = lambda asked: (
        [] if "time_range" in asked else [hit("https://a.tw/", "所得稅申報 勞基法", published=published)]
    )
    reply = alice.search(query)
    assert (urls(reply), reply.json()["planned"]["time_range"]) == (["https://a.tw/"], "all")


def test_the_callers_choice_overrides_inference(alice, engine):
    alice.search("today's news", category="general", time_range="all")
    assert [(r.query["categories"], r.query.get("time_range")) for r in engine.requests] == [
        ("general", None)
    ]


def test_auto_parameters_picks_the_depth_unless_it_is_given(alice, engine):
    asked = [("為什麼天空是藍色", None), ("台北 天氣", None), ("為什麼天空是藍色", "fast")]
    depths = [
        alice.search(query, auto_parameters=True, search_depth=depth).json()["search_depth"]
        for query, depth in asked
    ]
    assert depths == ["advanced", "basic", "fast"]


@pytest.fixture
def planner(alice, engine, llm, monkeypatch):
    """Call it with the fields of the model's plan. Searches wait for the model, however busy the machine is."""
    monkeypatch.setattr("search.planning.advice._LONGEST_WAIT", 30)
    return lambda **plan: llm.says.update({"improve web searches": json.dumps(plan)})


def sent(engine):
    return {(request.query["categories"], request.query.get("time_range")) for request in engine.requests}


@pytest.mark.parametrize("query", ["颱風 停班停課", "who won the game last night"])
def test_a_language_model_infers_the_window_and_category_once(alice, engine, llm, planner, query):
    planner(queries=[], category="news", time_range="day")
    engine.results = lambda asked: [
        hit(f"https://a.tw/{asked['categories']}", query, published=ago(0 if "time_range" in asked else 400))
    ]
    for _search in range(2):
        reply = alice.search(query)
        assert urls(reply) == ["https://a.tw/news", "https://a.tw/general"]
        assert reply.json()["planned"].items() >= {"category": "news", "time_range": "day"}.items()
    assert (sent(engine), len(llm.asked)) == ({("general", None), ("news", "day")}, 1)


@pytest.mark.parametrize(
    ("fields", "added"),
    [
        ({"category": "general"}, {("general", "day")}),
        ({"time_range": "all"}, {("news", None)}),
        ({"category": "general", "time_range": "all"}, set()),
        ({"search_depth": "fast"}, set()),
    ],
)
def test_the_model_infers_only_what_the_caller_left_open(alice, engine, planner, fields, added):
    planner(queries=[], category="news", time_range="day")
    engine.results = [hit("https://a.tw/", "tea")]
    alice.search("tea", **fields)
    assert sent(engine) == {("general", None), *added}


@pytest.mark.parametrize("said", [500, "no JSON", [STALL]])
def test_a_failed_or_late_plan_is_said_and_loses_no_result(alice, engine, llm, said, monkeypatch):
    monkeypatch.setattr("search.planning.advice._LONGEST_WAIT", 0.3)
    llm.says["improve web searches"] = said
    engine.results = [hit("https://a.tw/", "tea")]
    reply = alice.search("tea")
    assert (urls(reply), "rules alone planned" in reply.text) == (["https://a.tw/"], True)


def test_a_late_plan_does_not_hold_the_model_until_its_timeout(alice, engine, llm, monkeypatch, settings):
    settings.KAIWU_LLM_TIMEOUT = 3600
    monkeypatch.setattr("search.planning.advice._LONGEST_WAIT", 0.1)
    monkeypatch.setattr("search.planning.advice._LONGEST_CALL", 2)
    llm.says["improve web searches"] = [STALL]
    alice.search("tea")
    eventually(lambda: llm.hung_up)


@pytest.mark.parametrize("earlier_status", [200, 429], ids=["working", "resting"])
def test_the_engines_are_asked_before_the_model_has_answered(alice, engine, llm, monkeypatch, earlier_status):
    engine.status = earlier_status
    alice.search("coffee", search_depth="fast")
    monkeypatch.setattr("search.planning.advice._LONGEST_WAIT", 30)
    llm.says["improve web searches"] = [STALL]
    searching = threading.Thread(target=alice.search, args=["tea"])
    searching.start()
    eventually(lambda: "tea" in engine.queries and llm.asked)
    llm.__exit__()
    searching.join()


def test_with_no_category_given_and_nothing_found_the_news_is_tried(alice, engine):
    engine.results = lambda asked: [hit("https://a.tw/", "茶葉")] * (asked["categories"] == "news")
    reply = alice.search("茶葉")
    assert (urls(reply), reply.json()["planned"]["category"]) == (["https://a.tw/"], "news")
    assert urls(alice.search("茶葉", category="general")) == []


def test_an_empty_guess_does_not_hide_that_the_query_itself_failed(alice, engine):
    def only_news_answers(asked):
        engine.unresponsive = [] if asked["categories"] == "news" else [["brave", "CAPTCHA"]]
        return []

    engine.results = only_news_answers
    assert (alice.search("tea news").status_code, alice.spent) == (502, 0)


def test_a_lost_variant_is_said_and_lowers_the_price(alice, engine, local_models):
    engine.unresponsive = [["brave", "CAPTCHA"]]
    engine.results = lambda asked: [hit("https://a.tw/", "茶葉")] * (asked["q"] == "茶葉")
    reply = alice.search("茶葉").json()
    assert (reply["planned"]["queries"], reply["usage"]["credits"]) == (["茶葉"], 0.5)
    assert reply["notices"][0].endswith("missing: 茶叶")


def test_a_language_model_adds_a_variant(alice, engine, planner):
    planner(queries=["oolong", "TEA", 7], category=["news"], time_range={})
    engine.results = lambda asked: [hit(f"https://example.com/{asked['q']}", "oolong tea")]
    reply = alice.search("tea")
    assert reply.json()["planned"]["queries"] == ["tea", "oolong"]
    assert "https://example.com/oolong" in urls(reply)


@pytest.mark.parametrize("query", ["清華大學110年校慶", "成立105年", "120年一遇 暴雨", "台北101年終特賣"])
def test_a_duration_or_a_name_is_not_a_year(query):
    assert with_common_era(query) == query


@pytest.mark.parametrize("query", ["今天有什麼新聞", "今天的新聞？", "what's the news today"])
def test_when_any_news_will_do_none_is_off_the_topic(alice, engine, local_models, query):
    engine.results = [
        hit(f"https://a.tw/{n}", title) for n, title in enumerate(["央行宣布升息", "立院三讀通過預算"])
    ]
    assert [len(urls(alice.search(query, search_depth=depth))) for depth in ("fast", "basic")] == [2, 2]
