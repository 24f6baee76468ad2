"""Slow engines, failed engines and the cache."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from search.sources.web.calling import supervision
from tests.support.engines import hit

TEN = [hit(f"https://example.com/{n}", f"tea number {n}") for n in range(10)]


def fast(customer, query="tea", **fields):
    return customer.search(query, search_depth="fast", **fields)


@pytest.mark.parametrize(
    "fault",
    [
        {"unresponsive": [["brave", "CAPTCHA"]]},
        {"status": 202},
        {"status": 429},
        {"status": 403},
        {"status": 500},
    ],
)
def test_an_outage_is_a_free_502_and_is_not_remembered(alice, engine, fault):
    vars(engine).update(fault)
    reply = fast(alice)
    assert (reply.status_code, reply.json()["code"], alice.spent) == (502, "upstream_unavailable", 0)
    assert reply.json()["unresponsive_engines"]
    vars(engine).update(status=200, unresponsive=[], results=TEN)
    assert len(fast(alice).json()["results"]) == 5


def test_an_engine_that_never_answers_is_an_outage(alice, engine, monkeypatch):
    monkeypatch.setattr(supervision, "ENGINE_TIMEOUT", 0.2)
    engine.hang = True
    assert fast(alice).json()["unresponsive_engines"] == [["searxng", "timeout"]]


def test_no_engine_at_all_names_the_setting(alice):
    reply = fast(alice)
    assert reply.status_code == 502
    assert "KAIWU_SEARXNG_URLS" in reply.json()["error"]


@pytest.mark.parametrize("fault", [{"hang": True}, {"status": 429}, {"status": 500}])
def test_a_failing_engine_is_named_and_rests_while_the_others_answer(alice, engines, fault):
    healthy, failing = engines(2)
    healthy.results, healthy.delay = TEN, 0.05
    vars(failing).update(fault)
    replies = [fast(alice, f"tea {n}").json() for n in range(5)]
    assert all(
        len(reply["results"]) == 5 and reply["unresponsive_engines"][0][0] == "searxng-2" for reply in replies
    )
    assert len(failing.queries) <= 3


def test_a_resting_engine_is_asked_when_the_others_fail(alice, engines):
    first, second = engines(2)
    first.results, first.delay, second.status = TEN, 0.05, 429
    fast(alice, "tea 1")
    first.status, second.status, second.results = 500, 200, TEN
    assert len(fast(alice, "tea 2").json()["results"]) == 5


def test_one_callers_refused_query_rests_no_engine(alice, engines):
    healthy, picky = engines(2)
    healthy.results, healthy.delay, picky.status = TEN, 0.05, 400
    for n in range(5):
        fast(alice, f"tea {n}")
    assert len(picky.queries) == 5


@pytest.mark.parametrize("useless", [[], [hit("https://example.com/old", "tea", published="2019-01-01")]])
def test_the_only_source_of_results_is_never_cut_off(alice, engines, useless, monkeypatch):
    monkeypatch.setattr("search.sources.web.calling.gathering._LONG_GRACE", 0.1)
    quick, slow = engines(2)
    quick.results, slow.results, slow.delay = useless, TEN, 0.6
    assert len(fast(alice, time_range="week").json()["results"]) == 5


def test_ultra_fast_takes_the_first_engine_with_results(alice, engines):
    empty, quick, hanging = engines(3)
    quick.results, quick.delay, hanging.hang = TEN[:1], 0.05, True
    reply = alice.search("tea", search_depth="ultra-fast").json()
    assert (len(reply["results"]), "unresponsive_engines" in reply, empty.queries) == (1, False, ["tea"])


def test_ultra_fast_does_not_call_a_variant_unanswered_because_it_did_not_wait(alice, engine):
    async def only_as_typed(asked):
        return [hit("https://a.tw/", "茶葉")] if asked["q"] == "茶葉" else await asyncio.Event().wait()

    engine.results = only_as_typed
    reply = alice.search("茶葉", search_depth="ultra-fast").json()
    assert (reply["planned"]["queries"], "notices" in reply) == (["茶葉"], False)


def test_variants_are_in_flight_together(alice, engine):
    both_arrived = asyncio.Barrier(2)

    async def wait_for_the_other(_asked):
        await both_arrived.wait()
        return TEN

    engine.results = wait_for_the_other
    assert fast(alice, "茶葉 tea").is_success


def test_a_repeat_is_cached_and_charged_but_never_shared_between_organisations(kaiwu, alice, engine):
    engine.results = TEN
    first, again, other = fast(alice).json(), fast(alice).json(), fast(kaiwu.customer()).json()
    assert [reply["usage"]["cached"] for reply in (first, again, other)] == [False, True, False]
    assert (again["results"], alice.spent, len(engine.queries)) == (first["results"], 1, 2)


def test_identical_searches_in_flight_make_one_upstream_call(alice, engine):
    engine.results, engine.delay = TEN, 0.4
    with ThreadPoolExecutor(8) as threads:
        replies = list(threads.map(lambda _: fast(alice), range(8)))
    assert all(len(reply.json()["results"]) == 5 for reply in replies)
    assert (engine.queries, alice.spent) == (["tea"], 4)


def test_one_callers_fruitless_queries_rest_no_working_engine(kaiwu, alice, engines):
    limping, other = engines(2)
    limping.unresponsive, other.delay = [["brave", "CAPTCHA"]], 0.05
    limping.results = lambda asked: TEN if "tea" in asked["q"] else []
    fast(alice)
    for n in range(4):
        fast(alice, f"健保署 軟體 {n}")
    assert len(fast(kaiwu.customer()).json()["results"]) == 5


def test_the_other_scripts_reply_is_waited_for(alice, engine):
    async def slower_in_simplified(asked):
        await asyncio.sleep(0.5 * (asked["language"] == "zh-CN"))
        return [
            hit(f"https://{asked['language'].lower()}.example/{n}", f"{asked['q']} {n}") for n in range(5)
        ]

    engine.results = slower_in_simplified
    reply = fast(alice, "茶葉", max_results=5).json()
    assert any("zh-cn" in result["url"] for result in reply["results"])
    assert "unresponsive_engines" not in reply


def test_news_is_asked_again_without_the_range_even_when_a_source_is_down(alice, engine):
    engine.unresponsive = [["bing news", "timeout"]]
    engine.results = lambda asked: [] if "time_range" in asked else TEN
    assert len(fast(alice, category="news", time_range="week").json()["results"]) == 5
