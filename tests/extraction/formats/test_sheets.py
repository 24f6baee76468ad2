import csv
import re
from io import StringIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.comments import Comment
from openpyxl.styles import Font

from extraction.document import Omission, place_at
from extraction.formats import grids
from tests.extraction.documents import document
from tests.extraction.formats.samples import (
    DISPLAYED,
    MOMENT,
    add_chart,
    book,
    edited,
    failure,
    left_out,
    read,
    sample,
    sheet_of,
)

TABLE = "| 姓名 | 部門 | 金額 |\n| --- | --- | --- |\n| 甲 | 研發部 | 1,200 |\n| 乙 |  | 80 |"
CLEAN = '姓名,部門,金額\n甲,研發部,"1,200"\n乙,,80\n'


@pytest.mark.parametrize("name", ["book.xlsx", "book.xls", "book.ods"])
def test_a_workbook_gives_what_is_displayed_sheet_by_sheet(name):
    found = read(name, sample(name))
    values = "\n".join(
        f"| 第{number}項 | {shown} |" for number, (_value, _code, shown) in enumerate(DISPLAYED)
    )
    assert found.markdown == (
        f"## 格式\n\n各種格式\n\n| 項目 | 值 |\n| --- | --- |\n{values}\n\n"
        "## 分店\n\n| 區 | 市 | 店數 |\n| --- | --- | --- |\n| 北 | 台北 | 12 |\n| 北 | 新北 | 9 |"
    )
    assert found.omissions == (
        Omission("hidden_cells", {"names": "格式, 分店"}),
        Omission("hidden_sheets", {"names": "薪資"}),
    )
    places = [
        place_at(found.text.index(word), found.text_page_starts, found.places) for word in ("007", "新北")
    ]
    assert places == [("sheet", "格式"), ("sheet", "分店")]


@pytest.mark.parametrize(
    ("font", "number", "shown"),
    [
        ("新細明體", 27, "113/5/7"),
        ("新細明體", 58, "113年5月7日"),
        ("新細明體", 55, "下午02時30分"),
        ("等线", 57, "2024年5月"),
        ("宋体", 58, "5月7日"),
        ("Calibri", 31, "2024年5月7日"),
        ("Calibri", 57, "2024年5月7日 14:30:00"),
    ],
)
def test_a_built_in_chinese_date_follows_the_workbooks_region(font, number, shown):
    def restyled(xml):
        return xml.replace(b'<xf numFmtId="164"', b'<xf numFmtId="%d"' % number).replace(
            b"Calibri", font.encode()
        )

    assert read("a.xlsx", edited(sheet_of([MOMENT]), "xl/styles.xml", restyled)).text == f"Sheet\n\n{shown}"


def test_an_empty_row_ends_a_table_only_before_another():
    rows = [["名", "數"], ["甲", 1], [], ["乙", 2], [], ["去年"], ["名", "量"], ["丙", 3]]
    assert (
        read("a.xlsx", sheet_of(*rows)).text == "Sheet\n\n名 | 數\n甲 | 1\n乙 | 2\n\n去年\n\n名 | 量\n丙 | 3"
    )


def test_notes_and_charts_are_read_and_formulas_without_values_are_named():
    def change(sheet):
        sheet["B2"].comment = Comment("含稅", "a")
        add_chart(sheet)

    found = read("a.xlsx", sheet_of(["店", "業績"], ["甲", 5], ["合計", "=B2"], change=change))
    assert found.text.endswith("各店業績\n\nB2: 含稅")
    assert left_out(found) == {"uncalculated"}


def test_a_damaged_sheet_is_named_and_the_rest_are_read():
    found = read("a.xlsx", edited(book(), "xl/worksheets/sheet1.xml", lambda xml: xml[:900]))
    assert found.text.startswith("分店")
    assert Omission("damaged_parts", {"names": "格式"}) in found.omissions


def test_too_many_cells_are_refused(monkeypatch):
    far_apart = sheet_of(["a"], change=lambda sheet: sheet.cell(1_000_000, 16_000, "b"))
    assert failure("a.xlsx", far_apart) == failure("a.csv", b"," * 3000 + b"a\n" * 3000) == "too_many_cells"
    monkeypatch.setattr(grids, "MAX_CELLS", 8)
    files = {
        "a.csv": CLEAN.encode() * 2,
        **{name: sample(name) for name in ("book.xlsx", "book.xls", "book.ods")},
    }
    assert {failure(*file) for file in files.items()} == {"too_many_cells"}


@pytest.mark.parametrize(
    "body",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp950", "gbk")),
        *(CLEAN.replace("\n", end).encode() for end in ("\r\n", "\r", "\n\n", ",,\n")),
        *(f"姓名{s}部門{s}金額\n甲{s}研發部{s}1,200\n乙{s}{s}80".encode() for s in ";\t|"),
        'sep=;\n姓名 ; 部門; 金額\n甲; "研發部";1,200\n乙;;="80"\n;;\n\x1a'.encode(),
    ],
)
@pytest.mark.parametrize("label", ["text/csv", "application/vnd.ms-excel"])
def test_csv_reads_alike_however_it_was_saved_and_served(body, label):
    assert document(body, label).markdown == TABLE


@pytest.mark.parametrize("title", ["五月支出\n", "五月支出,,\n,,\n"])
def test_a_title_above_the_header_is_no_part_of_the_table(title):
    assert read("a.csv", (title + CLEAN).encode()).markdown == f"五月支出\n\n{TABLE}"


@pytest.mark.parametrize("above", ["支出\n五月\n\n", "支出\n月份：,五月\n"])
def test_several_lines_may_stand_above_the_header(above):
    title, month, table = read("a.csv", (above + CLEAN).encode()).markdown.split("\n\n")
    assert (title, month.removeprefix("月份： "), table) == ("支出", "五月", TABLE)


