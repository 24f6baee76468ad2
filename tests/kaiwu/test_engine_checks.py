"""The first-run message and `kaiwu doctor` say which engines answer from this machine."""

import asyncio
import queue

import pytest

from kaiwu.first_run import report_engines
from tests.kaiwu.test_doctor import diagnosis
from tests.support.engines import hit, source
from tests.support.process import KaiwuProcess
from tests.support.server import eventually


def first_run_report():
    said = queue.Queue()
    report_engines(said.put)
    return " ".join(said.get(timeout=30).split())


def test_each_scraped_backend_is_named_with_how_it_fares(database, scraped):
    scraped.states |= {"duckduckgo": "refuses", "startpage": "challenges"}
    assert "duckduckgo blocked yahoo 1 results startpage no results, which may be" in first_run_report()
    report, broken = diagnosis()
    lines = {
        "note  engine duckduckgo: blocked",
        "ok    engine yahoo, news: 1 results",
        "ok    web search: through yahoo",
    }
    assert (lines - set(report.splitlines()), broken) == (set(), "")


def test_when_none_answers_both_say_what_to_set_up(database, scraped):
    scraped.states = dict.fromkeys(scraped.states, "refuses")
    assert "KAIWU_SEARXNG_URLS" in first_run_report()
    report, broken = diagnosis()
    assert (broken, "KAIWU_SEARXNG_URLS" in report) == ("To be mended: web search.", True)


def test_the_doctor_names_searxngs_failing_engines_and_an_unreadable_config(database, engine):
    engine.results, engine.unresponsive = [hit("https://a.tw/", "台灣")], [["brave", "CAPTCHA"]]
    assert "its /config could not be read" in diagnosis()[0]
    engine.sources = [source("google"), source("brave")]
    assert "ok    engine searxng: 1 results; no answer from brave (CAPTCHA)" in diagnosis()[0]


@pytest.mark.end_to_end
def test_the_first_start_serves_while_it_waits_for_an_engine_and_later_starts_ask_none(engine):
    released = []

    async def once_released(_asked):
        while not released:  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return [hit("https://a.tw/", "台灣")]

    engine.results = once_released
    with KaiwuProcess("--no-worker", KAIWU_SEARXNG_URLS=engine.url()).migrated() as server:
        assert "Search engines" not in server.output()
        released.append(True)
        eventually(lambda: "searxng    1 results" in server.output())
        server.start()
        assert engine.queries == ["台灣"]
