"""Office files made for the tests. `saved/` holds the first three as LibreOffice 7.4 saves them in other formats."""

import gzip
from datetime import datetime
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import openpyxl
import pptx
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from openpyxl.chart import BarChart, Reference

from extraction.document import NO_ADDRESS
from extraction.formats.table import format_of_name
from extraction.reader import read_document
from tests.extraction.documents import refusal

W = nsdecls("w", "m")
MOMENT = datetime.fromisoformat("2024-05-07T14:30")
DISPLAYED = [
    (MOMENT, '[$-404]e"年"m"月"d"日"', "113年5月7日"),
    (MOMENT, "[$-404]e/m/d;@", "113/5/7"),
    (MOMENT, '[$-404]gge"年"m"月"d"日"', "民國113年5月7日"),
    (MOMENT, 'yyyy"年"m"月"d"日"', "2024年5月7日"),
    (MOMENT, "[$-804]aaaa", "星期二"),
    (MOMENT, "yyyy/m/d h:mm", "2024/5/7 14:30"),
    (MOMENT, "d-mmm-yy", "7-May-24"),
    (MOMENT, "h:mm AM/PM", "2:30 PM"),
    (1.5, "[h]:mm", "36:00"),
    (0.256, "0.0%", "25.6%"),
    (1234.6, '"NT$"#,##0', "NT$1,235"),
    (7, "000", "007"),
]


def read(name, body):
    return read_document(body, format_of_name(name).media_types[0], NO_ADDRESS)


def failure(name, body):
    return refusal(body, format_of_name(name).media_types[0], NO_ADDRESS)


def left_out(document):
    return {omission.code for omission in document.omissions}


def sample(name):
    made = {"rules.docx": rules, "book.xlsx": book, "deck.pptx": deck}.get(name)
    return made() if made else gzip.decompress((Path(__file__).parent / "saved" / f"{name}.gz").read_bytes())


def as_bytes(file):
    file.save(saved := BytesIO())
    return saved.getvalue()


