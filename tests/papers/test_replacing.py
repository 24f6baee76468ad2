"""A file that is imported again replaces its own records, and `kaiwu papers remove` takes records out."""

import gzip
import shutil

import pytest

from tests.papers.formats.test_pdf import LINK, PROSE, TITLE, lines, noise, pdf
from tests.support.papers import write_ris, write_works

TRIAL = {"TI": "Meclizine for seasickness: a trial", "AU": "Author, First", "PY": 2018}
DOI = {"DO": "10.5555/meclizine"}
OTHERS = [{"TI": f"Harbour report number {n}", "DO": f"10.5555/{n}"} for n in range(9)]


def dose(amount, **more):
    return TRIAL | {"AB": f"The dose was {amount} mg a day."} | more


def doses(scholar):
    return [hit["chunk"] for hit in scholar.hits("dose", mode="fast")]


@pytest.fixture
def library(tmp_path):
    return tmp_path / "lib.ris"


@pytest.mark.parametrize("ids", [DOI, {}])
def test_a_corrected_dose_wins_and_so_does_going_back(scholar, run, library, ids):
    for amount in (500, 50, 500):
        said = run(write_ris(library, dose(amount, **ids), *OTHERS))
        assert doses(scholar) == [f"The dose was {amount} mg a day."]
    assert said == "Records: 1 new or changed, 9 unchanged, 0 bad, 0 merged.\n"


@pytest.mark.parametrize("ids", [DOI, {}])
def test_a_corrected_title_leaves_one_work(scholar, run, library, ids):
    for amount in (500, 50):
        run(write_ris(library, TRIAL | ids | {"TI": f"Meclizine at {amount} mg for seasickness"}))
    assert scholar.titles() == ["Meclizine at 50 mg for seasickness"]


def test_a_correction_wins_over_an_old_copy_of_the_file(scholar, run, library, tmp_path):
    shutil.copy(write_ris(library, dose(500)), tmp_path / "old.ris")
    run(tmp_path)
    write_ris(library, dose(50))
    for _again in range(2):
        run(tmp_path)
        assert doses(scholar) == ["The dose was 50 mg a day."]


def test_a_corrected_openalex_record_wins_though_its_date_is_the_same(scholar, run, library):
    for title in ("500 mg", "50 mg"):
        run(write_works(library, [(1, title)]))
        assert scholar.titles() == [title]


def test_a_record_that_left_the_file_is_removed_and_named_unless_it_moved_to_another(scholar, run, library):
    run(write_ris(library, *OTHERS))
    write_ris(library, *OTHERS[2:])
    said = run(library, write_ris(library.with_name("more.ris"), OTHERS[1]))
    assert f"{library}: removed, as the file no longer has it: Harbour report number 0\n" in said
    assert ("Removed: 1." in said, scholar.meta()["total_count"]) == (True, 8)


