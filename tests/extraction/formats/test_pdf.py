from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfgen.canvas import Canvas

from extraction.formats.pdf import MAX_PAGES
from tests.extraction.documents import document, refusal
from tests.support.data import SHARED, needs_shared

PDF = "application/pdf"
pdfmetrics.registerFont(UnicodeCIDFont("STSong-Light"))


def pdf(*pages, title="", **options):
    """A page is a list of (x, distance from the top, text) with an optional size."""
    canvas = Canvas(out := BytesIO(), invariant=True, **options)
    canvas.setTitle(title)
    for lines in pages:
        for x, y, text, *size in lines:
            canvas.setFont("Courier" if text.isascii() else "STSong-Light", *size or [10])
            canvas.drawString(x, 842 - y, text)
        canvas.showPage()
    canvas.save()
    return out.getvalue()


def column(*lines, x=72, y=200):
    return [(x, y + 12 * n, line) for n, line in enumerate(lines)]


def read(*pages, **options):
    return document(pdf(*pages, **options), PDF)


@pytest.mark.parametrize("starts", [(72, 320), (40, 220, 400)], ids=["two", "three"])
@pytest.mark.parametrize(
    "order", [lambda line: line[1], lambda line: -line[0]], ids=["by rows", "right first"]
)
def test_columns_are_read_in_turn_however_they_were_drawn(starts, order):
    columns = [[f"column {c} says its line {n}" for n in range(6)] for c in range(len(starts))]
    lines = [line for x, texts in zip(starts, columns, strict=True) for line in column(*texts, x=x)]
    across = "A closing note that runs right across the page, under all columns."
    found = read([(72, 300, across), *sorted(lines, key=order), (150, 150, "Harbour report", 20)])
    assert found.text.split() == " ".join(["Harbour report", *map(" ".join, columns), across]).split()
    assert found.markdown.startswith("# Harbour report\n\n")


def test_a_table_is_read_by_rows():
    rows = [
        ("North pier to the island", "every hour from six"),
        ("South pier", "noon"),
        ("East pier", "closed"),
    ]
    lines = column(*(row[0] for row in rows)) + column(*(row[1] for row in rows), x=320)
    assert read(lines).text.splitlines() == [" ".join(row) for row in rows]


def test_chinese_lines_are_rejoined_and_paragraphs_kept_apart():
    lines = [
        "台风过后港口在星期一重新开放往返离",
        "岛的渡轮全部准时启航旅客陆续返家并",
        "恢复工作。",
        "第二段从这里开始。",
    ]
    found = read(column(*lines))
    assert found.text == f"{''.join(lines[:3])}\n\n{lines[3]}"
    assert found.language == "zh-Hans"


def test_characters_set_one_by_one_are_read_on_a_machine_without_their_font():
    canvas, text = Canvas(out := BytesIO()), "汉字逐个排版"
    canvas.beginForm("line")
    canvas.setFont("STSong-Light", 10)
    for place, character in enumerate(text):
        canvas.drawString(72 + 10 * place, 600, character)
    canvas.endForm()
    canvas.doForm("line")
    canvas.save()
    assert document(out.getvalue(), PDF).text == text


def test_vertical_chinese_is_read_downwards():
    lines = ["台风过后港口重新", "开放渡轮准时启航。"]
    drawn = [(400 - 20 * c, 200 + 10 * n, han) for c, line in enumerate(lines) for n, han in enumerate(line)]
    assert read(drawn).text == "".join(lines)


def test_a_broken_word_is_mended_and_a_compound_keeps_its_hyphen():
    found = read(
        column("The long-term plan for the har-", "bour is a matter of their long-", "term funding.")
    )
    assert found.text == "The long-term plan for the harbour is a matter of their long-term funding."


def test_radicals_become_the_characters_that_they_look_like():
    mapping = b"3 beginbfchar <41> <2F00> <42> <2F08> <43> <2ED3> endbfchar"
    body = b"""%%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj 2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <<>> stream\nBT /F 10 Tf 72 400 Td (ABC) Tj ET\nendstream endobj
5 0 obj <</Type/Font/Subtype/Type1/BaseFont/Courier/ToUnicode 6 0 R>> endobj
6 0 obj <<>> stream\n%s\nendstream endobj trailer <</Root 1 0 R>>"""
    assert document(body % mapping, PDF).text == "一人长"


def test_running_heads_and_page_numbers_are_dropped():
    names = ["North", "South", "East"]
    pages = [
        [
            (72, 40, "Harbour report"),
            (450, 40, f"Sheet {n + 7}"),
            (290, 800, f"- {n + 1} -"),
            (72, 100, f"{name} pier."),
        ]
        for n, name in enumerate(names)
    ]
    assert read(*pages).text == "North pier.\n\nSouth pier.\n\nEast pier."


