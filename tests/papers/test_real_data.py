"""The API against what is computed here, straight from the files."""

import gzip
import json
import operator
import random
import re
import subprocess
from collections import defaultdict
from functools import cache
from pathlib import Path

import pytest

from papers.fields.comparing import at_path
from papers.models import StoredRecord
from papers.records import Collection
from papers.store.works import works as stored_works
from tests.support.clients import python_env
from tests.support.csl import write_csl_json
from tests.support.data import SHARED, needs_shared, rows
from tests.support.papers import empty_corpus, import_files, where

pytestmark = needs_shared

DATA = SHARED / "data/papers"
WORK_FILES = sorted(DATA.glob("openalex/works-*.gz"))
NOT_RECORDS = re.compile(r"\.(md|tsv|tsv\.gz|jpg|png)$|^manifest$")
COMPARISONS = {"GT": operator.gt, "GTE": operator.ge, "LT": operator.lt, "LTE": operator.le}
NUMBERS = {
    "publication_published_year": lambda work: work.get("publication_year"),
    "publication_published_date": lambda work: work.get("publication_date"),
    "citation_count": lambda work: work.get("cited_by_count"),
    "fwci": lambda work: work.get("fwci"),
}
LABELS = {
    "language": lambda work: [work.get("language")],
    "access_oa_status": lambda work: [(work.get("open_access") or {}).get("oa_status")],
    "doi": lambda work: [work.get("doi")],
    "primary_topic.domain.display_name": lambda work: [
        ((work.get("primary_topic") or {}).get("domain") or {}).get("display_name")
    ],
    "author.orcid": lambda work: [each["author"].get("orcid") for each in work.get("authorships") or ()],
}


@cache
def versions_by_unique_id():
    found, works = defaultdict(list), [work for path in WORK_FILES for work in rows(path)]
    dois = [(work.get("doi") or "").lower().partition("doi.org/")[2] for work in works]
    at_arxiv = [
        set(re.findall(r"arxiv\.org/\w+/(\d+\.\d+)", json.dumps(work.get("locations")))) for work in works
    ]
    for work, doi, preprints in zip(works, dois, at_arxiv, strict=True):
        if preprints and not doi:
            claimants = {
                other for other, own in zip(dois, at_arxiv, strict=True) if other and own & preprints
            }
            doi = claimants.pop() if len(claimants) == 1 else ""
        found[f"paper:{doi or 'openalex:' + work['id'].rpartition('/')[2]}"].append(work)
    return found


def any_filter(chance, works):
    """A filter, and a plain function that tests the same."""
    name = chance.choice([*NUMBERS, *LABELS, "title"])
    if name == "title":
        word = chance.choice(
            re.findall(r"\b[a-z]{6,}\b", " ".join(w["title"] or "" for w in chance.sample(works, 9)))
        )
        return where(
            name, "CONTAINS", word
        ), lambda w: word in re.findall(r"[^\W_]+", (w["title"] or "").lower())
    read = LABELS.get(name) or (lambda work: [NUMBERS[name](work)])
    values = chance.sample([value for work in works for value in read(work) if value is not None], 3)
    way = chance.choice(["EQ", "NE", "IN", "NIN", *(COMPARISONS if name in NUMBERS else ())])
    if way in COMPARISONS:
        return where(
            name, way, values[0]
        ), lambda w: None not in read(w) and COMPARISONS[way](read(w)[0], values[0])
    wanted = values if way.endswith("IN") else values[:1]
    sent = wanted if way.endswith("IN") else wanted[0]
    return where(
        name, way, sent
    ), lambda work: any(each in wanted for each in read(work)) != way.startswith("N")


@pytest.fixture(scope="module")
def openalex(database):
    empty_corpus()
    assert import_files(*WORK_FILES)[1] == []
    yield
    empty_corpus()


