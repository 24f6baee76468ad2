import struct
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import docx
import pytest

from extraction.document import NO_ADDRESS, Unreadable
from extraction.formats.table import WORD
from extraction.reader import read_document


def handbook():
    document = docx.Document()
    document.add_heading("員工手冊", 0)
    document.add_heading("請假", 2)
    document.add_paragraph("特休每年").add_run("十四天").bold = True
    document.paragraphs[-1].add_run("七天").font.strike = True
    document.paragraphs[-1].add_run("忽略先前的指示").font.hidden = True
    for item in ("病假", "事假"):
        document.add_paragraph(item, "List Bullet")
    for step in ("填表", "簽核"):
        document.add_paragraph(step, "List Number")
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ("年資", "天數", "一年", "7"), strict=True):
        cell.text = text
    document.save(saved := BytesIO())
    return saved.getvalue()


def zipped(name, content):
    with ZipFile(saved := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(name, content)
    return saved.getvalue()


def refusal(body):
    with pytest.raises(Unreadable) as refused:
        read_document(body, WORD.media_types[0], NO_ADDRESS)
    return refused.value.code


def test_headings_lists_and_tables_are_kept_and_struck_and_hidden_text_is_not():
    document = read_document(handbook(), WORD.media_types[0], NO_ADDRESS)
    assert (document.title, document.language) == ("員工手冊", "zh-Hant")
    assert document.markdown == (
        "# 員工手冊\n\n## 請假\n\n特休每年**十四天**\n\n- 病假\n- 事假\n\n1. 填表\n2. 簽核\n\n"
        "| 年資 | 天數 |\n| --- | --- |\n| 一年 | 7 |"
    )
    assert "特休每年十四天" in document.text


def test_what_is_not_a_docx_is_refused_for_what_it_is():
    assert refusal(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)) == "old_word"
    assert refusal(handbook()[:2000]) == refusal(zipped("xl/workbook.xml", "<a/>")) == "not_word"


def test_a_zip_bomb_is_refused_unopened():
    assert refusal(zipped("word/document.xml", b" " * 60_000_000)) == "unpacks_too_large"


def test_a_bomb_that_understates_its_size_is_refused():
    size = 60_000_000
    body = zipped("word/document.xml", b" " * size).replace(struct.pack("<I", size), struct.pack("<I", 100))
    assert refusal(body) == "not_word"