def test_a_quotation_mark_that_is_never_closed_is_refused():
    assert failure("a.csv", b'a,b\n1,"2\n3,4\n') == "unclosed_quote"


def test_a_web_page_that_is_called_excel_is_read():
    body = "<table><tr><th>名</th><th>數</th></tr><tr><td>甲</td><td>1</td></tr></table>".encode()
    assert "| 甲 | 1 |" in read("export.xls", body).markdown


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(
        st.lists(st.text('a1字,;"\n', min_size=1, max_size=5).map("x{}x".format), min_size=3, max_size=3),
        min_size=1,
        max_size=5,
    ),
    st.sampled_from(",;\t"),
)
def test_every_cell_of_a_csv_file_comes_back(rows, separator):
    rows = [["a", "b", "c"], *rows]
    csv.writer(saved := StringIO(), delimiter=separator).writerows(rows)
    lines = read("a.csv", saved.getvalue().encode()).text.split("\n")
    assert [line.split(" | ") for line in lines] == [
        [re.sub("\n+", " ", cell) for cell in row] for row in rows
    ]


def test_lines_within_quoted_cells_do_not_choose_the_separator():
    body = b'name,notes\r\nAda,"a;1\nb;2\nc;3"\r\n'
    assert read("a.csv", body).text == "name | notes\nAda | a;1 b;2 c;3"


def test_a_stray_quotation_mark_does_not_swallow_the_rows_up_to_the_next():
    assert failure("a.csv", b'a,b\n1,"2\n3,4\n5,"6",7\n') == "unclosed_quote"
    found = read("a.csv", b'a,b,c\n"x" y,"1\n""2""" ,3" pipe\n,"\n",4')
    assert found.text == 'a | b | c\nx y | 1 "2" | 3" pipe\n|  | 4'


def test_sheets_whose_names_differ_only_in_spaces_are_both_read():
    body = sheet_of(["甲"], change=lambda sheet: sheet.parent.create_sheet("Sheet ").append(["乙"]))
    assert read("a.xlsx", body).text == "Sheet\n\n甲\n\nSheet\n\n乙"


@pytest.mark.parametrize(
    ("value", "code", "shown"),
    [
        (-1234, "#,##0;[Red]#,##0", "-1,234"),
        (1234, "#,##0;[Red]#,##0", "1,234"),
        (-5, '"NT$"0_ ;[Red]"NT$"0\\ ;"-"', "-NT$5"),
        (-5, "0_);[Red]\\(0\\)", "(5)"),
        (-5, "0;[Red]-0", "-5"),
        (0, "yyyy/m/d", ""),
        (0, "h:mm", "0:00"),
    ],
)
def test_a_red_number_keeps_its_sign_and_day_zero_is_no_date(value, code, shown):
    body = sheet_of(["值", value], change=lambda sheet: setattr(sheet["B1"], "number_format", code))
    assert read("a.xlsx", body).text.removeprefix("Sheet\n\n值").strip(" |") == shown


def test_a_red_number_that_libreoffice_saved_keeps_its_sign():
    shown = [row.partition("|")[2].strip() for row in read("a.ods", sample("red.ods")).text.splitlines()[2:]]
    assert shown == ["-1,234", "1,234", "-NT$5", "(6)", "-7", "-25.0%", "虧損8", "-NT$9.00", "0"]


REPORT = (
    "<table><tr><th>名<th>數<tr><td>甲<td>1<tr><td>乙<td>2</table><p>以上金額均已含稅，如有疑問請洽財務部。</p>"
    "<table class=footer><tr><td>合計<td>3</table>"
)


@pytest.mark.parametrize("name", ["a.xls", "a.doc"])
@pytest.mark.parametrize(
    ("opening", "encoding"),
    [
        ("<html>", "utf-8"),
        ("<html>", "utf-16"),
        ("<meta charset=big5>", "cp950"),
        ("<style>{}</style>", "utf-8-sig"),
    ],
)
def test_a_report_that_was_exported_as_a_web_page_is_read_whole(name, opening, encoding):
    text = read(name, (opening.format("b {}" * 4000) + REPORT).encode(encoding)).text
    assert re.sub(r"\W", "", text) == "名數甲1乙2以上金額均已含稅如有疑問請洽財務部合計3"


@pytest.mark.parametrize(
    "opening", [b"MIME-Version: 1.0\n\n", b'<?xml version="1.0"?>\n<Workbook xmlns="a">']
)
def test_other_markup_that_is_called_excel_is_refused_by_name(opening):
    assert failure("a.xls", opening + b"<table><tr><td>=E5=90=8D") == "exported_markup"


def test_struck_out_text_and_the_notes_of_hidden_cells_are_left_out():
    def change(sheet):
        sheet["B1"].font = sheet["A2"].font = sheet["B3"].font = Font(strike=True)
        sheet.row_dimensions[5].hidden = sheet.column_dimensions["AB"].hidden = True
        for cell in ("A1", "A5", "AB1"):
            sheet[cell].comment = Comment("註", "")

    struck, plain = InlineFont(strike=True), InlineFont(b=True)
    rows = (
        ["甲", 9],
        ["舊", 1],
        ["丙", CellRichText("9", TextBlock(plain, "2"))],
        ["丁", CellRichText("3", TextBlock(struck, "9"))],
    )
    found = read("a.xlsx", sheet_of(*rows, change=change))
    assert re.sub(r"\W", "", found.text) == "Sheet甲1丙2丁3A1註"
    assert left_out(found) == {"hidden_text", "hidden_cells"}


def test_csv_that_is_called_excel_may_hold_html():
    assert read("a.xls", b"a,b\n1,<table>").text == "a | b\n1 | <table>"
