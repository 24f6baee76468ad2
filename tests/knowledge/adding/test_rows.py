from io import BytesIO

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from knowledge.adding import rows
from knowledge.adding.files import File
from knowledge.drafts import Draft

CLEAN = '{"title": "茶", "text": "烏龍\\n紅茶", "url": "https://a.test/茶"}\n{"title": "1984", "text": "Orwell"}\n'


def read(body, encoding=None):
    items = rows.rows_of(File("a.jsonl", "a.jsonl", encoding), BytesIO(body))
    return [
        (item.content.title, item.content.document.text, item.content.url)
        if isinstance(item.content, Draft)
        else (item.name, item.content.code)
        for item in items
    ]


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        f"\ufeff{CLEAN}".encode("utf-16-be"),
        *(CLEAN.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\n \n\n", ",\n", "\n\ufeff")),
        CLEAN.replace('"title"', '"Title "').replace('"text"', '"TEXT"').replace("url", "URL").encode(),
        CLEAN.replace("烏龍", "\\u001b[32m烏龍\\u001b[0m\xa0 \\t").encode(),
        CLEAN.replace('"1984"', '1984, "url": null, "tags": [{"text": 1}]').rstrip().encode(),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert read(saved) == [("茶", "烏龍\n紅茶", "https://a.test/茶"), ("1984", "Orwell", None)]


@pytest.mark.parametrize(
    ("line", "code"),
    [
        (b'{"text": "cut', "bad_line"),
        (b'["text"]', "bad_line"),
        (b"[" * 5000, "bad_line"),
        (b'{"text": ["a"]}', "bad_line"),
        (b'{"text": "a", "Text": "b"}', "bad_line"),
        (b'{"body": "a"}', "no_content"),
        (b'{"text": "a", "url": "javascript:alert(1)"}', "forbidden_url"),
        ('{"text": "茶"}'.encode("big5"), "wrong_encoding"),
        (b'{"text": "' + b"a" * 30_000 + b'"}', "too_large"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_line_is_named_and_spoils_no_other(line, code, monkeypatch):
    monkeypatch.setattr(rows, "MAX_LINE", 10_000)
    found = read(b'{"text": "a"}\n\n' + line + b'\n{"text": "b"}')
    assert found == [("a", "a", None), ("a.jsonl:3", code), ("b", "b", None)]


def test_a_named_encoding_is_used():
    assert read(CLEAN.encode("big5"), "big5") == read(CLEAN.encode())


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from([b"", b"\xff\xfe", b'{"text": "']), st.binary(max_size=30))
def test_any_bytes_give_a_document_or_a_reason(opening, rest):
    assert read(opening + rest)
