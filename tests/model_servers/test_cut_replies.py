"""A reply that the model did not finish is never delivered, whatever it was asked for."""

import json

import pytest

from tests.search.answers.test_answers import ANSWER, FILL, JUDGE, SCHEMA, events
from tests.support.engines import hit
from tests.support.models import Ends
from tests.support.web import article

FACT = "The maximum daily dose is 4000 mg."
CUT = ["It depends on the patient [1]. ", "The maximum daily dose is 40"]


@pytest.fixture(autouse=True)
def page(engine, site):
    text = article(
        "Maximum daily dose", FACT, "Ask a pharmacist before you take it with other medicines. " * 4
    )
    engine.results = [hit(site.page("/dose", text), "Maximum daily dose", FACT)]


def search(customer, **fields):
    return customer.search("maximum daily dose", lang="en", **fields)


def assert_quoted(reply):
    assert (reply["answer"], reply["ai_generated"]) == (f"{FACT} [1]", False)
    assert "the answer is quoted from the sources" in " ".join(reply["notices"])


@pytest.mark.parametrize("reason", ["length", "content_filter", "insufficient_system_resource", "abort"])
def test_a_cut_answer_gives_way_to_the_quoted_one(alice, llm, reason):
    llm.says[ANSWER] = [*CUT, Ends(reason)]
    assert_quoted(search(alice, include_answer=True).json())


@pytest.mark.parametrize("reason", ["length", None])
def test_a_cut_stream_is_withdrawn(alice, llm, reason):
    llm.says[ANSWER] = [*CUT, Ends(reason)]
    sent = list(events(search(alice, include_answer=True, stream=True).iter_lines()))
    assert [name for name, _data in sent[-4:]] == ["delta", "reset", "delta", "done"]
    assert sent[-2][1] == {"text": f"{FACT} [1]"}
    assert_quoted(sent[-1][1])


def test_an_endless_answer_is_refused_rather_than_cut(alice, llm):
    llm.says[ANSWER] = ["The dose is high [1]. " * 500] * 2
    assert_quoted(search(alice, include_answer=True).json())
    assert_quoted(list(events(search(alice, include_answer=True, stream=True).iter_lines()))[-1][1])


def test_a_cut_summary_gives_way_to_the_passages(alice, llm):
    llm.says["Summarise"] = [*CUT, Ends("length")]
    reply = search(alice, summarize=True).json()
    assert (FACT in reply["results"][0]["content"], reply["ai_generated"]) == (True, False)
    assert "passages, not summaries" in " ".join(reply["notices"])


def test_cut_output_is_null_even_if_an_object_in_it_is_whole(alice, llm):
    llm.says[FILL] = ['A first guess is {"height": 40}, but the source', Ends("length")]
    reply = search(alice, output_schema=SCHEMA).json()
    assert (reply["output"], reply["usage"]["credits"]) == (None, 0.5)


@pytest.mark.parametrize(("reason", "verdict"), [("stop", "supported"), ("length", "inconclusive")])
def test_a_cut_verdict_does_not_count(alice, llm, reason, verdict):
    llm.says[JUDGE] = [json.dumps({"verdict": "supported", "quote": FACT}), Ends(reason)]
    reply = alice.post("/v1/verify", json={"claim": "Four grams is the most to take", "texts": [FACT]})
    assert reply.json()["verdict"] == verdict


@pytest.mark.parametrize(("reason", "is_searched"), [("stop", True), ("length", False)])
def test_a_cut_rewriting_is_not_searched(alice, engine, llm, reason, is_searched):
    alice.search("warm up")
    engine.delay, llm.says["improve web searches"] = 1, ['{"queries": ["overdose"]}', Ends(reason)]
    assert ("overdose" in search(alice).json()["planned"]["queries"]) == is_searched


def test_a_cut_description_gives_way_to_the_caption(alice, engine, llm, settings, site):
    settings.KAIWU_VISION = settings.KAIWU_LLM
    llm.says["Describe the image"] = ["A box of 40", Ends("length")]
    picture = site.page("/box.png", b"\x89PNG box", content_type="image/png")
    engine.results[0]["img_src"] = picture
    reply = search(alice, include_images=True, include_image_descriptions=True).json()
    assert [image["description"] for image in reply["images"]] == ["Maximum daily dose"]
    assert (bool(llm.asked_to("Describe the image")), reply["ai_generated"]) == (True, False)
