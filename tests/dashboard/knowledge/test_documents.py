import pytest
import time_machine
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from accounts.models import Role
from billing.ledger import set_limits
from billing.models import RequestLog
from knowledge.models import Document, Storage
from tests.knowledge.calls import partly_scanned
from tests.support.browser import Visitor
from tests.support.console import colleague_of, queries_of
from tests.support.web import article

HOME = "/dashboard/knowledge"


def add_text(visitor, **fields):
    return visitor.open(f"{HOME}/text").submit(**{"title": "請假", "text": "特休每年十四天。", **fields})


def upload(visitor, files, **fields):
    return visitor.open(f"{HOME}/upload").submit(
        files=[SimpleUploadedFile(*f) for f in files.items()], **fields
    )


def search(visitor, query):
    return visitor.open(f"{HOME}/search").submit(query=query)


def first_link(visitor):
    return visitor.page.xpath("//main//a[contains(@href, '/documents/')]/@href")[0].partition("?")[0]


def test_a_text_is_added_found_read_and_deleted_and_each_step_is_charged_and_logged(owner, alice):
    assert "No documents yet" in owner.open(HOME).text
    assert "Added: 1. Updated: 0. Unchanged: 0. Credits spent: 1." in add_text(owner).text
    assert "Unchanged: 1. Credits spent: 0." in add_text(owner).text
    assert "特休每年十四天。" in owner.open(first_link(search(owner, "特休"))).text
    assert "No documents yet" in owner.submit().text
    assert "No document matches" in search(owner, "特休").text
    paid = RequestLog.objects.filter(organisation=alice.organisation, spent__gt=0).order_by("pk")
    assert list(paid.values_list("endpoint", "key"))[:2] == [("/v1/knowledge", None), ("/v1/search", None)]
    assert alice.spent == sum(row.spent for row in paid) / 1000


def test_files_keep_their_names_and_encoding_and_each_fails_by_itself(owner, alice):
    name = '手冊 100%25 "新".txt'
    upload(owner, {name: "茶葉的烘焙".encode("big5"), "tool.exe": b"\0"}, encoding="big5")
    assert "Added: 1." in owner.text
    assert "Not added: 1 tool.exe" in owner.text
    assert list(
        Document.objects.filter(organisation_id=alice.organisation.pk).values_list("name", "text")
    ) == [(name, "茶葉的烘焙")]
    assert "Choose at least one file" in upload(owner, {}).text


def test_pages_are_added_by_address_one_a_line(owner, site):
    url = site.page(
        "/tea", article("Oolong", "Oolong is a partly oxidised tea, grown high in the hills. " * 9)
    )
    owner.open(f"{HOME}/pages").submit(urls=f" {url} \r\n\r\n{site.url('/missing')}\r\n")
    assert "Added: 1." in owner.text
    assert f"Not added: 1 {site.url('/missing')}" in owner.text
    assert url in owner.open(first_link(owner.open(HOME))).page.xpath("//main//a/@href")


def test_a_refusal_is_explained_and_what_was_typed_is_kept(owner, alice):
    set_limits(alice.organisation.pk, credits=0)
    assert add_text(owner).status == 429
    assert "credits" in owner.page.xpath("//*[@role='alert']")[0].text
    assert owner.page.get_element_by_id("id_text").value.strip() == "特休每年十四天。"


def test_a_suspended_organisation_reaches_nothing(owner, alice):
    document = first_link(add_text(owner))
    alice.organisation.suspended = True
    alice.organisation.save()
    lists = [f"{HOME}/{name}" for name in ("crawls", "collections", "removed")]
    assert {owner.open(path).status for path in (HOME, document, f"{document}/versions", *lists)} == {403}
    fields = {"text": "x", "query": "x", "target": "hr", "id": document.rpartition("/")[2]}
    forms = ("text", "search", "move", "delete")
    assert {owner.post(f"{HOME}/{form}", **fields).status for form in forms} == {403}


def test_forms_that_spend_are_rate_limited(owner, monkeypatch):
    monkeypatch.setattr("dashboard.operations.POSTS_A_MINUTE", 1)
    with time_machine.travel(timezone.now(), tick=False):
        assert [add_text(owner).status, add_text(owner).status, search(owner, "x").status] == [200, 429, 429]


@pytest.mark.parametrize(("role", "status"), [(Role.MEMBER, 403), (Role.ADMIN, 200)])
def test_everyone_adds_and_reads_and_only_managers_delete(owner, role, status):
    colleague = colleague_of(owner, role)
    document = first_link(add_text(colleague))
    assert "特休" in colleague.open(document).text
    assert ("Delete" in colleague.text) == (status == 200)
    assert colleague.post(f"{document}/delete").status == status
    assert owner.open(document).status == (404 if status == 200 else 200)


def test_another_organisation_reaches_no_document(owner):
    document, bob = first_link(add_text(owner)), Visitor.signed_in()
    assert "請假" not in bob.open(HOME).text + search(bob, "特休").text
    assert (bob.open(document).status, bob.post(f"{document}/delete").status) == (404, 404)
    assert Visitor().open(document).path == "/accounts/login/"
    assert owner.open(document).status == 200


