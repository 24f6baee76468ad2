import pytest

from extraction.document import Omission, place_at
from extraction.formats.office.compound import packed
from tests.extraction.documents import document
from tests.extraction.formats.samples import deck, edited, epub, failure, read, run, sample, word

NAMES = [
    "rules.docx",
    "rules.doc",
    "rules.odt",
    "rules.rtf",
    "book.xlsx",
    "book.xls",
    "book.ods",
    "deck.pptx",
    "deck.ppt",
    "deck.odp",
]


@pytest.mark.parametrize("name", ["deck.pptx", "deck.ppt", "deck.odp"])
def test_a_presentation_is_read_slide_by_slide(name):
    found = read(name, sample(name))
    assert (
        found.text == "年度計畫\n\n先講結論\n\n濃度\n\n細菌數是 10⁵\n\n成績\n\n姓名 | 國文 | 數學\n| 80 | 90"
    )
    assert (found.title, found.omissions) == ("年度計畫", (Omission("hidden_slides", {"names": "2"}),))
    places = [
        place_at(found.text.index(word), found.text_page_starts, found.places)
        for word in ("結論", "細菌", "90")
    ]
    assert places == [("slide", 1), ("slide", 3), ("slide", 4)]


def test_a_damaged_slide_is_named_and_the_rest_keep_their_numbers():
    found = read("a.pptx", edited(deck(), "ppt/slides/slide3.xml", lambda xml: xml[:300]))
    assert found.places == (("slide", 1), ("slide", 4))
    assert Omission("damaged_parts", {"names": "3"}) in found.omissions


def test_a_book_is_read_in_order():
    body = epub(
        "<h1>一</h1><p>10<sup>5</sup>，2<span class='up'>8</span></p>",
        "<p><ruby>臺<rt>ㄊㄞˊ</rt></ruby>灣</p>",
    )
    assert read("a.epub", body).text == "一\n\n10⁵，2⁸\n\n臺灣"


@pytest.mark.parametrize(
    ("sheet", "attributes", "shown"),
    [
        (".a { font-size: .7em; vertical-align: top }", 'class="a"', "10³"),
        ("span.a, .c { vertical-align: text-top } .b { font-size: smaller }", 'class="a b"', "10³"),
        ("", 'style="vertical-align: super"', "10³"),
        ("", 'style="font-size: 70%; vertical-align: -0.25em"', "10₃"),
        (".a { display: inline-block; vertical-align: top }", 'class="a"', "103"),
        (".a { font-size: 80%; vertical-align: 0 }", 'class="a"', "103"),
    ],
)
def test_a_book_may_raise_text_by_any_style(sheet, attributes, shown):
    assert read("a.epub", epub(f"<p>10<span {attributes}>3</span></p>", sheet=sheet)).text == shown


@pytest.mark.parametrize("name", NAMES)
def test_the_content_decides_the_format_and_half_a_file_is_refused(name):
    body = sample(name)
    assert document(body, "application/octet-stream") == document(body, "text/html") == read("a.doc", body)
    assert failure("a.odt", body[: len(body) // 2].rstrip(b"}\n")) == "damaged_file"


def test_a_file_with_a_password_is_refused_as_locked():
    assert failure("a.xlsx", packed({"EncryptedPackage": b"x", "EncryptionInfo": b"x"})) == "locked_file"
    odt = edited(
        sample("rules.odt"), "META-INF/manifest.xml", lambda xml: xml + b"<manifest:encryption-data/>"
    )
    assert failure("a.odt", odt) == "locked_file"


def test_nothing_outside_the_file_is_read(site, tmp_path):
    (secret := tmp_path / "secret").write_text("秘密")
    entities = (
        f'<!DOCTYPE a [<!ENTITY a SYSTEM "{secret.as_uri()}"><!ENTITY b SYSTEM "{site.page("/b", "秘密")}">]>'
    )

    def with_entities(xml):
        return xml.replace(b"<w:document", entities.encode() + b"<w:document").replace(b"HERE", b"&a;&b;")

    def with_link(xml):
        link = f'<Relationship Id="x" Type="a/footnotes" Target="{site.page("/c", "秘密")}" TargetMode="External"/>'
        return xml.replace(b"</Relationships>", link.encode() + b"</Relationships>")

    body = edited(word(run("本文"), run("HERE")), "word/document.xml", with_entities)
    text = read("a.docx", edited(body, "word/_rels/document.xml.rels", with_link)).text
    assert (text[:2], "秘密" in text, site.requests) == ("本文", False, [])


def test_an_exponent_in_a_speakers_notes_is_kept():
    raised = b'10</a:t></a:r><a:r><a:rPr baseline="30000"/><a:t>5'
    body = edited(deck(), "ppt/notesSlides/notesSlide1.xml", lambda xml: xml.replace("結論".encode(), raised))
    assert "先講10⁵" in read("a.pptx", body).text


def test_a_row_whose_deletion_is_tracked_is_left_out():
    row = "<w:tr><w:trPr>{}</w:trPr><w:tc><w:p>{}</w:p></w:tc></w:tr>"
    rows = row.format("", run("留")) + row.format('<w:del w:id="1" w:author="a"/>', run("刪"))
    assert read("a.docx", word(f"<w:tbl>{rows}</w:tbl>")).text == "留"
