import struct
import zlib
from base64 import b64encode
from email.message import EmailMessage
from zipfile import ZipInfo

import pytest

from extraction.document import Omission, place_at
from extraction.formats.unzipping import members_of
from tests.extraction.formats.samples import deck, failure, letter, read, zip_of


def test_an_email_is_read_with_its_attachments_and_one_that_fails_is_named():
    found = read(
        "a.eml",
        letter(attachments={"簡報.pptx": deck(), "壞.xlsx": b"PK\3\4", "a.zip": zip_of({"b.exe": "x"})}),
    )
    assert (found.title, found.author, found.published) == (
        "五月報表",
        "財務部 <finance@example.com>",
        "2024-05-07",
    )
    assert "請查收附件。\n\n# 簡報.pptx\n\n## 年度計畫" in found.markdown
    assert [(each.file, each.code) for each in found.omissions] == [
        ("簡報.pptx", "hidden_slides"),
        ("壞.xlsx", "damaged_file"),
        ("a.zip", "unsupported_type"),
    ]
    places = [
        place_at(found.text.index(word), found.text_page_starts, found.places) for word in ("查收", "細菌")
    ]
    assert places == [None, ("slide", 3)]


@pytest.mark.parametrize(
    "subject",
    [
        b"=?gb2312?B?%s?=" % b64encode("朱镕基的讲话全文记录".encode("gbk")),
        "朱镕基的讲话全文记录".encode("gbk"),
    ],
)
def test_an_email_in_an_old_encoding_gives_one_of_its_alternatives(subject):
    parts = "--b\n\n纯文本\n--b\nContent-Type: text/html; charset=gb2312\n\n<p>请阅读<b>镕</b>字的说明</p>\n--b--\n"
    found = read(
        "a.eml",
        b"Subject: %s\nContent-Type: multipart/alternative; boundary=b\n\n%s"
        % (subject, parts.encode("gbk")),
    )
    assert (found.text, found.omissions) == ("朱镕基的讲话全文记录\n\n请阅读镕字的说明", ())


def test_an_email_of_too_many_parts_is_refused():
    parts = b"--b\n\nx\n" * 200_000
    assert (
        failure("a.eml", b"Subject: a\nContent-Type: multipart/mixed; boundary=b\n\n" + parts)
        == "too_many_files"
    )


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.html", "a.eml"])
def test_what_may_be_a_user_defined_character_of_big5_is_named(name):
    head = b"Subject: a\n\n" if name == "a.eml" else b""
    before, after = (
        "本公司員工請假應事先填寫假單，申請人王".encode("big5"),
        "明已經主管核准。".encode("big5"),
    )
    assert read(name, head + before + after).omissions == ()
    doubt = Omission("user_defined", {"characters": b"\xfa\x41".decode("big5hkscs")})
    assert read(name, head + before + b"\xfa\x41" + after).omissions == (doubt,)


def test_an_email_that_is_cut_short_says_so():
    assert Omission("cut_short") in read("a.eml", letter(attachments={"a.txt": b"x" * 999})[:-300]).omissions


@pytest.mark.parametrize("encoding", ["cp950", "gbk", "utf-8"])
def test_names_in_an_archive_need_no_encoding(encoding):
    name = "人事規章/員工請假辦法.txt".encode(encoding)
    body = zip_of({"x" * len(name): "特休", "__MACOSX/._a.txt": "x", "Thumbs.db": "x"}).replace(
        b"x" * len(name), name
    )
    found = read("a.zip", body)
    assert (found.text, found.omissions) == ("人事規章/員工請假辦法.txt\n\n特休", ())


def test_archives_have_limits_that_nesting_does_not_multiply():
    assert failure("a.zip", zip_of({"a.txt": bytes(100_000_001)})) == "unpacks_too_large"
    assert failure("a.zip", zip_of({f"{number}.txt": "x" for number in range(1001)})) == "too_many_files"
    inner = zip_of({f"{number}.txt": "字" for number in range(600)})
    assert [each.code for each in read("a.zip", zip_of({"a.zip": inner, "b.zip": inner})).omissions] == [
        "too_many_files"
    ]
    body = zip_of({"a.zip": zip_of({"b.zip": zip_of({"c.txt": "最裡面"})})})
    assert "最裡面" in read("a.zip", body).text
    assert failure("a.zip", zip_of({"outer.zip": body})) == "nested_too_deep"


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp950") for name in ("報價單.txt", "附件1.txt", "許功蓋.txt", "甲.txt")),
        *((name, "gbk") for name in ("张三.txt", "合同.txt", "报价单.txt")),
        ("été.txt", "utf-8"),
    ],
)
def test_a_short_name_in_an_archive_is_not_garbled(name, encoding):
    stand_in = "x" * len(raw := name.encode(encoding))
    assert members_of(zip_of({stand_in: "1"}).replace(stand_in.encode(), raw)) == [(name, b"1")]


def test_the_name_that_an_archiver_repeats_in_unicode_is_used():
    member, field = ZipInfo("__.txt"), struct.pack("<BI", 1, zlib.crc32(b"__.txt")) + "見積.txt".encode()
    member.extra = struct.pack("<HH", 0x7075, len(field)) + field + b"\xfe\xca\0\0"
    assert members_of(zip_of({member: "1"})) == [("見積.txt", b"1")]


def test_no_two_files_of_an_archive_have_one_name():
    body = zip_of({"a b.txt": "1", "a b (2).txt": "2", "a  b.txt": "3"})
    assert [name for name, _content in members_of(body)] == ["a b.txt", "a b (2).txt", "a b (3).txt"]


def test_an_email_loses_no_alternative_in_silence():
    message = EmailMessage()
    message["Subject"] = "開會"
    message.set_content("三樓見")
    message.add_alternative('<img src="cid:1">', subtype="html")
    message.add_alternative("BEGIN:VCALENDAR", subtype="calendar")
    found = read("a.eml", message.as_bytes())
    assert (found.text, [each.file for each in found.omissions]) == ("開會\n\n三樓見", ["attachment.ics"])


@pytest.mark.parametrize(
    ("coding", "inner"), [(b"8bit", letter()), (b"base64", b64encode(letter()))], ids=["8", "64"]
)
def test_a_forwarded_message_is_read_whatever_its_name(coding, inner):
    head = b'Subject: Fw\nContent-Type: message/rfc822; name="Re: v1.2"\nContent-Transfer-Encoding: %s\n\n'
    found = read("a.eml", head % coding + inner)
    assert (found.text.endswith("請查收附件。"), found.omissions) == (True, ())
