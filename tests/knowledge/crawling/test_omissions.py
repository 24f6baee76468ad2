"""What a map, a crawl or an add leaves out is said in its reply."""

import pytest

from knowledge.crawling import site as crawled_site
from tests.extraction.formats.samples import deck
from tests.knowledge.calls import add, partly_scanned, uploaded
from tests.knowledge.crawling.sites import crawl, html, put, robots, sitemap
from tests.knowledge.test_command import add as run_command
from tests.mcp.wire import use

pytestmark = pytest.mark.usefixtures("worker")


def declare(site, *paths):
    robots(site, "".join(f"Sitemap: {site.url(path)}\n" for path in paths))


def calendar(site):
    days = [f"/events/2026-{month:02}-{day:02}" for month in (1, 2) for day in range(1, 29)]
    put(site, "/", put(site, "/events/2025-12-31", *days))


OMISSIONS = {
    "A sitemap could not be read, so pages may be missing: SITE/a.xml": lambda site: declare(site, "/a.xml"),
    "A sitemap could not be read, so pages may be missing: SITE/": lambda site: declare(site, "/"),
    "could not be read, so pages may be missing: SITE/sitemap.xml": lambda s: s.page(
        "/sitemap.xml", "", status=500
    ),
    "more sitemaps than are read": lambda site: (
        declare(site, *(f"/empty.xml?{number}" for number in range(3))),
        site.page("/empty.xml", sitemap()),
    ),
    "more links than are read": lambda site: put(site, "/", *["/"] * 10_001),
    "Very long links": lambda site: put(site, "/", "/" + "a" * 2000),
    "like a loop": lambda site: put(site, "/", "/a/a/a/a"),
    "endless calendar": calendar,
    "Only the start of robots.txt": lambda site: robots(site, "#" * 600_000),
}


@pytest.mark.parametrize("said", OMISSIONS)
def test_a_map_and_a_crawl_say_what_they_passed_over(alice, site, monkeypatch, said):
    monkeypatch.setattr(crawled_site, "MAX_SITEMAP_FILES", 2)
    home = put(site, "/")
    OMISSIONS[said](site)
    for reply in (alice.post("/v1/map", json={"url": home}).json(), crawl(alice, home)):
        [warning] = reply["warnings"]
        assert said.replace("SITE", site.url()) in warning


def test_a_site_that_has_no_sitemap_gets_no_warning(alice, site):
    assert crawl(alice, put(site, "/"))["warnings"] == []
    site.page("/sitemap.xml", html("any address has a page"))
    assert "warnings" not in alice.post("/v1/map", json={"url": site.url()}).json()


def test_a_crawl_names_a_page_beyond_its_depth_and_a_map_one_that_it_could_not_read(alice, site):
    home = put(site, "/", put(site, "/a", "/", site.page("/deep", "", status=500)))
    assert [each.split()[-1] for each in crawl(alice, home, max_depth=1)["warnings"]] == [site.url("/deep")]
    [warning] = alice.post("/v1/map", json={"url": home}).json()["warnings"]
    assert warning == f"Some pages could not be read for their links, such as {site.url('/deep')}"


def test_the_other_doors_say_it_too(alice, site):
    asked = {"url": put(site, "/", "/a/a/a/a", *(f"/missing{number}" for number in range(7)))}
    for operation in ("map", "crawl"):
        assert "like a loop" in alice.post(f"/compat/tavily/{operation}", json=asked).json()["warnings"][0]
        assert "like a loop" in (told := use(alice, operation, **asked))
    assert "More pages failed than are named here: 2." in told


def test_scanned_pages_are_named_however_the_pdf_is_added(owner, site, tmp_path):
    (tmp_path / "a.pdf").write_bytes(body := partly_scanned())
    url = site.page("/a.pdf", body, content_type="application/pdf")
    results = [*uploaded(owner, ("a.pdf", body)), *add(owner, urls=[url]), *crawl(owner, url)["results"]]
    [[warning]] = {tuple(result["warnings"]) for result in results}
    assert "are scans or pictures" in warning
    assert f"a.pdf: {warning}" in run_command(owner.user.email, tmp_path)[0]
    assert owner.post("/compat/tavily/crawl", json={"url": url}).json()["warnings"] == [f"{url}: {warning}"]


def test_links_to_documents_are_followed_and_what_they_leave_out_is_said(owner, site):
    site.page("/a.pptx", deck(), content_type="application/octet-stream")
    _start, slides = crawl(owner, put(site, "/", "/a.pptx", "/a.css"))["results"]
    assert (slides["title"], slides["warnings"]) == (
        "年度計畫",
        ["These slides are hidden, and were left out: 2."],
    )
