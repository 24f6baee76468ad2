"""Collections, the filter, selecting many, hits and versions."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import Role
from knowledge import store
from knowledge.models import Document
from tests.dashboard.knowledge.test_documents import HOME, add_text, first_link, search, texts_of, upload
from tests.extraction.formats.samples import sheet_of
from tests.knowledge.calls import lines
from tests.support.console import colleague_of


def add_rows(visitor, title, count, **fields):
    rows = lines(*({"title": f"{title} {number}", "text": f"{title} {number}."} for number in range(count)))
    return upload(visitor, {"rows.jsonl": rows.encode()}, **fields)


def documents(alice):
    return Document.objects.filter(organisation_id=alice.organisation.pk)


def address(visitor):
    return f"{visitor.path}?{visitor.reply.request['QUERY_STRING']}"


def values(visitor, name):
    return visitor.page.xpath(f"//main//input[@name='{name}']/@value")


def act_on(visitor, action, **fields):
    """Send the list's form as one of its two buttons does."""
    return visitor.post(
        f"{HOME}/{action}", **dict(visitor.page.get_element_by_id("selection").form_values()) | fields
    )


def open_hit(visitor):
    return visitor.open(visitor.page.xpath("//ol//h2/a/@href")[0].partition("#")[0])


def marked(visitor):
    return visitor.page.xpath("//mark/text()")


def test_a_document_is_filed_listed_by_collection_and_edited(owner, alice):
    typed = 'year: 2025\n部門：人事\ncode = 007\nopen: true\n"a:b": "12"'
    document = first_link(add_text(owner, collection=" HR ", metadata=typed, published="2025/3/1"))
    metadata = {"year": 2025, "部門": "人事", "code": "007", "open": True, "a:b": "12"}
    assert documents(alice).values_list("collection", "metadata", "published").get() == (
        "hr",
        metadata,
        "2025-03-01",
    )
    add_rows(owner, "Memo", 2)
    assert "default 2 Search Add hr 1" in owner.open(f"{HOME}/collections").text
    assert "Memo" not in owner.open(f"{HOME}?collection=hr").text

    owner.open(f"{document}/edit").submit(collection="it")
    assert documents(alice).get(collection="it").metadata == metadata
    owner.open(f"{document}/edit").submit(metadata="")
    assert documents(alice).get(collection="it").metadata == {}


@pytest.mark.parametrize(
    ("fields", "problem"),
    [
        ({"metadata": "no colon"}, "as a key, a colon and a value"),
        ({"metadata": "a: 1\na: 2"}, "is given twice"),
        ({"collection": "a,b"}, "must not hold a comma"),
        ({"published": "soon"}, "must be a date"),
    ],
)
def test_bad_filing_is_explained_and_adds_nothing(owner, alice, fields, problem):
    assert problem in add_text(owner, **fields).text
    assert texts_of(alice) == []


def test_selected_documents_are_moved_or_deleted_and_the_list_stays_where_it_was(owner, alice):
    add_rows(owner, "Memo", 60)
    add_rows(owner, "Rule", 3)
    owner.open(f"{HOME}?name=memo&page=2")
    assert "Moved to hr: 2." in act_on(owner, "move", id=values(owner, "id")[:2], target="HR").text
    assert "Deleted: 3." in act_on(owner, "delete", id=values(owner, "id")[2:5]).text
    assert ("name=memo&page=2" in address(owner), len(values(owner, "id"))) == (True, 7)
    owner.open(owner.page.xpath("//tbody/tr/th/a/@href")[0]).submit()
    assert ("name=memo&page=2" in address(owner), len(values(owner, "id"))) == (True, 6)
    assert "No document was selected." in act_on(owner, "delete").text