def test_a_file_that_cannot_be_read_whole_loses_nothing(scholar, run, library):
    run(write_ris(library, dose(500), *OTHERS))
    whole = write_ris(library, dose(50), *OTHERS).read_bytes()
    between_records = whole[: whole.index(b"TY", len(whole) // 2)]
    for damaged in (whole[:-20], between_records, gzip.compress(whole)[:-30], b"", b"<html>Sign in</html>"):
        library.write_bytes(damaged)
        said = run(library)
        assert "were kept" in said or "Failed" in said
        assert (scholar.meta()["total_count"], doses(scholar)) == (10, ["The dose was 50 mg a day."])
    library.write_bytes(whole)
    assert run(library) == "Records: 0 new or changed, 10 unchanged, 0 bad, 0 merged.\n"


def test_a_cut_in_a_format_with_no_closing_tag_loses_nothing(scholar, run, library):
    whole = "".join(f"PMID- {n}\nTI  - Harbour report {n}\nAB  - The dose was low.\n\n" for n in range(1, 10))
    library.write_text(whole)
    run(library)
    library.write_text(whole[: whole.index("AB", whole.index("PMID- 8")) - 3])
    assert "1 of its earlier records were kept" in run(library)
    assert len(doses(scholar)) == 9


@pytest.mark.parametrize("count", [1, 9])
def test_a_path_that_is_used_for_another_export_keeps_both_until_told(scholar, run, library, count):
    run(write_ris(library, *OTHERS[:count]))
    write_ris(library, TRIAL)
    for _again in range(2):
        assert f"{count} of its earlier records were kept" in run(library)
        assert scholar.meta()["total_count"] == count + 1
    assert f"Removed: {count}." in run(library, "--replace")
    assert scholar.titles() == [TRIAL["TI"]]


@pytest.mark.parametrize("lost", [1, 3])
@pytest.mark.parametrize(
    "form",
    [
        "PMID- {0}\nTI  - Harbour report number {0}\nDP  - 2020\nFAU - Lin, Mei\nAB  - The dose was {0}000 mg.\n\n",
        "{{Reference Type}}: Journal Article\n{{Title}}: 港口報告第{0}號\n{{Author}}: 林美\n{{Year}}: 2020\n"
        "{{Abstract}}: The dose was {0}000 mg.\n\n",
    ],
    ids=["MEDLINE", "NoteExpress"],
)
def test_a_cut_loses_nothing_in_a_format_that_does_not_mark_a_records_end(scholar, run, library, form, lost):
    library.write_text(whole := "".join(form.format(n) for n in range(10, 22)))
    run(library)
    before = scholar.everything()
    library.write_text(whole[: whole.index(f"{21 - lost}000 mg") + 3])
    for _again in range(2):
        assert f"{lost} of its earlier records were kept" in run(library)
        assert sorted(map(str, scholar.everything())) == sorted(map(str, before))


def test_a_files_last_record_can_be_retitled_and_taken_out(scholar, run, library):
    for last in ([TRIAL], [TRIAL | {"TI": "Meclizine"}], []):
        assert "kept" not in run(write_ris(library, *OTHERS, *last))
        assert scholar.meta()["total_count"] == len(OTHERS + last)


@pytest.mark.parametrize(
    "sequel", [{"TI": "Tides, part II"}, {"TI": "Waves, part I", "DO": "10.5555/waves"}], ids=["part", "DOI"]
)
def test_a_path_that_is_used_for_a_similar_paper_keeps_both(scholar, run, library, sequel):
    run(write_ris(library, TRIAL | DOI | {"TI": "Tides, part I"}))
    assert "1 of its earlier records were kept" in run(write_ris(library, TRIAL | sequel))
    assert scholar.meta()["total_count"] == 2


@pytest.mark.parametrize(("name", "others"), [("lib.ris", []), ("renamed.ris", OTHERS)])
def test_a_file_that_was_moved_and_corrected_wins(scholar, run, library, name, others):
    run(write_ris(library, dose(500), *others))
    library.unlink()
    library.with_name("moved").mkdir()
    run(write_ris(library.with_name("moved") / name, dose(50), *others))
    assert doses(scholar) == ["The dose was 50 mg a day."]


@pytest.mark.parametrize("order", [1, -1])
def test_pubmed_withdraws_its_own_records_and_no_others(scholar, run, library, order):
    article = (
        "<PubmedArticle><MedlineCitation><PMID>{0}</PMID><Article><ArticleTitle>Report {0}</ArticleTitle>"
        "</Article></MedlineCitation></PubmedArticle>"
    )
    deletion = (
        '<DeleteCitation><PMID Version="1">1</PMID><PMID>2</PMID><PMID Version="2">3</PMID></DeleteCitation>'
    )
    run(write_ris(library, {"TI": "Report 2: mine", "AN": "PMID: 2"}))
    for number, content in enumerate(["".join(map(article.format, (1, 2, 3))), deletion][::order]):
        (path := library.with_name(f"{number}.xml")).write_text(
            f"<PubmedArticleSet>{content}</PubmedArticleSet>"
        )
        assert "Failed" not in run(path)
    assert sorted(scholar.titles()) == ["Report 2: mine", "Report 3"]


def test_a_damaged_figure_is_named_and_one_with_no_file_is_not(scholar, run, tmp_path):
    figures = "".join(f'<fig><graphic href="{name}"/></fig>' for name in ("damaged", "absent"))
    (path := tmp_path / "a.xml").write_text(
        "<article><front><article-meta><title-group><article-title>Tides</article-title></title-group>"
        f"</article-meta></front><body><p>They rise.</p>{figures}</body></article>"
    )
    (tmp_path / "damaged.png").write_bytes(b"\x89PNG")
    said = run(path)
    assert f"{path}: damaged: this figure was left out" in said
    assert ("absent" in said, "Files read in part: 1." in said) == (False, True)


def test_the_merge_report_says_that_it_does_not_know_a_path(scholar, run, library):
    assert "No stored record is known to have come from" in run(library, action="merged")


def test_an_empty_name_is_not_the_working_folder(scholar, run, library, monkeypatch):
    run(write_ris(library, *OTHERS))
    monkeypatch.chdir(library.parent)
    assert "Failed" in run("", action="remove")
    assert scholar.meta()["total_count"] == len(OTHERS)


def test_a_work_is_removed_by_any_of_its_ids_and_an_unknown_name_removes_nothing(scholar, run, library):
    run(write_ris(library, dose(50), TRIAL | DOI, *OTHERS[:2]))
    assert "Failed: 10.5555/none is no paper's id" in run("10.5555/0", "10.5555/none", action="remove")
    said = run("paper:10.5555/meclizine", "https://doi.org/10.5555/0", action="remove")
    assert f"removed {TRIAL['TI']}. Records: 2." in said
    assert (scholar.titles(), doses(scholar)) == (["Harbour report number 1"], [])


def test_all_that_a_file_brought_is_removed_though_the_file_is_gone(scholar, run, library):
    run(write_ris(library, *OTHERS), write_ris(library.with_name("more.ris"), OTHERS[0]))
    library.unlink()
    said = run(library, action="remove")
    assert "Records removed: 8. Works that stay, since other imports have them too: 1." in said
    assert scholar.titles() == ["Harbour report number 0"]
    run(library.parent, action="remove")
    assert scholar.post("meta-search", 503)["code"] == "EMPTY_CORPUS"


def test_a_removed_text_takes_its_figures_but_not_those_that_another_shows(scholar, run, tmp_path):
    for name, seeds in (("gone", (1, 2)), ("stays", (2,))):
        pictures = [(72, 100 + 200 * seed, noise(seed), 200, 150) for seed in seeds]
        (tmp_path / f"{name}.pdf").write_bytes(pdf([TITLE, *lines(f"It {name}.", PROSE), *pictures]))
    run(tmp_path)
    [hit] = scholar.hits("gone", mode="fast")
    figures = [name for _caption, name in LINK.findall(scholar.get("content", doc_id=hit["doc_id"])["text"])]
    run(tmp_path / "gone.pdf", action="remove")
    scholar.get("content", 404, doc_id=hit["doc_id"])
    replies = [scholar.client.get("/v1/papers/resource", params={"file_name": name}) for name in figures]
    assert [reply.status_code for reply in replies] == [404, 200]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    ("encoding", "name"), [("utf-8", "Jürgen Müller"), ("gbk", "国家海洋环境预报中心课题组")]
)
def test_a_file_that_begins_in_ascii_is_read_in_the_encoding_that_it_has(
    scholar, run, library, pack, encoding, name
):
    filler = {"TI": "On markup", "N1": '<meta charset="gbk"> ' + "word " * 60_000}
    library.write_bytes(pack(write_ris(library, filler, TRIAL | {"AU": name}).read_text().encode(encoding)))
    run(library)
    assert scholar.meta(query="meclizine")["results"][0]["author"] == [{"name": name}]
