import random
from collections import defaultdict
from dataclasses import replace

import pytest

from papers.models import Change, StoredRecord
from papers.records import Collection, Deletion, Origin
from papers.store import linking, tables
from papers.store.bodies import decoded
from papers.store.removal import Remover
from papers.store.saving import newest, save
from papers.store.works import works
from tests.support.papers import add, empty_corpus, paper, where

LONG = "Sleep consolidates the memory of songbirds"


def openalex(title, *ids, **more):
    return paper(title, *ids, origin=Origin.OPENALEX, **more)


def corpus(scholar):
    return scholar.everything(fields=["doi", "abstract", "keywords", "author", "publication_published_year"])


def test_records_of_one_work_merge_and_each_adds_what_it_knows(scholar):
    add(
        paper("sleep", "doi:10.1000/a", "pmid:7", abstract="Birds sleep.", keywords=["Song", "REM"]),
        openalex("Sleep", "openalex:W1", "doi:10.1000/a", year=2020, keywords=["song"]),
        paper("SLEEP", "pmid:7", is_retracted=True, origin=Origin.PUBMED),
    )
    [merged] = scholar.meta()["results"]
    assert (merged["unique_id"], merged["title"]) == ("paper:10.1000/a", "Sleep")
    assert (merged["abstract"], merged["keywords"], merged["is_retracted"]) == (
        "Birds sleep.",
        ["song", "REM"],
        True,
    )


def test_chinese_exports_merge_by_title_year_and_first_author_across_scripts(scholar):
    add(
        paper("基于深度学习的图像分割研究", year=2020, authors=["张伟", "李娜"], origin=Origin.CNKI),
        paper("基於深度學習的圖像分割研究。", year=2020, authors=["張偉"], origin=Origin.WANFANG),
        paper("基于深度学习的图像分割研究", year=2021, authors=["张伟"]),
        paper("基于深度学习的图像分割研究", year=2020, authors=["王伟"]),
    )
    assert scholar.meta()["total_count"] == 3


def test_a_chinese_paper_that_openalex_knows_in_english_is_found_by_both_titles(scholar):
    add(
        paper("稻瘟病的抗性", "doi:10.1000/r", origin=Origin.CNKI),
        openalex("Blast", "openalex:W1", "doi:10.1000/r"),
    )
    assert scholar.titles(query="稻瘟病") == scholar.titles(query="blast") == ["Blast"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (
            paper(LONG, "doi:10.1000/a", year=2020, authors=["A Lee"]),
            paper(LONG, "doi:10.1000/b", year=2020, authors=["A Lee"]),
        ),
        (paper("One", "doi:10.1000/a", "pmid:7"), paper("Two", "doi:10.1000/b", "pmid:7")),
        tuple(
            paper("Editorial", year=2020, authors=["A Lee"], publication_venue_biblio_pages=p)
            for p in ("1", "90")
        ),
        tuple(
            paper("卷首语", year=2020, authors=["本刊编辑部"], publication_venue_biblio_pages="1", **place)
            for place in ({"publication_venue_biblio_issue": "1"}, {"publication_venue_biblio_issue": "2"})
        ),
        tuple(
            paper("Preface", year=2020, authors=["A Lee"], publication_venue_name_unified=venue)
            for venue in ("Birds", "Fish")
        ),
        (paper(LONG, abstract="Finches."), paper(LONG, abstract="Larks.")),
    ],
)
def test_different_works_that_look_alike_stay_apart(scholar, one, other):
    add(one, other)
    assert len({each["unique_id"] for each in corpus(scholar)}) == 2


def test_a_unique_id_made_from_a_title_stays_good_when_a_doi_arrives(scholar):
    about = {"year": 2020, "authors": ["张伟"]}
    add(paper("稻瘟病的抗性研究", **about))
    [kept] = (each["unique_id"] for each in corpus(scholar))
    add(
        paper("稻瘟病的抗性研究", "doi:10.1000/r", **about),
        paper("Citing", "pmid:1", cites=["doi:10.1000/r"]),
    )
    assert scholar.related(kept, "CITATIONS")["total_count"] == 1
    assert scholar.titles(filters=[where("references_unique_id", "EQ", kept)]) == ["Citing"]


