from io import BytesIO

import docx
import pytest

from extraction.formats.table import BY_EXTENSION, PICTURE
from tests.knowledge.calls import contents
from tests.knowledge.crawling.sites import crawl, delivered, paths, put, redirect, robots, sitemap
from tests.support.scans import LINES, picture, sheet, tiff


@pytest.mark.parametrize("start", ["/docs/", "/docs", "/docs/guide/first.html", "/go"])
@pytest.mark.parametrize("declares_another", [False, True])
def test_a_crawl_of_a_folder_finds_the_folders_sitemap(alice, site, worker, start, declares_another):
    put(site, "/docs/")
    redirect(site, start, "/docs/") if start == "/go" else put(site, start)
    site.page("/docs/sitemap.xml", sitemap(put(site, "/docs/unlinked")))
    if declares_another:
        robots(site, f"Sitemap: {site.page('/main.xml', sitemap())}")
    reply = crawl(alice, site.url(start))
    assert (delivered(reply)[1:], reply["warnings"]) == (["/docs/unlinked"], [])


def test_a_map_lists_documents_of_every_format_but_no_pictures(alice, site):
    home = put(site, "/", *(f"/a{extension}" for extension in (*BY_EXTENSION, ".css")))
    listed = paths(alice.post("/v1/map", json={"url": home, "max_depth": 1}).json()["urls"])
    assert set(listed) == {"/", *(f"/a{each}" for each in BY_EXTENSION if each not in PICTURE.extensions)}


def test_a_crawl_reads_a_linked_word_file_and_passes_over_pictures_without_ocr(alice, site, worker):
    word = docx.Document()
    word.add_paragraph("The ferry leaves at nine.")
    word.save(out := BytesIO())
    site.page("/a.docx", out.getvalue(), content_type="application/octet-stream")
    reply = crawl(alice, put(site, "/", "/a.docx", "/a.png"))
    assert [result["content"].strip() for result in reply["results"][1:]] == ["The ferry leaves at nine."]


def test_a_crawl_reads_and_charges_linked_scans(ocr, kaiwu, keeper, site, worker):
    site.page("/a.tif", tiff(*LINES[:2]), content_type="image/tiff")
    site.page("/b.png", picture(sheet(LINES[2])), content_type="image/png")
    reply = crawl(keeper, home := put(site, "/", "/a.tif", "/b.png"), save_to_knowledge=True)
    assert [result.get("ocr_pages") for result in reply["results"]] == [None, 2, 1]
    assert {"\n\n".join(LINES[:2]), LINES[2]} < set(contents(keeper))
    assert reply["credits_spent"] == keeper.spent == 3 + 3 + 3

    waiting = kaiwu.customer(scopes=["crawl"])
    results = waiting.post("/compat/tavily/crawl", json={"url": home}).json()["results"]
    assert (results[2]["raw_content"], waiting.spent) == (LINES[2], 3 + 3)
