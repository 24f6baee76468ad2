"""One fault never stops the rest."""

import gzip
import os
from functools import partial

import pytest

from papers import apart, importing
from papers.records import UnreadableFile
from tests.support.openalex import MockOpenAlex, work
from tests.support.papers import add, import_files, paper, write_works


def test_a_record_that_the_store_refuses_or_that_breaks_its_reader_is_named(scholar, tmp_path, monkeypatch):
    def read(_path, _stream):
        yield from (paper("One", "pmid:1"), paper("Half \ud800", "pmid:2"), paper("Three", "pmid:3"))
        raise IndexError

    monkeypatch.setattr(importing, "read", read)
    counts, problems = import_files(write_works(tmp_path / "works", []))
    assert (counts["new"], counts["bad"], sorted(scholar.titles())) == (2, 2, ["One", "Three"])
    assert "works, item 4: it broke the reader" in problems[0]
    assert "works, item 2: it could not be stored" in problems[1]


def test_a_file_that_ends_in_half_a_tag_is_read(scholar, tmp_path):
    (path := tmp_path / "cut.ris").write_text("TY  - JOUR\nTI  - Kestrels\nER  - \n<meta")
    import_files(path)
    assert scholar.titles() == ["Kestrels"]


def test_a_record_that_cannot_be_indexed_does_not_hold_up_the_queue(scholar, caplog):
    add(paper("Odd", "pmid:1", publication_published_date="2020-13-45"), paper("Fine", "pmid:2"))
    assert scholar.titles() == ["Fine"]
    assert "paper:pmid:1 could not be indexed" in caplog.text
    caplog.clear()


def test_a_pdf_that_kills_its_reader_is_named_and_the_next_is_read(tmp_path, monkeypatch):
    (path := tmp_path / "paper.pdf").write_bytes(b"%PDF-1.4\n")
    with monkeypatch.context() as patched:
        patched.setattr(apart, "partial", lambda *_args: partial(os._exit, 139))
        with pytest.raises(UnreadableFile, match="crashed its reader"):
            import_files(path)
    with pytest.raises(UnreadableFile, match="damaged or cut short"):
        import_files(path)


def test_an_import_from_openalex_goes_on_after_a_failure(scholar, run, settings):
    works = [work(n, type="article") for n in range(1, 251)]
    works[149] = {"type": "article"}
    with MockOpenAlex(works) as api:
        settings.KAIWU_OPENALEX_URL, api.budget = api.url, 1
        assert "daily budget is spent" in run("--openalex", "type:article")
        assert scholar.meta()["total_count"] == 100
        api.budget, api.requests = 10, []
        said = run("--openalex", "type:article")
    assert "149 new or changed, 0 unchanged, 1 bad, 100 read before" in said
    assert "type:article, item 150: " in said
    assert (len(api.requests), scholar.meta()["total_count"]) == (2, 249)


def test_a_snapshots_merged_ids_remove_works_though_they_are_read_first(scholar, run, tmp_path):
    merged = b"merge_date,id,merge_into_id\n2023-01-01,W2,W1\n"
    (tmp_path / "merged_ids.csv.gz").write_bytes(gzip.compress(merged))
    write_works(tmp_path / "works", [(1, "Survivor"), (2, "Merged away")])
    assert "Failed" not in run(tmp_path)
    assert scholar.titles() == ["Survivor"]
    assert "0 new or changed, 3 unchanged" in run(tmp_path)
