"""Authors and sources are derived from the works, and no field is nominal."""

import pytest

from papers.records import Collection, Origin, Record
from tests.support.papers import add, paper, where, write_ris

ORCID = "0000-0002-1825-0097"


def listed(scholar, collection, **body):
    fields = ["display_name", "works_count"]
    found = scholar.everything(collection=collection, fields=fields, **body)
    return sorted((each["display_name"], each["works_count"]) for each in found)


def test_authors_and_sources_follow_imports_corrections_and_removals(scholar, run, tmp_path):
    tides = {
        "TI": "Tides",
        "DO": "10.5555/1",
        "AU": "Lin, Mei; 張偉",
        "JO": "Marine Science",
        "SN": "0000-0019",
    }
    waves = {"TI": "Waves", "DO": "10.5555/2", "AU": "Mei Lin; 张伟", "JO": "Mar. Sci.", "SN": "0000-0019"}
    run(library := write_ris(tmp_path / "lib.ris", tides, waves, tides | {"N2": "A duplicate."}))
    assert listed(scholar, "authors") == [("Mei Lin", 2), ("张伟", 2)]
    assert listed(scholar, "sources", query="mar") == [("Marine Science", 2)]
    for collection in ("authors", "sources"):
        for each in scholar.everything(collection=collection):
            by_id = scholar.everything(
                collection=collection, filters=[where("unique_id", "EQ", each["unique_id"])]
            )
            assert (by_id, each["is_derived"], "cited_by_count" in each) == ([each], True, False)
    run(write_ris(library, tides, waves | {"AU": "Chen, Yu"}))
    assert listed(scholar, "authors") == [("Mei Lin", 1), ("Yu Chen", 1), ("張偉", 1)]
    run("10.5555/1", action="remove")
    assert (listed(scholar, "authors"), listed(scholar, "sources")) == ([("Yu Chen", 1)], [("Mar. Sci.", 1)])


def by(name, orcid, number, **values):
    return paper(
        f"Work {number}",
        f"pmid:{number}",
        author=[{"name": name} | ({"orcid": orcid} if orcid else {})],
        **values,
    )


def test_an_orcid_joins_spellings_and_parts_namesakes_and_citations_give_the_h_index(scholar):
    works = [("Mei Lin", ORCID, 12), ("M. Lin", ORCID, 2), ("Mei Lin", ORCID, 1), ("Mei Lin", None, 3)]
    add(*(by(name, orcid, n, citation_count=count) for n, (name, orcid, count) in enumerate(works, 1)))
    [author] = scholar.meta(collection="authors", filters=[where("orcid", "EQ", ORCID)])["results"]
    assert (author["unique_id"], author["works_count"], author["cited_by_count"]) == (
        f"author:{ORCID}",
        4,
        18,
    )
    assert author["summary_stats"] == {"h_index": 2, "i10_index": 1}
    add(by("Mei Lin", "0000-0001-5109-3700", 9))
    assert listed(scholar, "authors") == [("Mei Lin", 1), ("Mei Lin", 1), ("Mei Lin", 3)]


def test_openalexs_record_of_an_author_takes_the_derived_ones_place(scholar):
    add(by("M. Lin", ORCID, 1))
    values = {"display_name": "Mei Lin", "orcid": ORCID, "works_count": 80}
    add(Record(Origin.OPENALEX, values, ("openalex:A1",), collection=Collection.AUTHORS))
    [author] = scholar.meta(collection="authors", filters=[where("unique_id", "EQ", f"author:{ORCID}")])[
        "results"
    ]
    assert (author["unique_id"], "is_derived" in author) == ("author:A1", False)
    assert listed(scholar, "authors") == [("Mei Lin", 80)]


def test_searching_an_empty_collection_is_free(scholar):
    add(paper("Anonymous", "pmid:1"))
    reply = scholar.meta(collection="sources")
    assert (reply["results"], reply["notices"], scholar.client.spent) == (
        [],
        ["No sources have been imported."],
        0,
    )


@pytest.mark.parametrize(
    ("endpoint", "body"),
    [
        ("meta-search", {"filters": [where("influential_citation_count", "GTE", 1)]}),
        ("meta-search", {"sort": [{"field": "influential_citation_count"}]}),
        ("meta-search", {"facets": [{"field": "influential_citation_count"}]}),
        ("agentic-search", {"query": "tides", "filters": {"influential_citation_count": [1, None]}}),
    ],
)
def test_a_field_that_nothing_can_fill_is_refused(reader, endpoint, body):
    assert "Use citation_count" in reader.post(endpoint, 400, **body)["message"]
    assert "influential_citation_count" not in str(reader.get("meta-catalog"))
    assert reader.client.spent == 0


def test_a_field_that_this_corpus_lacks_is_named(scholar):
    add(paper("Tides", "pmid:1", year=2020, abstract="Tides rise.", language="en"))
    filled = [where("publication_published_year", "EQ", 1999), where("language", "EQ", "de")]
    assert "warnings" not in scholar.meta(filters=filled)
    replies = {
        "citation_count": scholar.post(
            "agentic-search", query="tides", filters={"citation_count": [9, None]}
        ),
        "subjects": scholar.meta(subjects=["Biology"]),
        "fwci": scholar.meta(sort=[{"field": "fwci"}]),
        "influential_citation_count": scholar.meta(fields=["influential_citation_count"]),
    }
    for name, reply in replies.items():
        [warning] = reply["warnings"]
        assert name in warning


def test_both_of_sciverses_source_types_together_find_abstracts(scholar):
    add(paper("Tides", "pmid:1", abstract="Tides rise."))
    assert [len(scholar.hits("tides", source_types=kinds)) for kinds in (["web", "pdf"], ["pdf"])] == [1, 0]
