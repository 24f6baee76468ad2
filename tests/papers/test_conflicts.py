"""Records that conflict stay apart, and true duplicates merge, through the command and the API."""

from itertools import permutations

import pytest

from tests.papers.formats.test_pdf import PROSE, TITLE, lines, noise, pdf
from tests.support.papers import empty_corpus, where, write_ris

DOI = {"DO": "10.5555/coasts"}
TIDES = {"TI": "A review of deep learning for wave forecasting", "PY": 2021, "AU": "Wang, Wei"}
PLACED = TIDES | {"JO": "Journal of Marine Science", "VL": 9, "IS": 1, "SP": 100}
CHAPTERS = [
    {
        "TY": "CHAP",
        "TI": title,
        "AU": "Author, First",
        "PY": 2019,
        "AB": f"Our shoreline has {title.lower()}.",
        **DOI,
    }
    for title in ("Sand dunes and their grasses", "Salt marsh birds in winter", "Cliff erosion by storms")
]

APART = {
    "chapters with their book's DOI": CHAPTERS,
    "numbered parts": [DOI | {"TI": f"Tides of the estuary, part {part}"} for part in ("I", "II")],
    "one word differs": [
        DOI | {"TI": f"Salt and {each} in sailors"} for each in ("hypertension", "hypotension")
    ],
    "a title that opens another": [DOI | {"TI": title} for title in ("Sleep", "Sleep and memory at sea")],
    **{
        " / ".join(titles): [DOI | {"TI": title, "AU": "Lin, Mei", "TY": kind} for title in titles]
        for kind, *titles in [
            ("JOUR", "Coastal sediment transport", "Coastal sediment transport II"),
            ("JOUR", "Coastal sediment transport", "Coastal sediment transport: Part 2"),
            ("JOUR", "Linear models", "Generalized linear models"),
            ("JOUR", "Small cell lung cancer in sailors", "Non-small cell lung cancer in sailors"),
            ("JOUR", "Microeconomic policy", "Macroeconomic policy"),
            ("JOUR", "小细胞肺癌的诊断与治疗进展", "非小细胞肺癌的诊断与治疗进展"),
            ("JOUR", "臺灣西部海岸的潮汐", "臺灣西部海岸的潮汐（續）"),
            ("JOUR", "Tides of the North Sea", "Erratum: Tides of the North Sea"),
            ("CHAP", "El Niño", "Tides"),
            ("CHAP", "Einleitung", "Die Gezeiten der Nordsee"),
            ("CHAP", "Tides of the North Sea", "Tides of the North Sea: exercises"),
        ]
    },
    "a monthly column": [TIDES | {"TY": "MGZN", "DA": f"2021/0{month}"} for month in (3, 4)],
    "journals with like names": [TIDES | {"JO": venue} for venue in ("Ecology", "Ecotoxicology")],
    "Chinese chapters": [DOI | {"TI": title} for title in ("潮汐的成因", "海岸侵蝕與防治")],
    "abstracts with their own PMIDs": [
        DOI | {"TI": title, "AN": f"PMID: {pmid}"}
        for pmid, title in enumerate(("Seasickness", "Deafness"), 1)
    ],
    "letters under one heading": [
        DOI | {"TI": "Ginger at sea", "AN": f"PMID: {pmid}", "AU": name}
        for pmid, name in enumerate(("Lin, A.", "Chen, B."), 1)
    ],
    "namesakes in two journals": [
        TIDES | {"JO": "Journal of Waves"},
        TIDES | {"AU": "Wang, Jing", "JO": "Ocean Letters"},
    ],
    "namesakes": [TIDES, TIDES | {"AU": "Wang, Jing"}],
    "sister journals": [TIDES | {"JO": venue} for venue in ("Nature", "Nature Communications")],
    "series of a journal": [TIDES | {"JO": f"北京大学学报({each}版)"} for each in ("医学", "哲学社会科学")],
    "a column in four issues": [PLACED | {"IS": issue} for issue in range(1, 5)],
    "two volumes": [PLACED, PLACED | {"VL": 10}],
    "two pages": [PLACED, PLACED | {"SP": 200}],
    "a newspaper's column": [TIDES | {"TY": "NEWS", "DA": f"2021/03/0{day}"} for day in (1, 8)],
    "an initial between two names": [TIDES, TIDES | {"AU": "Wang, Wen"}, TIDES | {"AU": "Wang, W."}],
    "no issue between two issues": [PLACED, PLACED | {"IS": 2}, TIDES],
    "a bare DOI among chapters": [*CHAPTERS[:2], DOI],
}
TOGETHER = {
    "abbreviations": [PLACED, PLACED | {"AU": "Wang W", "JO": "J. Mar. Sci.", "IS": "01"}, TIDES],
    "a hyphenated name": [TIDES | {"AU": f"Wang, {given}"} for given in ("Xiao-Ming", "Xiaoming", "X. M.")],
    "an acronym": [TIDES | {"JO": venue} for venue in ("PNAS", "Proc Natl Acad Sci U S A")],
    "a conference": [
        TIDES | {"JO": venue}
        for venue in ("NeurIPS 2021", "Advances in Neural Information Processing Systems 34")
    ],
    "a translated venue": [TIDES | {"JO": venue} for venue in ("海洋學刊", "Journal of Oceanography")],
    "a preprint": [PLACED, TIDES | {"JO": "arXiv preprint arXiv:2101.00001", "VL": "abs/2101.00001"}],
    "a retitled preprint": [
        {"TI": f"{word} networks for wave forecasting", "UR": "https://arxiv.org/abs/2101.00001"}
        for word in ("Deep", "Recurrent")
    ],
    "a subtitle": [DOI | {"TI": title} for title in ("Tides", "Tides: a history of their measurement")],
    "markup": [
        DOI | {"TI": title} for title in ("CO<sub>2</sub> in <i>Ulva</i>", "CO 2 inUlva", "CO₂ in Ulva")
    ],
    "a lost formula": [DOI | {"TI": f"Uptake of {gas}by giant kelp in cold water"} for gas in ("", "CO2 ")],
    "an article": [DOI | {"TI": title} for title in ("A tidal atlas", "Tidal atlas")],
    "a numbered chapter": [CHAPTERS[0] | {"SP": 7, "TI": title} for title in ("Dunes", "Chapter 2 - Dunes")],
    "spelling": [DOI | {"TI": f"{word} growth in cod"} for word in ("Tumour", "Tumor")],
    "a retraction's label": [DOI | TIDES, DOI | {"TI": f"RETRACTED: {TIDES['TI']}"}],
    "a Chinese title": [DOI | TIDES, DOI | {"TI": "深度學習於波浪預報之回顧", "AU": "王偉"}],
    "a German title": [DOI | TIDES, DOI | TIDES | {"TI": "Ein Überblick über die Vorhersage von Wellen"}],
    "a bare DOI": [DOI | TIDES, DOI],
}


