"""Research with no language model: its report, its price, and its life as a job."""

import json
import re

import pytest

from accounts.keys import revoke_keys
from accounts.models import ApiKey
from billing import jobs as paying
from billing.models import OpenHold
from retrieval.models.service import Service
from search.research import jobs, run
from search.research.models import Research
from search.research.run import ResearchRun
from tests.knowledge.crawling.test_crawls import crash_once
from tests.search.research.islands import (
    ALDER,
    BIRCH,
    BOTH,
    CEDAR,
    FACTS,
    PATH,
    finish,
    researched,
    serve_islands,
    started,
)
from tests.support.server import eventually


def kinds(state):
    return [step["kind"] for step in state["steps"]]


def test_each_part_is_searched_answered_cited_and_charged(alice, web, worker):
    job = started(alice)
    queued = alice.get(job).json()
    assert (queued["status"], queued["steps"], "report" in queued, alice.spent) == ("queued", [], False, 0)
    finish(worker)
    state = alice.get(job).json()
    assert (state["status"], kinds(state)) == ("completed", ["plan", "search", "search", "review"])
    assert state["report"] == "\n\n".join(
        [
            f"# {BOTH}\n\n## Answers",
            f"### {ALDER}\n\n> {FACTS['Alder']} [1]",
            f"### {BIRCH}\n\n> {FACTS['Birch']} [2]",
            f"## Sources\n\n1. Alder · <{web.url('/Alder')}>\n2. Birch · <{web.url('/Birch')}>",
        ]
    )
    assert [each["url"] for each in state["citations"]] == [web.url("/Alder"), web.url("/Birch")]
    assert (state["unanswered"], state["ai_generated"]) == ([], False)
    assert state["credits_spent"] == sum(step["credits"] for step in state["steps"]) == alice.spent == 6

    [cited] = state["audit"]["statements"][0]["citations"]
    page = alice.extract(cited["url"]).json()["results"][0]["content"]
    assert page[cited["span_start"] : cited["span_end"]] == cited["quote"] == FACTS["Alder"]


def test_what_has_no_answer_is_searched_again_and_then_listed(alice, web, worker):
    state = researched(alice, worker, f"{ALDER}? How many people live on Cedar Island?")
    first, second = (step for step in state["steps"] if "Cedar" in step.get("question", ""))
    assert first["query"] != second["query"]
    assert second["query"] in web.queries
    assert (state["status"], state["unanswered"]) == ("completed", ["How many people live on Cedar Island"])
    assert "## Not found\n\n### How many people live on Cedar Island\n\nNo source" in state["report"]


def test_a_typed_site_holds_for_every_step(alice, web, worker):
    state = researched(alice, worker, f"{ALDER}? {BIRCH} site:atlas.example?")
    assert (len(state["unanswered"]), state["citations"]) == (2, [])
    assert all(query.count("site:atlas.example") == 1 for query in web.queries)


def test_a_long_request_is_still_taken_question_by_question(alice, web, worker):
    background = "We are planning a ferry route between several small islands next year. " * 3
    state = researched(alice, worker, f"{background}{ALDER}? {BIRCH}? Please cite your sources.")
    assert state["steps"][0]["questions"] == [background + ALDER, BIRCH]


def test_sources_that_disagree_are_shown_side_by_side(alice, engine, worker):
    serve_islands(engine, Alder_census="The population of Alder Island is 5,730 people.")
    report = researched(alice, worker, ALDER)["report"]
    table = report.partition("## Where the sources disagree")[2].partition("## Sources")[0]
    assert sorted(re.findall(r"\| (Alder\w*) \|.* is ([\d,]+) people", table)) == [
        ("Alder", "4,210"),
        ("Alder_census", "5,730"),
    ]


@pytest.mark.parametrize(
    "other",
    [
        "The population of Alder Island increased by 130 people.",
        "The population of Port Quill on Alder Island is 1,100 people.",
    ],
)
def test_a_figure_for_something_else_is_no_disagreement(alice, engine, worker, other):
    serve_islands(engine, Alder_census=other)
    report = researched(alice, worker, "How many people are in the population of Alder Island")["report"]
    assert (other in report, "disagree" in report) == (True, False)