def test_a_newer_version_wins_and_a_deletion_outlasts_any(scholar):
    old, new = (
        openalex(title, "openalex:W1", updated=day) for title, day in [("Old", "2023"), ("New", "2026")]
    )
    add(new, openalex("Other", "openalex:W2"), openalex("Citing", "openalex:W3", cites=["openalex:W2"]))
    assert add(old) == 0
    add(Deletion("openalex:W2", merged_into="openalex:W1"))
    assert sorted(scholar.titles()) == ["Citing", "New"]
    assert scholar.titles(filters=[where("references_unique_id", "EQ", "paper:openalex:W1")]) == ["Citing"]
    add(Deletion("openalex:W3"), openalex("Citing again", "openalex:W3", updated="2030"))
    assert scholar.titles() == ["New"]


def any_record(chance):
    ids = [f"{scheme}{chance.randrange(5)}" for scheme in ("doi:10.1000/", "pmid:1") if chance.random() < 0.4]
    about = {"year": 2020, "authors": [chance.choice(["A Lee", "Ann Lee", "Abe Lee", "B Wu"])]}
    about |= chance.choice([{}, *({"publication_venue_biblio_issue": issue} for issue in "12")])
    title, own = chance.choice([LONG, f"{LONG}: a review", "Fish"]), f"openalex:W{chance.randrange(6)}"
    if chance.random() < 0.08:
        return Deletion(own, chance.choice(["", "openalex:W0"]))
    if chance.random() < 0.3:
        return openalex(title, own, *ids, updated=str(chance.randrange(3)), **about)
    return paper(title, *ids, abstract=f"Text {chance.randrange(9)}.", **about)


def grouping():
    """Each work's records, with the id that it goes by."""
    records = defaultdict(set)
    for work, body in StoredRecord.objects.values_list("work", "body"):
        records[work].add(bytes(body))
    return {work.values["unique_id"]: records[n] for n, work in works(Collection.PAPERS, records).items()}


@pytest.mark.parametrize("most_holders", [2, 4, 50])
@pytest.mark.parametrize("seed", range(4))
def test_the_works_depend_only_on_the_records_not_on_order_batches_or_what_was_removed(
    scholar, monkeypatch, seed, most_holders
):
    monkeypatch.setattr(linking, "MOST_HOLDERS", most_holders)
    chance, seen = random.Random(seed), []
    records = [any_record(chance) for _ in range(30)]
    records += [paper("Fish", "doi:10.1000/1", abstract=str(n)) for n in range(seed * 2)]
    passing = [each for each in (any_record(chance) for _ in range(20)) if is_a_stranger(each)]
    passing += [paper("Fish", "doi:10.1000/1", abstract=f"Passing {n}") for n in range(3)]
    for size, extra in ((50, []), (4, passing), (1, passing)):
        empty_corpus()
        mixed = chance.sample(records + extra, len(records + extra))
        for start in range(0, len(mixed), size):
            save(mixed[start : start + size])
        for identity in newest(extra).keys() - newest(records).keys():
            Remover().unheld([identity])
        add()
        seen.append((grouping(), corpus(scholar)))
    assert seen[0] == seen[1] == seen[2]
    assert len(seen[0][0]) == len(seen[0][1]) > 3
    assert (save(records), Change.objects.count()) == (0, 0)


def is_a_stranger(item):
    """Unlike OpenAlex's, such a record replaces no other."""
    return getattr(item, "origin", None) is Origin.RIS


@pytest.mark.parametrize(
    ("record", "works_a_record"),
    [
        (lambda n: paper(LONG, f"doi:10.1000/{n}", year=2020, authors=["A Lee"]), 1),
        (lambda n: paper(f"Chapter {n}", "doi:10.1000/book", year=2020, authors=["A Lee"]), 1),
        (lambda n: paper(LONG, "doi:10.1000/a", abstract=f"Copy {n}."), 0),
    ],
    ids=["one title", "one DOI", "one work"],
)
def test_records_that_share_a_key_are_not_read_again_for_each_batch(
    scholar, monkeypatch, record, works_a_record
):
    read = []
    monkeypatch.setattr(tables, "decoded", lambda stored: read.append(1) or decoded(stored))
    for start in range(0, 600, 20):
        save([record(n) for n in range(start, start + 20)])
    assert len(read) < 150
    copy = record(300)
    add(replace(copy, origin=Origin.BIBTEX))
    assert scholar.meta()["total_count"] == (600 if works_a_record else 1)
