import pytest

from tests.extraction.documents import CHINESE, document, page, refusal
from tests.extraction.formats.test_word import handbook, zipped
from tests.extraction.reading import WORDS, failure_of, read, text_of

REPORT = f"""<html lang="zh_TW"><head><title> 港口 重新開放 | 海報 </title>
<meta name="author" content="Harbour Desk">
<meta property="article:published_time" content="2024-05-20T08:00:00+08:00">
</head><body><nav><a href="/">Front page</a></nav><article><h2>Ferries</h2>
<p>{WORDS * 4} See the <a href="times">new <b>timetable</b></a> for 2*3 routes.</p>
<ul><li>North pier</li><li>South pier</li></ul>
<table><tr><th>Route</th><th>Fare</th></tr><tr><td>Island</td><td>40</td></tr></table>
</article><footer>© 2019</footer></body></html>"""


def html(words, head=""):
    return f"<html><head>{head}<title>{words}</title></head><body><p>{words}</p></body></html>"


async def test_an_article_becomes_markdown_with_its_links_and_tables(site):
    markdown = (await read(site.page("/news/a", REPORT))).document.markdown
    assert "## Ferries" in markdown
    assert f"]({site.url('/news/times')})" in markdown
    assert "| Island | 40 |" in markdown
    assert "Front page" not in markdown


async def test_text_is_the_same_extraction_without_markup(site):
    assert (await text_of(site.page("/", REPORT))).splitlines() == [
        "Ferries",
        f"{WORDS * 4} See the new timetable for 2*3 routes.",
        *["North pier", "South pier", "Route Fare", "Island 40"],
    ]


async def test_text_keeps_blocks_that_are_nested_in_cells(site):
    cell = "<p>Island</p><p>Daily <b>at</b> noon</p><blockquote>Book early</blockquote>"
    text = await text_of(site.page("/", REPORT.replace("Island", cell)))
    assert " ".join(text.split()).endswith("Route Fare Island Daily at noon Book early 40")


async def test_metadata_is_the_pages_own(site):
    found = (await read(site.page("/", REPORT))).document
    assert (found.title, found.author) == ("港口 重新開放", "Harbour Desk")
    assert (found.language, found.published) == ("en", "2024-05-20")


async def test_metadata_is_not_made_up(site):
    found = (await read(site.page("/", f"<html><body><p>{WORDS}</p><footer>© 2019</footer>"))).document
    assert (found.title, found.author, found.published, found.favicon) == (None, None, None, None)


@pytest.mark.parametrize(
    ("words", "encoding", "header", "head"),
    [
        ("今天天气很好", "gbk", "", '<meta charset="gbk">'),
        ("台灣天氣預報", "big5", "; charset=big5", ""),
        pytest.param("騰訊財報", "utf-8", "", f"<script>{'var a = 1;' * 5000}</script>", id="after a script"),
        ("朱镕基", "gbk", "; charset=gb2312", ""),
        ("朱镕基", "gbk", "", '<meta http-equiv="Content-Type" content="text/html; charset=gb2312">'),
        ("碁盤裏的恒心", "cp950", "; charset=big5", ""),
        ("我哋嘅香港", "big5hkscs", "", '<meta charset="big5">'),
        ("台灣天氣預報", "utf-16", "", ""),
    ],
)
async def test_chinese_text_arrives_intact(site, words, encoding, header, head):
    url = site.page("/", html(words, head).encode(encoding), content_type=f"text/html{header}")
    found = (await read(url)).document
    assert (found.title, found.text, found.markdown) == (words, words, words)


async def test_xhtml_may_declare_its_own_encoding(site):
    body = f'<?xml version="1.0" encoding="gbk"?>\n{html("今天天气很好")}'.encode("gbk")
    assert await text_of(site.page("/", body, content_type="application/xhtml+xml")) == "今天天气很好"


@pytest.mark.parametrize(
    "body", ["<p>今天休館</p>", "今天休館", "<!doctype html><title>公告</title><p>今天休館"]
)
async def test_a_page_without_its_optional_tags_is_read(site, body):
    assert await text_of(site.page("/", body)) == "今天休館"


async def test_plain_text_passes_through(site):
    url = site.page(
        "/", "  <b>台灣</b>\r\n\r\n天氣\r\n".encode("big5"), content_type="text/plain; charset=big5"
    )
    found = (await read(url)).document
    assert found.text == found.markdown == "  <b>台灣</b>\n\n天氣"


@pytest.mark.parametrize(
    ("body", "content_type"),
    [
        ("", "text/html"),
        ("<html><body><div> </div></body></html>", "text/html"),
        (" \n", "text/plain"),
    ],
)
async def test_a_page_with_no_text_is_a_failure(site, body, content_type):
    assert (await failure_of(site.page("/", body, content_type=content_type))).code == "no_content"


@pytest.mark.parametrize("content_type", ["text/html", "text/plain", ""])
@pytest.mark.parametrize(
    ("body", "code"),
    [
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not_a_picture"),
        (b"\x7fELF\2\1\1\0\0\0" + bytes(range(256)), "unreadable"),
        (b"%PDF-1.7\n1 0 obj", "unreadable"),
    ],
    ids=["png", "program", "pdf"],
)
async def test_a_mislabelled_binary_file_is_not_passed_off_as_text(site, body, code, content_type):
    assert (await failure_of(site.page("/", body, content_type=content_type))).code == code


def test_xhtml_may_close_a_script_in_its_own_tag():
    source = page(head='<title/><script src="a.js"/>')
    assert CHINESE in document(source, "application/xhtml+xml").text


def test_a_word_file_sent_as_a_download_is_read():
    assert document(handbook(), "application/octet-stream").title == "員工手冊"
    assert refusal(zipped("notes.exe", "x"), "application/octet-stream") == "unsupported_type"
