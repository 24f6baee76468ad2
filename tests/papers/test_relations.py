from papers.search import relations
from tests.mcp.wire import message, send
from tests.support.papers import add, paper, where


def ids(reply):
    return [item["id"] for item in reply["items"]]


def test_citations_and_references_meet_by_any_id(scholar):
    add(
        paper(
            "New", "doi:10.1000/new", year=2024, cites=["pmid:5", "doi:10.1000/old", "doi:10.1000/elsewhere"]
        ),
        paper("Middle", "pmid:6", year=2010, cites=["pmid:5"]),
    )
    add(paper("Old", "doi:10.1000/old", "pmid:5", year=2000))
    citations = scholar.related("paper:10.1000/OLD", "CITATIONS")
    assert ids(citations) == ["paper:10.1000/new", "paper:pmid:6"]
    assert "only the papers in this server's corpus" in citations["notices"][0]
    assert ids(scholar.related("paper:10.1000/new", "REFERENCES")) == [
        "paper:10.1000/old",
        "10.1000/elsewhere",
    ]
    second = scholar.related("paper:pmid:5", "CITATIONS", page=2, page_size=1)
    assert (ids(second), second["total_count"], second["total_pages"]) == (["paper:pmid:6"], 2, 2)
    assert scholar.client.spent == 0
    citing = where("references_unique_id", "EQ", "paper:10.1000/old")
    assert scholar.titles(filters=[citing], year_to=2020) == ["Middle"]


ARTICLE = """<article><front><article-meta><article-id pub-id-type="doi">10.1000/new</article-id>
<title-group><article-title>New</article-title></title-group></article-meta></front><back><ref-list>
<ref><element-citation><article-title>Far <italic>away</italic></article-title>
<pub-id pub-id-type="pmid">8</pub-id><pub-id pub-id-type="doi">10.1000/far</pub-id></element-citation></ref>
<ref><mixed-citation>A pilot's notes, 1890.</mixed-citation></ref>
<ref><element-citation><source>Old</source><pub-id pub-id-type="pmid">5</pub-id></element-citation></ref>
</ref-list></back></article>"""


def test_a_paper_lists_each_of_its_references_once_though_the_corpus_lacks_them(scholar, run, tmp_path):
    add(paper("Old", "pmid:5"))
    (tmp_path / "new.xml").write_text(ARTICLE)
    run(tmp_path)
    pages = [scholar.related("paper:10.1000/new", "REFERENCES", page=n, page_size=2) for n in (1, 2)]
    assert [(each["total_count"], each["notices"]) for each in pages] == [(3, [])] * 2
    assert [(i["id"], i["id_type"], i["title"], i["in_corpus"]) for each in pages for i in each["items"]] == [
        ("paper:pmid:5", "unique_id", "Old", True),
        ("10.1000/far", "doi", "Far away", False),
        ("", "", "A pilot's notes, 1890.", False),
    ]
    asked = {"unique_id": "paper:10.1000/new", "relation": "REFERENCES"}
    said = send(scholar.client, message("tools/call", name="list_paper_relations", arguments=asked))
    assert "doi=10.1000/far · not in this corpus" in said["result"]["content"][0]["text"]


def test_a_list_of_references_that_is_not_whole_says_so(scholar):
    add(paper("Counted", "pmid:1", cites=["pmid:8"], reference_count=128), paper("Silent", "pmid:2"))
    [counted], [silent] = (scholar.related(f"paper:pmid:{n}", "REFERENCES")["notices"] for n in (1, 2))
    assert counted == "The paper has 128 references, of which its imported records identify 1."
    assert "do not give its whole list" in silent


def test_the_limits_point_to_the_reverse_filter(scholar, monkeypatch):
    add(paper("Cited", "pmid:1"), *(paper("Citing", f"pmid:{n}", cites=["pmid:1"]) for n in range(2, 6)))
    asked = {"unique_id": "paper:pmid:1", "relation": "CITATIONS"}
    assert scholar.related("paper:pmid:9", "CITATIONS", status=404)["code"] == "NOT_FOUND"
    assert "references_unique_id" in scholar.related(**asked, status=400, page=51, page_size=200)["message"]
    monkeypatch.setattr(relations, "MOST_RELATIONS", 3)
    assert "references_unique_id" in scholar.related(**asked, status=429, page_size=1)["message"]
