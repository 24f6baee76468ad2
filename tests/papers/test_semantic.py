import base64
import json
import random

import pytest

from papers.identifiers import image_name
from papers.records import FullText
from tests.mcp.wire import message, send
from tests.support.handbook import ANSWERED_IN_ENGLISH
from tests.support.knowledge import fill_vectors
from tests.support.papers import SHELVES, add, paper

YEAR = "publication_published_year"
PIXEL = base64.b64decode("R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==")
FIGURE = image_name(PIXEL, "gif")
CORAL = "".join(
    f"## 第{n}節\n\n" + f"珊瑚 coral reef 😀 number {n} bleaches in warm water. " * 9 + "\n\n"
    for n in range(8)
)


@pytest.fixture
def stocked(scholar):
    text = f"# Reefs\n\n{CORAL}![A reef]({FIGURE})\n\n## References\n\n1. Zooxanthellae at large."
    pages = FullText("Coral opening. " * 20 + "\n\nCoral spawning at night.", "pdf", (0, 302))
    add(
        paper(
            "Reefs",
            "pmid:1",
            year=2020,
            authors=["Ann Lee"],
            text=FullText(text, "web", images={FIGURE: PIXEL}),
        ),
        paper("Spawning", "pmid:2", year=2010, authors=["Bo Wu"], text=pages),
        paper("Summary", "doi:10.1000/s", abstract="Coral skeletons record the climate.", is_retracted=True),
        paper("Coral, by its title alone", "pmid:4"),
    )
    return scholar


def titles(hits):
    return sorted(hit["title"] for hit in hits)


def test_a_paper_gives_at_most_three_chunks_and_each_reads_back_exactly(stocked):
    hits = stocked.hits("coral", top_k=50)
    assert titles(hits) == ["Reefs"] * 3 + ["Spawning"] * 2 + ["Summary"]
    for hit in hits:
        read = stocked.get(
            "content", doc_id=hit["doc_id"], offset=hit["offset"], limit=len(hit["chunk"].encode())
        )
        assert read["text"] == hit["chunk"]
    assert stocked.client.spent == 0.5  # With no embedder.
    assert stocked.hits("zooxanthellae") == []
    assert [hit["page_no"] for hit in stocked.hits("night")] == [2]
    [abstract] = stocked.hits("skeletons")
    assert (abstract["source_type"], abstract["is_content_accessible"], abstract["is_retracted"]) == (
        "abstract",
        False,
        True,
    )


@pytest.mark.parametrize(
    ("body", "found"),
    [
        ({"source_types": ["pdf"]}, {"Spawning"}),
        ({"filters": {YEAR: {"gte": 2015}}}, {"Reefs", "Summary"}),
        ({"filters": {YEAR: [None, 2015], "lang": "en"}}, {"Spawning", "Summary"}),
        ({"filters": {"author": ["Wu"], "is_retracted": False}, "retrieval": "es"}, {"Spawning"}),
        ({"filters": {"title": "reefs", "topics": {"dimensions": {"primary_topic": "x"}}}}, {"Reefs"}),
        ({"filters": {"doc_id": []}}, set()),
    ],
)
def test_filters_are_soft_and_apply_before_the_list_is_cut(stocked, body, found):
    assert set(titles(stocked.hits("coral", top_k=4, **body))) == found


def test_doc_id_is_a_hard_scope_with_a_limit(stocked):
    [pdf] = stocked.meta(title_contains="spawning")["results"]
    assert set(titles(stocked.hits("coral", filters={"doc_id": [pdf["doc_id"]] * 2000}))) == {"Spawning"}
    for filters, code in [
        ({"doc_id": [f"{n:064x}" for n in range(1001)]}, "SCOPE_TOO_LARGE"),
        ({"doc_id": pdf["unique_id"]}, "INVALID_REQUEST"),
        ({"yeer": 2020}, "INVALID_REQUEST"),
    ]:
        assert stocked.post("agentic-search", 400, query="coral", filters=filters)["code"] == code


def test_any_range_holds_whole_characters_and_reading_on_loses_nothing(scholar):
    chance = random.Random(1)
    text = "".join(chance.choices("a é珊😀", k=60)).strip()
    add(paper("Full", text=f"x{text}"), paper("Abstract", abstract=text))
    for record in scholar.meta()["results"]:
        whole, pieces, read = (
            f"x{text}" if record["is_content_accessible"] else text,
            [],
            {"next_offset": 0, "more": True},
        )
        while read["more"]:
            read = scholar.get(
                "content", doc_id=record["doc_id"], offset=read["next_offset"], limit=chance.randint(1, 9)
            )
            assert read["bytes_returned"] == len(read["text"].encode()) > 0
            pieces.append(read["text"])
        assert "".join(pieces) == whole
        for offset in chance.sample(range(len(whole.encode())), 15):
            read = scholar.get("content", doc_id=record["doc_id"], offset=offset, limit=1)
            assert read["offset"] <= offset < read["next_offset"]
        assert scholar.get("content", doc_id=record["doc_id"], offset=10**12)["text"] == ""
    assert scholar.get("content", 404, doc_id="0" * 64)["code"] == "CONTENT_NOT_FOUND"
    scholar.get("content", 400, doc_id="0" * 64, limit=16385)