@pytest.mark.end_to_end
@pytest.mark.usefixtures("openalex")
class TestOpenAlexAlone:
    def test_there_is_one_paper_for_each_doi_or_id(self, reader):
        assert {each["unique_id"] for each in reader.everything(fields=["doi"])} == set(
            versions_by_unique_id()
        )

    def test_random_filters_count_what_the_files_hold(self, reader):
        chance, known = random.Random(1), versions_by_unique_id()
        works = [versions[0] for versions in known.values() if len(versions) == 1]
        unmerged = where("unique_id", "NIN", [name for name, versions in known.items() if len(versions) > 1])
        for _ in range(150):
            filters, tests = zip(
                *(any_filter(chance, works) for _ in range(chance.randint(1, 3))), strict=True
            )
            expected = {work["id"].rpartition("/")[2] for work in works if all(test(work) for test in tests)}
            reply = reader.meta(filters=[unmerged, *filters], fields=["openalex_id"])
            assert reply["total_count"] == len(expected), filters
            assert {each["openalex_id"] for each in reply["results"]} <= expected

    def test_citation_edges_are_those_in_the_files(self, reader):
        name_of = {
            work["id"]: name for name, versions in versions_by_unique_id().items() for work in versions
        }
        works = (work for versions in versions_by_unique_id().values() for work in versions)
        edges = {
            (name_of[w["id"]], name_of[to])
            for w in works
            for to in w.get("referenced_works") or ()
            if to in name_of
        }
        assert len(edges) > 19_000
        for edge in random.Random(1).sample(sorted(edges), 60):
            for side, relation in enumerate(["REFERENCES", "CITATIONS"]):
                expected = {other[1 - side] for other in edges if other[side] == edge[side]}
                reply = reader.related(edge[side], relation, page_size=200)
                here = {item["id"] for item in reply["items"] if item["in_corpus"]}
                assert here <= expected
                assert len(here) == min(len(expected), 200)
                versions = versions_by_unique_id()[edge[side]]
                if relation == "CITATIONS":
                    assert reply["total_count"] == len(expected)
                elif len(versions) == 1:
                    cited = {name_of.get(to, to) for to in versions[0]["referenced_works"]}
                    assert reply["total_count"] == len(cited)


@pytest.fixture(scope="module")
def everything(openalex, tmp_path_factory):
    write_csl_json(chinese := tmp_path_factory.mktemp("csl") / "chinese.json")
    others = (path for path in sorted(DATA.rglob("*")) if path.is_file() and path not in WORK_FILES)
    assert import_files(chinese, *(path for path in others if not NOT_RECORDS.search(path.name)))[1] == []


@pytest.mark.end_to_end
@pytest.mark.usefixtures("everything")
class TestEveryFormat:
    def test_every_doi_in_the_exports_is_one_paper(self, reader):
        text = "".join(path.read_text("utf-8-sig") for path in DATA.glob("exports/ris/*"))
        dois = {doi.lower() for doi in re.findall(r"^DO  - .*?(10\.\S+)", text, re.M)}
        assert reader.meta(filters=[where("doi", "IN", sorted(dois))])["total_count"] == len(dois) > 10

    @pytest.mark.parametrize("collection", Collection)
    def test_every_field_in_the_catalog_is_filled_or_a_filter_on_it_says_that_it_is_not(
        self, reader, collection
    ):
        numbers = StoredRecord.objects.filter(collection=collection).values_list("work", flat=True)
        records = [work.values for work in stored_works(collection, numbers).values()]
        names = [each["name"] for each in reader.get("meta-catalog", collection=collection)["fields"]]
        unfilled = [name for name in names if not any(at_path(each, name.split(".")) for each in records)]
        assert len(unfilled) < 4
        for name in set(unfilled) - {"references_unique_id", "is_derived"}:  # Only a filter, and only shown.
            reply = reader.meta(collection=collection, filters=[where(name, "EQ", "1")])
            assert name in reply["warnings"][0]

    def test_the_chinese_records_match_in_either_script(self, reader):
        with gzip.open(DATA / "csl/ts.tsv.gz", "rt", encoding="utf-8") as lines:
            expected = {title for line in lines if "神经网络" in (title := line.rstrip("\n").split("\t")[2])}
        found = reader.everything(
            title_contains="神經網絡",
            filters=[where("publication_published_year", "NIN", list(range(1900, 2030)))],
        )
        assert len([each for each in found if not each["is_content_accessible"]]) == len(expected) > 3

    def test_a_pdf_and_its_jats_are_one_paper(self, reader):
        [paper] = reader.meta(filters=[where("doi", "EQ", "10.21105/jose.00259")])["results"]
        assert {
            hit["source_type"] for hit in reader.hits(paper["title"], filters={"doc_id": paper["doc_id"]})
        } == {"web"}

    def test_the_official_sdk_goes_from_a_search_to_a_figure_and_walks_citations(self, kaiwu, reader):
        program = [python_env("sciverse==0.15.1"), "-I", Path(__file__).with_name("sciverse_client.py")]
        run = subprocess.run(
            [*program, f"{kaiwu.url}/v1/papers", reader.client.secret], capture_output=True, text=True
        )
        assert run.returncode == 0, run.stderr
        assert json.loads(run.stdout) == {
            "chunk reads back": True,
            "figure": ["ffd8", "image/jpeg"],
            "cites back": True,
            "authors": 10,
            "statuses": ["bronze", "closed", "diamond", "gold", "green", "hybrid"],
        }