@pytest.mark.parametrize(
    ("records", "count"),
    [*((each, len(each)) for each in APART.values()), *((each, 1) for each in TOGETHER.values())],
    ids=[*APART, *TOGETHER],
)
def test_records_are_one_work_unless_they_conflict(scholar, run, tmp_path, records, count):
    said = run(write_ris(tmp_path / "lib.ris", *records))
    assert f"0 bad, {len(records) - count} merged." in said
    assert len({each["unique_id"] for each in scholar.everything()}) == count


def test_each_chapter_has_an_id_of_its_own_in_any_order_and_the_doi_finds_them_all(scholar, run, tmp_path):
    files, seen = [write_ris(tmp_path / f"{n}.ris", each) for n, each in enumerate(CHAPTERS)], []
    for order in list(permutations(files))[::2]:
        empty_corpus()
        for file in order:
            run(file)
        seen.append({each["unique_id"]: each["title"] for each in scholar.everything()})
    assert seen[0] == seen[1] == seen[2]
    assert "paper:10.5555/coasts" in seen[0]
    for unique_id, title in seen[0].items():
        assert scholar.titles(filters=[where("unique_id", "EQ", unique_id)]) == [title]
    assert (
        len(scholar.titles(query=DOI["DO"]))
        == len(scholar.titles(filters=[where("doi", "EQ", DOI["DO"])]))
        == 3
    )
    asked = {
        "query": "shoreline",
        "sources": ["papers"],
        "search_depth": "fast",
    }
    assert len(scholar.client.post("/v1/search", json=asked).json()["results"]) == 3


def test_the_import_says_how_many_it_merged_and_the_command_says_which(scholar, run, tmp_path):
    first = write_ris(tmp_path / "first.ris", DOI | TIDES, CHAPTERS[0])
    assert "0 merged" in run(first)
    assert run(action="merged") == "No records were merged.\n"
    second = write_ris(tmp_path / "second.ris", TIDES | {"AU": "Wang W"})
    assert "1 merged.\n`kaiwu papers merged PATH`" in run(second)
    assert run(second, action="merged").splitlines()[1:] == [
        f"  {TIDES['TI']} | Wei Wang | 2021 [{first}]",
        f"  {TIDES['TI']} | W. Wang | 2021 [{second}]",
    ]


def write_pdf(path, *texts, heading=TITLE):
    path.write_bytes(pdf([heading, *lines(f"doi:{DOI['DO']}", y=130), *lines(*texts)]))
    return path


def test_a_supplement_does_not_hide_its_article(scholar, run, tmp_path):
    run(write_pdf(tmp_path / "article.pdf", "Limpets cling to the pier.", PROSE))
    run(write_pdf(tmp_path / "supplement.pdf", "Barnacles were counted by hand.", *[PROSE] * 9))
    [work] = scholar.everything()
    found = []
    for word in ("Limpets", "Barnacles"):
        [hit] = scholar.hits(word, mode="fast")
        assert word in scholar.get("content", doc_id=hit["doc_id"], offset=hit["offset"])["text"]
        scoped = scholar.hits("tide", mode="fast", filters={"doc_id": hit["doc_id"]})
        assert {each["doc_id"] for each in scoped} == {hit["doc_id"]}
        assert scholar.titles(filters=[where("doc_id", "EQ", hit["doc_id"])]) == [work["title"]]
        found.append(hit["doc_id"])
    assert sorted(found) == sorted([work["doc_id"], *work["other_doc_ids"]])


def test_a_pdf_with_a_poor_title_joins_its_record(scholar, run, tmp_path):
    write_pdf(tmp_path / "a.pdf", PROSE, PROSE, heading=(72, 100, "Original Research Article", 18))
    write_ris(tmp_path / "lib.ris", DOI | TIDES)
    run(tmp_path)
    assert [(each["title"], each["is_content_accessible"]) for each in scholar.everything()] == [
        (TIDES["TI"], True)
    ]


def test_the_scanned_pages_of_a_pdf_are_named(scholar, run, tmp_path):
    scan = [(0, 0, noise(1), 595, 842)]
    (path := tmp_path / "a.pdf").write_bytes(pdf([TITLE, *lines(PROSE, PROSE)], scan, scan))
    said = run(path)
    assert (
        f"{path}: These pages of the PDF are scans or pictures, or their fonts cannot be decoded, "
        "so text in them was not read: 2-3." in said
    )
    assert "Files read in part: 1." in said