def test_sources_that_agree_are_more_evidence(alice, engine, worker):
    serve_islands(engine, Alder_census="A census put the population of Alder Island at 4,210 people.")
    report = researched(alice, worker, ALDER)["report"]
    assert "## More evidence" in report
    assert "disagree" not in report


def test_a_page_cannot_put_markup_or_a_citation_in_the_report(alice, engine, worker):
    serve_islands(
        engine, Alder="The population of Alder Island is 4,210 people[7] <img src=x> ![a](//b.example)."
    )
    report = researched(alice, worker, ALDER)["report"]
    assert "4,210" in report
    assert not re.search(r"\[7\]|(?<!\\)<img|(?<!\\)\]\(", report)


@pytest.mark.parametrize(("most", "spent", "unanswered"), [(0, 0, 2), (2, 2, 1), (3.5, 2, 1)])
def test_it_stays_within_max_credits_and_says_so(alice, web, worker, local_models, most, spent, unanswered):
    state = researched(alice, worker, max_credits=most)
    assert (state["status"], state["stop_reason"], alice.spent) == ("stopped", "max_credits", spent)
    assert len(state["unanswered"]) == unanswered
    assert "incomplete: it reached max_credits" in state["report"]


def test_a_small_budget_goes_to_every_part_before_it_goes_to_reading_pages(alice, web, worker):
    state = researched(alice, worker, max_credits=4)
    assert (state["status"], state["unanswered"], state["steps"][1]["search_depth"]) == (
        "completed",
        [],
        "basic",
    )
    assert alice.spent <= 4


def test_it_makes_only_so_many_searches(alice, web, worker, monkeypatch):
    monkeypatch.setattr(run, "_MOST_SEARCHES", 1)
    state = researched(alice, worker)
    assert (state["status"], state["stop_reason"], state["unanswered"]) == (
        "stopped",
        "max_searches",
        [BIRCH],
    )


def test_it_stops_when_the_credits_do(kaiwu, web, worker):
    poor = kaiwu.customer(credits=4)
    state = researched(poor, worker)
    assert (state["stop_reason"], state["unanswered"], poor.spent) == ("insufficient_credits", [BIRCH], 3)
    assert poor.post(PATH, json={"question": ALDER}).json()["code"] == "insufficient_credits"


def test_an_outage_is_free_and_is_not_called_an_absence(alice, web, worker):
    web.status = 500
    state = researched(alice, worker)
    assert (state["status"], state["stop_reason"], alice.spent) == ("failed", "no_search_worked", 0)
    assert "failed (upstream_unavailable), so there may be an answer" in state["report"]


def test_a_reranker_that_is_down_is_not_called_an_absence(alice, web, worker, settings, site):
    settings.KAIWU_RERANK = Service(site.url("/missing"), "mock", "")
    state = researched(alice, worker, ALDER)
    assert "could not be used, so there may be an answer" in state["report"]
    assert any("reranker was busy or down" in notice for notice in state["notices"])


def test_a_step_that_never_ends_is_given_up(alice, web, worker, monkeypatch):
    monkeypatch.setattr(run, "STEP_SECONDS", 0.05)
    web.hang = True
    state = researched(alice, worker, ALDER)
    assert (state["status"], state["steps"][1]["error_code"], alice.spent) == ("failed", "timeout", 0)


@pytest.mark.parametrize(
    ("holder", "name", "turn"),
    [(ResearchRun, "_store", 1), (paying, "reserve", 2), (ResearchRun, "_store", 2), (paying, "pay_once", 2)],
)
def test_a_crash_after_any_step_charges_each_search_once(alice, web, worker, monkeypatch, holder, name, turn):
    crashed = crash_once(monkeypatch, holder, name, turn=turn)
    state = researched(alice, worker)
    assert (crashed, kinds(state)) == ([True], ["plan", "search", "search", "review"])
    assert state["credits_spent"] == alice.spent == 6
    assert not OpenHold.objects.filter(account=alice.account).exists()