def test_all_that_match_takes_nothing_that_came_after_the_list_was_drawn(owner, alice):
    add_rows(owner, "Memo", 1)
    add_rows(owner, "Minute", 51, collection="hr")
    [everything] = values(owner.open(f"{HOME}?collection=hr"), "all")
    add_rows(owner, "Late", 1, collection="hr")
    documents(alice).filter(title="Memo 0").update(collection="hr")
    assert "Nothing was done" in owner.post(f"{HOME}/delete", all=everything, collection="hr").text
    documents(alice).filter(title="Memo 0").update(collection="default")
    assert "Deleted: 51." in owner.post(f"{HOME}/delete", all=everything, collection="hr").text
    assert texts_of(alice) == ["Late 0.", "Memo 0."]


def test_the_way_back_never_leaves_the_dashboard(owner):
    document = first_link(add_text(owner))
    assert owner.post(f"{document}/delete", next="//example.com/dashboard/knowledge?").path == HOME


def test_results_and_reports_are_seen_again_for_nothing(owner, alice):
    report = address(upload(owner, {"a.md": "特休十四天".encode(), "tool.exe": b"\0"}))
    results, spent = address(search(owner, "特休")), alice.spent
    assert "特休十四天" in owner.open(results).text
    assert "Not added: 1 tool.exe" in owner.open(report).text
    assert alice.spent == spent

    document = first_link(owner.open(results))
    owner.post(f"{document}/delete")
    assert "特休十四天" not in owner.open(results).text
    assert "Results that are no longer there: 1" in owner.text
    assert "It has been deleted" in owner.open(document).text
    assert (owner.status, len(owner.page.xpath("//nav[@class='sections']"))) == (404, 1)


def test_a_hit_far_into_a_document_opens_at_its_passage_until_the_document_changes(owner, alice):
    filler = "".join(f"Paragraph {number} is about the weather in the hills.\n\n" for number in range(1500))
    add_text(owner, text=f"{filler}The ferry leaves at noon.\n\n{filler}")
    link = address(open_hit(search(owner, "ferry")))
    assert "The ferry leaves at noon." in marked(owner)
    assert len(owner.page.xpath("//*[@id='passage']")) == 1
    assert "Paragraph 700 " not in owner.text

    documents(alice).update(fingerprint="another")
    assert ("has changed since the search" in owner.open(link).text, marked(owner)) == (True, [])


def test_a_hit_in_a_workbook_names_its_sheet_and_opens_at_its_row_under_the_column_names(owner):
    rows = [[f"Part {number}", number, "Taipei warehouse"] for number in range(900)]
    rows[800] = ["Gyroscope", 77, "Hualien"]
    upload(owner, {"stock.xlsx": sheet_of(["Item", "Count", "Where"], *rows)})
    assert "stock.xlsx Sheet " in search(owner, "gyroscope").text
    assert "Gyroscope" in marked(open_hit(owner))
    assert owner.page.xpath("//table//tr[1]/td/text()") == ["Item", "Count", "Where"]
    assert "Part 1 " not in owner.text


def test_the_batches_of_a_folder_keep_their_paths_and_make_one_report(owner, alice):
    def send(path, content, **fields):
        fields |= {"files": SimpleUploadedFile("file", content), "paths": path}
        headers = {"Accept": "application/json", "X-CSRFToken": owner.client.cookies["csrftoken"].value}
        return owner.client.post(f"{HOME}/upload", fields, headers=headers).json()

    first = send("hr/README.md", b"hr", has_more="true", left_out_unwanted="hr/.DS_Store", more_left_out=4)
    owner.open(send("it/README.md", b"it", report=first["report"])["next"])
    assert "Added: 2." in owner.text
    assert "Left out: 5 hr/.DS_Store — hidden" in owner.text
    assert sorted(documents(alice).values_list("name", flat=True)) == ["hr/README.md", "it/README.md"]
    assert "must not hold a comma" in send("a.md", b"a", collection="a,b")["error"]