def test_a_documents_markup_stays_text(owner):
    markup = '"><script>alert(1)</script> [x](javascript:alert(1))'
    document = first_link(add_text(owner, title=markup, text=markup))
    for step in (
        lambda: owner,
        lambda: owner.open(f"{document}?format=markdown"),
        lambda: search(owner, "alert"),
    ):
        assert markup in step().text
        assert not owner.page.xpath("//body//script | //a[starts-with(@href, 'javascript')]")
    assert "Not added: 1" in add_text(owner, url="javascript:alert(1)").text


def test_a_long_document_is_read_a_page_at_a_time(owner):
    document = first_link(add_text(owner, text="Tea is grown here. " * 1100 + "The end."))
    assert "The end." not in owner.open(document).text
    assert "The end." in owner.open(document + owner.page.xpath("//a[@rel='next']/@href")[0]).text


def test_more_documents_take_more_pages_and_no_more_queries(owner):
    document = first_link(add_text(owner))
    few = [queries_of(owner, path) for path in (HOME, document)]
    upload(owner, {"rows.jsonl": b"\n".join(b'{"text": "Row %d."}' % number for number in range(50))})
    assert [queries_of(owner, path) for path in (HOME, document)] == few
    assert "請假" not in owner.open(HOME).text
    assert "請假" in owner.open(HOME + owner.page.xpath("//a[@rel='next']/@href")[0]).text
    assert "請假" in owner.open(f"{HOME}?page=99").text


def test_looking_at_the_pages_is_neither_logged_nor_entered_in_the_ledger(owner, alice):
    document = first_link(add_text(owner))
    assert [owner.open(path).status for path in (HOME, document, f"{HOME}/crawls")] == [200] * 3
    logged = RequestLog.objects.get(organisation=alice.organisation).request_id
    assert set(alice.account.entries.values_list("request_id", flat=True)) == {"", logged}


def texts_of(alice):
    return sorted(
        Document.objects.filter(organisation_id=alice.organisation.pk).values_list("text", flat=True)
    )


def replace_the_earlier(visitor):
    choices = visitor.page.xpath("//input[@type='radio' and @value!='']")
    return visitor.submit(**{choice.name: choice.get("value") for choice in choices})


def test_a_namesake_is_kept_beside_and_its_uploader_is_asked(owner, alice):
    upload(owner, {"README.md": b"hr"})
    assert "You already have documents with these names" in upload(owner, {"README.md": b"it"}).text
    assert ("Kept side by side: 1." in owner.submit().text, texts_of(alice)) == (True, ["hr", "it"])


def test_both_namesakes_can_be_read_without_leaving_the_question(owner):
    upload(owner, {"README.md": b"The first text."})
    links = upload(owner, {"README.md": b"The second text."}).page.xpath(
        "//fieldset//a[@target='_blank']/@href"
    )
    later, earlier = (owner.open(link).text for link in links)
    assert ("The first text." in earlier, "The second text." in later) == (True, True)


def test_choosing_to_replace_keeps_the_id_and_needs_no_second_upload_or_charge(owner, alice):
    document = first_link(add_text(owner, text="Fourteen days."))
    assert "Replaced: 1." in replace_the_earlier(add_text(owner, text="Twenty days.")).text
    assert ("Twenty days." in owner.open(document).text, texts_of(alice), alice.spent) == (
        True,
        ["Twenty days."],
        2,
    )
    assert first_link(search(owner, "twenty")) == document
    storage = Storage.objects.get(pk=alice.organisation.pk)
    assert (storage.documents, storage.bytes) == (1, Document.objects.get(organisation_id=storage.pk).size)


def test_a_member_who_may_not_delete_replaces_nothing(owner, alice):
    upload(owner, {"README.md": b"hr", "a.jsonl": b'{"id": "x", "text": "row"}'})
    member = colleague_of(owner, Role.MEMBER)
    upload(member, {"README.md": b"it", "a.jsonl": b'{"id": "x", "text": "other"}'})
    assert "Only an owner or an admin can replace" in member.text
    assert "a.jsonl:1 — it would replace a stored document" in member.text
    earlier, later = (
        Document.objects.get(organisation_id=alice.organisation.pk, text=t).uid for t in ("hr", "it")
    )
    assert member.post(f"{HOME}/namesakes", **{later: earlier}).status == 403
    assert "Replaced: 0." in Visitor.signed_in().post(f"{HOME}/namesakes", **{later: earlier}).text
    assert texts_of(alice) == ["hr", "it", "row"]


def test_what_was_left_out_of_a_file_is_shown(owner):
    assert (
        "Warnings: 1 a.pdf — These pages of the PDF are scans"
        in upload(owner, {"a.pdf": partly_scanned()}).text
    )


@pytest.mark.parametrize("has_ocr", [False, True])
def test_pictures_are_offered_only_where_ocr_can_read_them(owner, settings, has_ocr):
    settings.KAIWU_OCR = has_ocr
    page = owner.open(f"{HOME}/upload").reply.text
    assert ("PDF" in page, "PNG" in page, '".png"' in page) == (True, has_ocr, has_ocr)