def test_a_figure_is_served_and_no_other_name_reaches_the_store(stocked):
    figure = stocked.client.get("/v1/papers/resource", params={"file_name": FIGURE})
    assert (figure.content, figure.headers["Content-Type"]) == (PIXEL, "image/gif")
    for name, status in [
        ("../secret_key", 400),
        ("/etc/hostname", 400),
        ("a\\b", 400),
        (f"{FIGURE[:2]}/{FIGURE}", 404),
    ]:
        stocked.get("resource", status, file_name=name)


def test_quality_also_searches_what_a_language_model_makes_of_the_question(stocked, llm):
    llm.says["scholarly"] = json.dumps({"queries": ["climate skeletons"]})
    assert (stocked.hits("古氣候紀錄"), llm.asked) == ([], [])
    reply = stocked.post("agentic-search", query="古氣候紀錄", retrieval="hybrid", sub_queries=3)
    assert (titles(reply["hits"]), reply["queries"]) == (["Summary"], ["古氣候紀錄", "climate skeletons"])


def test_a_chinese_question_finds_english_papers(scholar, local_models):
    add(*(paper(title, abstract=text) for _question, title, text in ANSWERED_IN_ENGLISH))
    add(*(paper(f"研究 {n}", abstract=f"本文討論第{n}種水稻的產量與土壤。") for n in range(20)))
    fill_vectors(SHELVES[0])
    for mode in ("balanced", "quality"):
        for question, title, _text in ANSWERED_IN_ENGLISH[:3]:
            assert scholar.hits(question, mode=mode)[0]["title"] == title


def test_papers_are_a_source_of_the_web_search(stocked, engine):
    [result] = stocked.client.search(
        "coral skeletons climate", sources=["papers"], search_depth="fast"
    ).json()["results"][:1]
    assert (result["url"], result["title"]) == ("https://doi.org/10.1000/s", "[Retracted] Summary")
    read = stocked.client.search(
        "coral spawning", sources=["papers"], include_raw_content=True, max_results=1
    ).json()
    assert read["results"][0]["raw_content"].endswith("Coral spawning at night.")
    recent = stocked.client.search("coral", sources=["papers"], start_date="2015-01-01").json()["results"]
    assert titles(recent) == ["Reefs", "[Retracted] Summary"]
    assert not engine.requests


def test_many_results_of_a_tool_stay_within_its_size(scholar):
    add(*(paper(f"Reef {n}", f"pmid:{n}", abstract=f"Coral {n} bleaches. " * 40) for n in range(1, 61)))
    for name, size in (("semantic_search", {"top_k": 100}), ("search_papers", {"page_size": 50})):
        arguments = {"query": "coral", "max_chars": 6000, **size}
        result = send(scholar.client, message("tools/call", name=name, arguments=arguments))["result"]
        text = result["content"][0]["text"]
        assert 5000 < len(text) <= 6000
        assert f"first {text.count('## [')} of these {min(60, *size.values())} fit" in text


def test_the_six_tools_go_from_a_search_to_a_figure(stocked):
    def use(name, **arguments):
        result = send(stocked.client, message("tools/call", name=name, arguments=arguments))["result"]
        assert not result["isError"], result
        return result["content"][0].get("text") or result["content"][0]

    assert "RETRACTED · unique_id=paper:10.1000/s" in use("search_papers", query="skeletons")
    doc_id = use("semantic_search", query="warm reef").partition("doc_id=")[2][:64]
    cut = use("read_content", doc_id=doc_id, max_chars=400)
    assert FIGURE in use(
        "read_content", doc_id=doc_id, offset=int(cut.rpartition("offset=")[2].strip(".\n")), limit=9000
    )
    assert base64.b64decode(use("get_resource", file_name=FIGURE)["data"]) == PIXEL
    assert "- doi (String; EQ NE IN NIN)" in use("list_catalog")
    assert "0 match" in use("list_paper_relations", unique_id="paper:pmid:1", relation="CITATIONS")
    assert stocked.client.spent == 1.5