def halfway(client, worker, monkeypatch):
    """Return a job whose worker died after storing its first search, and before paying for it."""
    job, crashed = started(client), crash_once(monkeypatch, ResearchRun, "_store", turn=2)
    worker.sweep()
    eventually(lambda: crashed, 60)
    return job


def test_cancelling_keeps_and_pays_for_what_was_found(alice, web, worker, monkeypatch):
    state = alice.delete(halfway(alice, worker, monkeypatch)).json()
    assert (state["status"], state["unanswered"]) == ("cancelled", [BIRCH])
    assert "4,210" in state["report"]
    assert "it was cancelled" in state["report"]
    finish(worker)
    assert (alice.spent, any("Birch" in query for query in web.queries)) == (3, False)


def test_revoking_the_key_stops_it(alice, web, worker, monkeypatch):
    halfway(alice, worker, monkeypatch)
    revoke_keys(ApiKey.objects.filter(pk=alice.key.pk))
    finish(worker)
    assert (Research.objects.get().stop_reason, alice.spent) == ("invalid_api_key", 3)


def test_a_stream_has_each_step_and_then_the_report(alice, web, eager_worker):
    text = alice.post(PATH, json={"question": BOTH, "stream": True}).text
    events = [(name, json.loads(data)) for name, data in re.findall(r"event: (\w+)\ndata: (.*)", text)]
    assert [name for name, _data in events] == ["started", *["step"] * 4, "done"]
    assert events[-1][1]["steps"] == [data for _name, data in events[1:-1]]
    assert "980" in events[-1][1]["report"]


def test_a_retry_finds_the_same_research(alice, worker):
    alice.organisation.stores_query_text = False  # Then no reply is kept.
    alice.organisation.save()
    replies = [alice.post(PATH, json={"question": CEDAR}, headers={"Idempotency-Key": "a"}) for _ in range(2)]
    assert {reply.json()["id"] for reply in replies} == {Research.objects.get().uid}


def test_an_organisation_has_only_so_many_under_way_and_they_take_turns(
    alice, web, eager_worker, monkeypatch
):
    monkeypatch.setattr(jobs, "MOST_UNDER_WAY", 2)
    monkeypatch.setattr(run.FewAnOrganisation, "most_running", 1)
    web.delay = 0.5
    first = started(alice, ALDER)
    eventually(lambda: web.queries)
    second = started(alice, BIRCH)
    assert alice.post(PATH, json={"question": CEDAR}).json()["code"] == "too_many_in_flight"
    eventually(lambda: alice.get(second).json()["status"] == "completed", 60)
    earlier, later = Research.objects.order_by("pk")
    assert (alice.get(first).json()["status"], earlier.finished_at <= later.started_at) == ("completed", True)


@pytest.mark.parametrize(
    ("body", "status", "named"),
    [
        ({}, 400, "question"),
        ({"question": " "}, 400, "question"),
        ({"question": "a", "max_credits": -1}, 400, "max_credits"),
        ({"question": "a", "search_depth": "fast"}, 400, "search_depth"),
        ({"question": "a", "include_domains": ["not a host"]}, 400, "include_domains"),
        ({"question": "a", "sources": ["knowledge"]}, 403, "knowledge:read"),
        ({"question": "a", "output_schema": {"properties": {"n": {"type": "number"}}}}, 503, "KAIWU_LLM"),
    ],
)
def test_a_bad_request_is_refused_at_once(alice, worker, body, status, named):
    reply = alice.post(PATH, json=body)
    assert (reply.status_code, named in reply.json()["error"]) == (status, True)
    assert not Research.objects.exists()


def test_filters_hold_for_every_search(alice, web, worker):
    state = researched(alice, worker, exclude_domains=["127.0.0.1/Birch"])
    assert state["unanswered"] == [BIRCH]
