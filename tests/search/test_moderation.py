import json

import pytest
from aiohttp import web

from core.models import BlockedTerm
from retrieval.models.service import Service
from tests.mcp.wire import message, send
from tests.search.answers.test_answers import ANSWER, stream
from tests.support.engines import hit
from tests.support.papers import Scholar, add, empty_corpus, paper, where


@pytest.fixture(autouse=True)
def terms(database, engine):
    engine.results = [
        hit("https://a.tw/", "玉山", "玉山主峰的高度是3952公尺。"),
        hit("https://b.tw/", "玉山", "玉山的賭博網站。"),
    ]
    yield
    BlockedTerm.objects.all().delete()


def test_nothing_is_blocked_by_default(alice):
    assert len(alice.search("玉山 賭博").json()["results"]) == 2


def test_a_listed_term_refuses_the_query_free_in_either_script(alice, engine):
    BlockedTerm.objects.create(term="賭博", in_replies=False)
    BlockedTerm.objects.create(term="Bet")
    for reply in (
        alice.search("赌 博"),
        alice.search("山", objective="ＢＥＴ"),
        alice.post("/v1/verify", json={"claim": "賭博"}),
    ):
        assert (reply.status_code, reply.json()["code"]) == (400, "blocked")
    assert (alice.spent, engine.queries) == (0, [])
    assert len(alice.search("玉山 alphabet").json()["results"]) == 2


def test_results_and_answers_that_hold_a_term_are_withheld_even_in_a_stream(alice, llm):
    BlockedTerm.objects.create(term="赌博", in_queries=False)
    llm.says[ANSWER] = ["玉山很高[1]。", "可以去賭", " 博一把。", "再見"]
    sent = stream(alice)
    assert [name for name, _data in sent] == ["results", "delta", "reset", "done"]
    assert "賭" not in str(sent)
    assert (sent[-1][1]["answer"], len(sent[-1][1]["results"]), alice.spent) == (None, 1, 0.5)


def test_a_moderation_endpoint_checks_both_ways_and_its_failure_lets_nothing_through(alice, site, settings):
    async def moderate(request):
        return web.json_response(
            {"results": [{"flagged": "賭博" in text} for text in (await request.json())["input"]]}
        )

    settings.KAIWU_MODERATION = Service(site.route("/moderations", moderate), "")
    assert alice.search("賭博").json()["code"] == "blocked"
    assert [result["url"] for result in alice.search("玉山").json()["results"]] == ["https://a.tw/"]
    for no_verdict in ("{}", json.dumps({"results": [{"flagged": None}] * 5})):
        site.page("/moderations", no_verdict)
        assert (alice.search("玉山").status_code, alice.spent) == (502, 0.5)


def test_a_term_does_not_match_across_a_pause_or_without_its_symbols(alice):
    for term in ("大麻", "18+"):
        BlockedTerm.objects.create(term=term)
    assert [alice.search(query).status_code for query in ("雨很大，麻煩帶傘", "iOS 18", "18+ films")] == [
        200,
        200,
        400,
    ]


def test_the_endpoint_sees_the_whole_of_a_long_page(alice, engine, site, settings):
    async def moderate(request):
        texts = (await request.json())["input"]
        assert max(map(len, texts)) <= 8000
        return web.json_response({"results": [{"flagged": "casino" in text} for text in texts]})

    def long_page(word, at):
        text = ("Jade Mountain is high. " * 20_000)[:at] + f" {word} closes the page."
        return hit(site.page(f"/{word}{at}", text, content_type="text/plain"), f"Jade Mountain {at}")

    settings.KAIWU_MODERATION = Service(site.route("/moderations", moderate), "")
    engine.results = [long_page("casino", 7996), long_page("casino", 300_000), long_page("summit", 20_000)]
    reply = alice.search("Jade Mountain", include_raw_content=True).json()
    assert [result["url"] for result in reply["results"]] == [site.url("/summit20000")]


@pytest.fixture
def papers():
    add(
        paper("Casino economics", "pmid:1", abstract="Tourism in Macau.", subjects=["Casino studies"]),
        paper("Night life", "pmid:2", text="Tourism grows around each casino.", subjects=["Tourism"]),
        paper("Hiking", "pmid:3", abstract="Tourism in the mountains."),
    )
    yield
    empty_corpus()


def use_tool(client, name, **arguments):
    return send(client, message("tools/call", name=name, arguments=arguments))["result"]["content"][0]["text"]


def test_a_listed_term_refuses_a_query_of_papers_or_of_a_page_free(alice, papers, site):
    BlockedTerm.objects.create(term="casino", in_replies=False)
    for endpoint, body in [
        ("agentic-search", {"query": "Casino"}),
        ("meta-search", {"query": "casino"}),
        ("meta-search", {"title_contains": "casino"}),
        ("meta-search", {"filters": [where("subjects", "IN", ["Casino studies"])]}),
    ]:
        assert Scholar(alice).post(endpoint, 400, **body)["code"] == "BLOCKED"
    for tool in ("search_papers", "semantic_search"):
        assert use_tool(alice, tool, query="casino").startswith("blocked")
    assert alice.extract(site.url("/"), query="casino").json()["code"] == "blocked"
    assert (alice.spent, site.requests) == (0, [])


def test_papers_that_hold_a_term_are_withheld(alice, papers):
    BlockedTerm.objects.create(term="casino", in_queries=False)
    chunks = Scholar(alice).post("agentic-search", query="tourism")
    records = Scholar(alice).meta(facets=[{"field": "subjects"}])
    assert [each["title"] for each in chunks["hits"]] == ["Hiking"]
    assert {each["title"] for each in records["results"]} == {"Night life", "Hiking"}
    assert [bucket["value"] for bucket in records["facets"][0]["buckets"]] == ["Tourism"]
    tools = [use_tool(alice, tool, query="tourism") for tool in ("search_papers", "semantic_search")]
    for reply in map(str, (chunks, records, *tools)):
        assert "casino" not in reply.lower()
        assert "withheld" in reply
