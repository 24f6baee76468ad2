import json
import re

import pytest

from tests.compat.tea import FACT, QUERY

PATH = "/compat/searchpipe/search"


def test_evidence_is_always_given_and_slices_back(alice, page):
    for fields, source in (({}, "content"), ({"include_raw_content": True}, "raw_content")):
        reply = alice.post(PATH, json={"query": QUERY, **fields}).json()
        result = next(result for result in reply["results"] if result["url"] == page)
        evidence = result["evidence"]
        assert result[source][evidence["span_start"] : evidence["span_end"]] == evidence["quote"] != ""
    assert reply["usage"]["credits_charged"] == 2


@pytest.mark.parametrize(
    ("body", "field", "kind"),
    [
        ({}, "query", "missing"),
        *(
            ({"query": QUERY, field: value}, field, "value_error")
            for field, value in [
                ("max_results", 0),
                ("max_results", 21),
                ("max_results", None),
                ("topic", "finance"),
                ("time_range", "d"),
                ("start_date", "2024/5/20"),
                ("country", "Taiwan"),
                ("safe_search", True),
                ("stream", True),
            ]
        ),
    ],
)
def test_a_bad_field_is_a_free_422_that_locates_it(alice, body, field, kind):
    reply = alice.post(PATH, json=body)
    [problem] = reply.json()["detail"]
    assert (reply.status_code, problem["loc"], problem["type"], alice.spent) == (
        422,
        ["body", field],
        kind,
        0,
    )


def test_what_is_ignored_is_named(alice, page):
    reply = alice.post(
        PATH, json={"query": QUERY, "summarize": True, "search_depth": "deep", "country": None}
    )
    assert reply.json()["warnings"] == ["summarize was ignored.", "search_depth was ignored."]


def test_output_type_overrides_include_answer(alice, page):
    body = {"query": QUERY, "include_answer": True}
    assert FACT.rstrip(".") in alice.post(PATH, json=body).json()["answer"]
    assert alice.post(PATH, json=body | {"output_type": "search_results"}).json()["answer"] is None


def test_a_stream_has_results_then_the_answer_in_this_format(alice, page):
    reply = alice.post(PATH, json={"query": QUERY, "output_type": "answer", "stream": True})
    events = [(name, json.loads(data)) for name, data in re.findall(r"event: (\w+)\ndata: (.*)", reply.text)]
    assert (events[0][0], events[0][1]["results"][0]["url"], events[-1][0]) == ("results", page, "done")
    assert "".join(data["text"] for _, data in events[1:-1]) == events[-1][1]["answer"]
    assert events[-1][1]["usage"]["credits_charged"] == alice.spent


def test_nothing_is_inferred_and_the_language_is_the_querys(alice, engine, page):
    alice.post(PATH, json={"query": "latest oolong tea news today"})
    [asked] = [request.query for request in engine.requests]
    assert (asked.get("time_range"), asked["categories"], asked["language"][:2]) == (None, "general", "en")