def test_all_namesakes_are_replaced_at_once_and_one_is_compared_and_restored(owner, alice):
    upload(owner, {"a.md": b"Leave is 14 days.\n\nAsk first.", "b.md": b"one"})
    upload(owner, {"a.md": b"Leave is 20 days.\n\nAsk first.", "b.md": b"two"})
    assert "Replaced: 2." in owner.submit(all=owner.page.xpath("//button[@name='all']/@value")[0]).text
    versions = f"{HOME}/documents/{documents(alice).get(name='a.md').uid}/versions"
    owner.open(f"{versions}/1?show=changes")
    assert (owner.page.xpath("//del/text()"), owner.page.xpath("//ins/text()")) == (["14"], ["20"])
    assert "Leave is 14 days." in owner.open(f"{versions}/1").text
    assert "is restored" in owner.submit().text
    assert "already says" in owner.resend().text
    assert texts_of(alice) == ["Leave is 14 days.\n\nAsk first.", "two"]
    assert "no such version" in owner.post(f"{versions}/9/restore").text


def test_one_file_of_a_folder_is_replaced_from_its_page_by_a_manager(owner, alice):
    upload(owner, {"x": b"first"}, paths="hr/rules.md", collection="hr", metadata="year: 2025")
    form = owner.open(first_link(owner)).page.xpath("//a[contains(@href, 'replaces')]/@href")[0]
    assert colleague_of(owner, Role.MEMBER).open(form).status == 403
    assert "of the same kind" in owner.open(form).submit(files=SimpleUploadedFile("a.pdf", b"%PDF-1")).text
    assert "Updated: 1." in owner.submit(files=SimpleUploadedFile("rules (2).md", b"second")).text
    stored = documents(alice).values_list("name", "text", "collection", "metadata", "revision").get()
    assert stored == ("hr/rules.md", "second", "hr", {"year": 2025}, 2)


@pytest.mark.parametrize("text", ["third", "second"])
def test_a_file_is_replaced_from_its_page_whatever_its_namesakes_hold(owner, alice, text):
    for earlier in (b"first", b"second"):
        upload(owner, {"README.md": earlier})
    owner.open(f"{HOME}/upload?replaces={documents(alice).get(text='first').uid}")
    assert "Updated: 1." in owner.submit(files=SimpleUploadedFile("new.md", text.encode())).text
    assert list(documents(alice).order_by("pk").values_list("text", flat=True)) == [text, "second"]


def test_a_removed_document_says_so_and_is_restored_from_its_list(owner, alice):
    document = first_link(add_text(owner))
    store.remove(alice.organisation.pk, [documents(alice).get().uid])
    assert "This document was removed" in owner.open(document).text
    assert "Nothing has been removed" in owner.open(f"{HOME}/removed").submit().text
    assert "特休" in owner.open(document).text


def test_a_version_offers_a_comparison_only_while_there_is_a_current_one(owner, alice):
    upload(owner, {"rules.md": b"first"})
    uid = documents(alice).get().uid
    owner.open(f"{HOME}/upload?replaces={uid}").submit(files=SimpleUploadedFile("rules.md", b"second"))
    version = f"{HOME}/documents/{uid}/versions/1"
    assert "Compare" in owner.open(version).text
    store.remove(alice.organisation.pk, [uid])
    assert ("first" in owner.open(version).text, "Compare" in owner.text) == (True, False)


def test_a_limited_member_sees_no_trace_of_another_collection(owner, alice):
    removed, kept = (first_link(add_text(owner, title=t, text="Wages.", collection="payroll")) for t in "ab")
    results = address(search(owner, "wages"))
    store.remove(alice.organisation.pk, [removed.rpartition("/")[2]])
    member = colleague_of(owner, Role.MEMBER)
    member.membership.collections = frozenset(["it"])
    member.membership.save()
    assert "Added: 1." in add_text(member).text
    assert documents(alice).get(title="請假").collection == "it"

    lists = [f"{HOME}{end}" for end in ("", "/collections", "/removed", "/search", "/upload", "/crawl")]
    hidden = [each + end for each in (removed, kept) for end in ("", "/versions", "/versions/1")]
    for path in *lists, results, *hidden:
        assert member.open(path).status == (404 if path in hidden else 200)
        assert not any(word in member.reply.text for word in ("payroll", "Wages", "was removed")), path