def test_figures_at_the_edge_of_a_page_are_not_page_numbers():
    pages = [column("Fares", str(fare), str(fare + 5), y=780) for fare in (40, 70, 90)]
    assert read(*pages).text.split()[-2:] == ["90", "95"]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.sampled_from(["", "Short.", "# <b> a line that carries on overleaf"]), min_size=1).filter(any)
)
def test_offsets_divide_the_text_into_its_pages(texts):
    found = read(*(column(text, y=400) for text in texts))
    for whole, starts in ((found.text, found.text_page_starts), (found.markdown, found.markdown_page_starts)):
        pages = [whole[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
        assert [page.replace("\\", "").strip() for page in pages] == texts


def test_the_title_and_date_are_the_pages_before_the_files():
    lines = [
        (72, 100, "港口年度报告", 20),
        *column("发布日期：2024年5月20日", "台风过后港口在星期一重新开放。"),
    ]
    found = read(lines, title="Microsoft Word - draft.docx")
    assert (found.title, found.published) == ("港口年度报告", "2024-05-20")
    plain = read(column("The harbour is open."), title="Harbour notice")
    assert (plain.title, plain.author, plain.published) == ("Harbour notice", None, "2000-01-01")
    assert read(lines, title="港").title == "港口年度报告"
    assert read(column("The harbour is open."), title="上").title is None


def test_text_that_cannot_be_seen_is_dropped():
    assert read([(72, 200, "Shown."), (72, 300, "Tiny.", 0.1), (72, -50, "Outside.")]).text == "Shown."


def test_a_watermark_is_neither_text_nor_title():
    canvas = Canvas(out := BytesIO())
    canvas.drawString(72, 500, "The ferries ran on time.")
    canvas.rotate(45)
    canvas.setFontSize(60)
    canvas.drawString(400, 100, "DRAFT COPY")
    canvas.save()
    found = document(out.getvalue(), PDF)
    assert (found.title, found.markdown) == (None, "The ferries ran on time.")


def test_a_scan_fails_as_one_even_with_a_stamp(alice, site):
    canvas = Canvas(out := BytesIO())
    canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
    canvas.drawString(72, 20, "Scanned by an app")
    canvas.save()
    [result] = alice.extract(site.page("/scan.pdf", out.getvalue(), content_type=PDF)).json()["results"]
    assert result["error_code"] == "scanned_pdf"


def test_the_scanned_pages_of_a_typed_file_are_named(alice, site):
    canvas = Canvas(out := BytesIO())
    for number in range(1, 11):
        if number in (1, 9):
            canvas.drawString(72, 500, f"This typed page, number {number}, says when the ferries ran.")
        else:
            canvas.drawImage(ImageReader(Image.new("L", (8, 8))), 0, 0, 595, 842)
        canvas.showPage()
    canvas.save()
    url = site.page("/report.pdf", out.getvalue(), content_type=PDF)
    for source in ("fetch", "cache"):
        reply = alice.extract(url).json()
        [result] = reply["results"]
        assert (result["source"], "number 9" in result["content"]) == (source, True)
        assert result["warnings"][0].endswith("was not read: 2-8, 10.")
        assert reply["warnings"] == [f"{url}: {result['warnings'][0]}"]


def test_a_locked_blank_broken_or_endless_file_fails_with_that_reason():
    assert refusal(pdf(column("Secret."), encrypt="password"), PDF) == "locked_pdf"
    assert refusal(pdf([]), PDF) == "no_content"
    assert refusal(pdf(column("Cut short."))[:200], PDF) == "unreadable"
    assert refusal(pdf(*[[]] * (MAX_PAGES + 1)), PDF) == "too_many_pages"


@pytest.mark.parametrize("content_type", [PDF, "application/octet-stream", "text/html"])
def test_a_pdf_is_extracted_whatever_its_label(alice, site, content_type):
    url = site.page("/report", pdf(column("港口重新开放。")), content_type=content_type)
    assert alice.extract(url).json()["results"][0]["content"] == "港口重新开放。"


@needs_shared
@pytest.mark.parametrize(
    ("name", "phrase", "running_head"),
    [
        ("en/2020.acl-main.207.pdf", "including topic classification, citation prediction", "2271"),
        (
            "zh/cltc2022-track3-rank1-huang.pdf",
            "中文文本纠错（Chinese Text Correction）的重要性",
            "计算语言学",
        ),
    ],
)
def test_real_papers_read_as_prose(name, phrase, running_head):
    text = document((SHARED / "data/papers/pdf" / name).read_bytes(), PDF).text
    assert phrase in text
    assert running_head not in text.splitlines()