def zip_of(files):
    with ZipFile(saved := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return saved.getvalue()


def edited(body, name, change):
    archive = ZipFile(BytesIO(body))
    return zip_of(
        {
            each: change(archive.read(each)) if each == name else archive.read(each)
            for each in archive.namelist()
        }
    )


def word(*blocks):
    """Each block is the XML of a table, or of what a paragraph holds."""
    document = docx.Document()
    for block in blocks:
        add_xml(document, block)
    return as_bytes(document)


def add_xml(document, xml):
    whole = xml.replace("<w:tbl>", f"<w:tbl {W}>") if xml.startswith("<w:tbl>") else f"<w:p {W}>{xml}</w:p>"
    document.element.body.insert(-1, parse_xml(whole))


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def define_list(document, number, *levels, same_as=None):
    numbering = document.part.numbering_part.element
    xml = "".join(
        f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{style}"/><w:lvlText w:val="{label}"/></w:lvl>'
        for depth, (style, label) in enumerate(levels)
    )
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="{number}">{xml}</w:abstractNum>'))
    numbering.append(
        parse_xml(f'<w:num {W} w:numId="{number}"><w:abstractNumId w:val="{same_as or number}"/></w:num>')
    )


def numbered(paragraph, number, depth=0):
    xml = f'<w:numPr {W}><w:ilvl w:val="{depth}"/><w:numId w:val="{number}"/></w:numPr>'
    paragraph._p.get_or_add_pPr().append(parse_xml(xml))


def rules():
    document = docx.Document()
    define_list(document, 90, ("taiwaneseCountingThousand", "第%1條"), ("ideographLegalTraditional", "%2、"))
    define_list(document, 91, ("decimal", "第%1章"))
    raised, lowered = (f'<w:vertAlign w:val="{name}"/>' for name in ("superscript", "subscript"))
    numbered(document.add_heading("總則", 1), 91)
    numbered(document.add_paragraph("目的"), 90)
    document.add_paragraph("中間的段落")
    numbered(document.add_paragraph("範圍"), 90)
    numbered(document.add_paragraph("細項"), 90, 1)
    numbered(document.add_heading("請假", 1), 91)
    add_xml(document, run("濃度 10") + run("5", raised) + run(" 與 H") + run("2", lowered) + run("O"))
    add_xml(document, run("看得見") + run("秘密", "<w:vanish/>") + run("刪去", "<w:strike/>"))
    add_xml(
        document,
        f'<w:del w:id="1" w:author="a"><w:r><w:delText>舊的</w:delText></w:r></w:del>{run("新的")}',
    )
    guide = f"<w:ruby><w:rubyPr/><w:rt>{run('ㄊㄞˊ')}</w:rt><w:rubyBase>{run('臺')}</w:rubyBase></w:ruby>"
    add_xml(document, f"<w:r>{guide}</w:r>{run('灣')}")
    box = '<w:r><w:sym w:font="Wingdings" w:char="{}"/></w:r>'
    add_xml(document, box.format("F0FD") + run("素食 ") + box.format("F0A8") + run("葷食"))
    for cell, text in zip(
        document.add_table(2, 3)._cells, ["姓名", "國文", "數學", "", "80", "90"], strict=True
    ):
        cell.text = text
    return as_bytes(document)


def book(more_rows=0):
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.title = "格式"
    for row in (["各種格式"], [], ["項目", "值"]):
        sheet.append(row)
    for number, (value, code, _shown) in enumerate(DISPLAYED):
        sheet.append([f"第{number}項", value])
        sheet.cell(sheet.max_row, 2).number_format = code
    sheet.append(["秘密的列", 1])
    sheet.row_dimensions[sheet.max_row].hidden = True
    workbook.create_sheet("薪資").append(["秘密"])
    workbook["薪資"].sheet_state = "hidden"
    sheet = workbook.create_sheet("分店")
    for row in (["區", "市", "秘密的欄", "店數"], ["北", "台北", "x", 12], [None, "新北", "y", 9]):
        sheet.append(row)
    for number in range(more_rows):
        sheet.append([f"第{number}區", MOMENT, "z", number * 1.5])
    sheet.merge_cells("A2:A3")
    sheet.column_dimensions["C"].hidden = True
    return as_bytes(workbook)


def sheet_of(*rows, change=lambda sheet: None):
    workbook = openpyxl.Workbook()
    for row in rows:
        workbook.active.append(row)
    change(workbook.active)
    return as_bytes(workbook)


def add_chart(sheet):
    chart = BarChart()
    chart.title = "各店業績"
    chart.add_data(Reference(sheet, 2, 1, 2, 2))
    sheet.add_chart(chart)


def deck(more_slides=0):
    slides = (presentation := pptx.Presentation()).slides
    titles = ["年度計畫", "秘密", "濃度", "成績", *(f"附錄 {number}" for number in range(more_slides))]
    for title in titles:
        slides.add_slide(presentation.slide_layouts[5]).shapes.title.text = title
    slides[0].notes_slide.notes_text_frame.text = "先講結論"
    slides[1]._element.set("show", "0")
    line = slides[2].shapes.add_textbox(0, 2_000_000, 5_000_000, 500_000).text_frame.paragraphs[0]
    line.add_run().text = "細菌數是 10"
    (exponent := line.add_run()).text = "5"
    exponent.font._element.set("baseline", "30000")
    table = slides[3].shapes.add_table(2, 3, 0, 2_000_000, 6_000_000, 1_000_000).table
    for cell, text in zip(table.iter_cells(), ["姓名", "國文", "數學", "", "80", "90"], strict=True):
        cell.text = text
    return as_bytes(presentation)


def letter(text="請查收附件。", attachments=None):
    message = EmailMessage()
    message["Subject"], message["From"] = "五月報表", "財務部 <finance@example.com>"
    message["Date"] = "Tue, 07 May 2024 23:30:00 -0800"
    message.set_content(text)
    for name, content in (attachments or {}).items():
        message.add_attachment(content, "application", "octet-stream", filename=name)
    return message.as_bytes()


def epub(*chapters, sheet=".up { font-size: 60%; vertical-align: super }"):
    items = "".join(
        f'<item id="c{n}" href="{n}.xhtml" media-type="application/xhtml+xml"/>' for n in range(len(chapters))
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    pages = (f'<html xmlns="http://www.w3.org/1999/xhtml"><body>{each}</body></html>' for each in chapters)
    return zip_of(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:container">'
            '<rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
            "book.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><manifest>{items}</manifest>'
            f"<spine>{spine}</spine></package>",
            "style.css": sheet,
            **{f"{number}.xhtml": page for number, page in enumerate(pages)},
        }
    )
