"""Every door reads the same formats."""

from extraction.formats import unzipping
from tests.extraction.formats.samples import book, deck, rules, zip_of
from tests.extraction.formats.test_pdf import column, pdf
from tests.knowledge.calls import statuses, uploaded
from tests.mcp.wire import use

TABLE = "品名,單價\n高山烏龍茶葉禮盒,1200\n".encode("cp950")


def locked(archive):
    """Mark the first member as encrypted, in its entry of the directory."""
    return archive.replace(b"PK\1\2\x14\3\x14\0\0", b"PK\1\2\x14\3\x14\0\1", 1)


def test_each_file_of_an_archive_is_a_document_and_fails_by_itself(owner):
    archive = locked(
        zip_of({"locked.txt": "x", "人事/規則.docx": rules(), "價目.csv": TABLE, "壞.xlsx": book()[:999]})
    )
    results = uploaded(owner, ("a.zip", archive), external_id="z")
    assert [result["name"] for result in results] == [
        "a.zip/locked.txt",
        "a.zip/人事/規則.docx",
        "a.zip/價目.csv",
        "a.zip/壞.xlsx",
    ]
    assert (statuses(results), owner.spent) == (["locked_file", "added", "added", "damaged_file"], 2)
    assert (results[2]["external_id"], len(results[1]["warnings"])) == ("z/價目.csv", 2)


def test_a_result_has_the_page_sheet_or_slide_of_its_passage(owner):
    pages = pdf(column("Tea grows on the hills."), column("Ferries leave the harbour at noon."))
    uploaded(owner, ("a.pptx", deck()), ("b.xlsx", book()), ("c.pdf", pages), ("d.csv", TABLE))
    for query, place in {
        "細菌數": {"slide": 3},
        "新北店數": {"sheet": "分店"},
        "ferries harbour": {"page": 2},
        "烏龍茶": {},
    }.items():
        first = owner.search(query, sources=["knowledge"], search_depth="fast").json()["results"][0]
        assert {name: first[name] for name in ("page", "sheet", "slide") if name in first} == place
    assert "slide 3" in use(owner, "search", query="細菌數", sources=["knowledge"], search_depth="fast")


def test_extract_takes_files_beside_urls_and_charges_for_those_read(alice, site):
    url = site.page(
        "/get",
        TABLE,
        content_type="application/octet-stream",
        headers={"Content-Disposition": "attachment; filename=a.csv"},
    )
    files = [("files", ("簡報.pptx", deck())), ("files", ("壞.docx", b"x")), ("files", ("a.exe", b"x"))]
    fields = {"urls": url, "format": "text", "max_chars": "30", "include_images": "True"}
    reply = alice.post("/v1/extract", files=files, data=fields, headers={"Accept-Language": "en"}).json()
    fetched, slides, *failed = reply["results"]
    assert fetched["content"] == "品名 | 單價\n高山烏龍茶葉禮盒 | 1200"
    assert (slides["url"], slides["source"], slides["title"], slides["images"]) == (
        "簡報.pptx",
        "upload",
        "年度計畫",
        [],
    )
    assert slides["next_start"] <= 30
    assert slides["warnings"] == ["These slides are hidden, and were left out: 2."]
    assert ([each["error_code"] for each in failed], reply["usage"]["credits"]) == (
        ["not_word", "unsupported_type"],
        2,
    )
    assert alice.post("/v1/extract", files=files * 7).json()["code"] == "too_many_urls"


def test_the_archives_of_one_call_share_a_limit(owner, monkeypatch):
    monkeypatch.setattr(unzipping, "MAX_ARCHIVE_BYTES", 1000)
    archives = [(f"{n}.zip", zip_of({"a.txt": "tea " * words})) for n, words in enumerate((150, 150, 50))]
    assert (statuses(uploaded(owner, *archives)), owner.spent) == (["added", "unpacks_too_large", "added"], 2)
