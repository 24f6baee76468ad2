"""Adding, listing, reading and deleting documents through the real server."""

import gc
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError

from accounts.models import Scope
from billing.ledger import set_limits
from core.api.handler import ApiRequest
from extraction.uploads import MAX_BODY
from kaiwu.celery import prune
from knowledge import operation, orphans
from knowledge.models import Document, Storage
from tests.extraction.formats.test_pdf import column, pdf
from tests.extraction.formats.test_word import handbook
from tests.knowledge.calls import PATH, add, contents, lines, statuses, upload
from tests.support.server import eventually
from tests.support.web import article


def test_a_text_is_added_updated_read_and_deleted_and_only_changes_are_charged(owner):
    sent = [
        owner.post(PATH, json={"external_id": "茶", "text": text}).json() for text in ("烏龍", "烏龍", "紅茶")
    ]
    results = [reply["results"][0] for reply in sent]
    assert statuses(results) == ["added", "unchanged", "updated"]
    assert [(reply["usage"]["credits"], reply["searchable"]) for reply in sent] == [
        (1, True),
        (0, True),
        (1, True),
    ]
    [path] = {f"{PATH}/{result['id']}" for result in results}
    read = owner.get(path).json()
    assert (read["content"], read["revision"], read["url"].endswith(path)) == ("紅茶", 2, True)
    assert owner.get(PATH).json()["storage"] == {"used_bytes": read["bytes"], "limit_bytes": 100 * 2**20}
    assert [owner.delete(path).status_code, owner.delete(path).status_code] == [200, 404]
    assert (owner.get(PATH).json()["storage"]["used_bytes"], owner.spent) == (0, 2)


def test_pages_are_fetched_through_the_guard_and_labels_are_not_fetched(owner, site, canary):
    url = site.page("/茶", article("茶葉", "台灣的高山茶產在海拔一千公尺以上的茶園。" * 9))
    urls = [url, f"{url}?utm_source=x", site.url("/gone"), canary.url()]
    results = add(owner, {"text": "筆記", "url": canary.url("/notes")}, {"title": "空"}, urls=urls)
    assert [result["name"] for result in results] == [*urls, canary.url("/notes"), "空"]
    assert statuses(results) == ["added", "unchanged", "http_error", "forbidden_url", "added", "no_content"]
    assert (canary.connections, owner.spent) == (0, 2)
    site.page("/茶", article("茶葉", "凍頂烏龍茶產在南投縣鹿谷鄉的山坡上。" * 9))
    assert statuses(owner.post(PATH, json={"url": url}).json()["results"]) == ["updated"]


def test_each_file_goes_in_or_fails_by_name(owner):
    page = article("茶葉", "台灣的高山茶產在海拔一千公尺以上的茶園。" * 9)
    files = {
        "手冊.DOCX": (handbook(), "員工手冊"),
        "notes.MD": ("\ufeff# 筆記\r\n\r\n內容".encode(), "筆記"),
        "記事本.txt": ("你好\r\n".encode("utf-16"), "記事本"),
        "page.html": (
            page.replace("<head>", '<head><meta http-equiv="refresh" content="0;url=http://a.test">'),
            "茶葉",
        ),
        "report.pdf": (pdf(column("Tea in Taiwan"), title="Tea in Taiwan"), "Tea in Taiwan"),
        "damaged.txt": ("你好，".encode() * 9 + b"\xff", "wrong_encoding"),
        "no-mark.txt": ("hello".encode("utf-16-le"), "not_text"),
        "old.doc": (b"\xd0\xcf\x11\xe0" + bytes(99), "not_word"),
        "broken.pdf": (b"%PDF-1.7 and no more", "unreadable"),
        "photo.png": (b"\x89PNG", "not_a_picture"),
        "song.mp3": (b"ID3\x04\0\0", "unsupported_type"),
        "empty.jsonl": (b"\n", "no_content"),
    }
    reply = upload(owner, *((name, body) for name, (body, _) in files.items())).json()
    got = {result["name"]: result.get("title") or result["error_code"] for result in reply["results"]}
    assert got == {name: expected for name, (_, expected) in files.items()}
    assert (reply["success_count"], reply["failed_count"], owner.spent) == (5, 7, 5)


def test_a_file_keeps_its_name_when_its_field_has_the_same(owner):
    for text in ("old", "new"):
        files = {"手冊.docx": ("手冊.docx", handbook()), "notes.md": ("notes.md", f"# Notes\n\n{text}")}
        results = owner.post(PATH, files=files, data={"replace": "true"}).json()["results"]
    assert [result["name"] for result in results] == list(files)
    assert statuses(results) == ["unchanged", "updated"]
    for text in ("one", "two"):
        assert statuses(owner.post(PATH, files={"a.b": ("a.b", text)}).json()["results"]) == ["added"]


def test_what_an_editor_leaves_unseen_changes_nothing(owner):
    saved = ["# A\n\nb c  \nd", "\ufeff# A \r\n\t\r\nb\xa0c  \r\n\x1b[1md\x1b[0m\r\n"]
    results = [upload(owner, ("a.md", text.encode())).json()["results"][0] for text in saved]
    assert (statuses(results), contents(owner)) == (["added", "unchanged"], saved[:1])


def test_an_encoding_is_taken_from_the_caller_or_the_page(owner):
    upload(owner, ("a.txt", "許功蓋".encode("big5")), data={"encoding": "Big5"})
    upload(owner, ("a.html", f'<meta charset="gbk"><p>{"简体中文的内容。" * 9}'.encode("gbk")))
    assert contents(owner) == ["简体中文的内容。" * 9, "許功蓋"]
    assert upload(owner, ("a.txt", b"a"), data={"encoding": "hex"}).json()["field"] == "encoding"


def test_different_documents_under_one_name_never_replace_each_other(owner):
    upload(owner, ("a/README.md", b"1"), ("b/README.md", b"2"), ("README.md", b"3"), ("README.md", b"4"))
    upload(owner, ("rows.jsonl", lines({"title": "T", "text": "5"}, {"title": "T", "text": "6"})))
    upload(owner, ("other.jsonl", lines({"title": "T", "text": "7"})), ("blob", b"8"))
    upload(owner, ("blob", b"9"))
    for batch in ("ab", "cd", "dc"):
        add(owner, *({"title": "T", "text": text} for text in batch))
    add(owner, {"text": "e", "url": "https://a.test/faq#1"})
    add(owner, {"text": "f", "url": "https://a.test/faq#2"})
    assert ("".join(contents(owner)), owner.spent) == ("123456789abcdef", 15)


def test_a_retry_is_charged_once_whatever_its_boundary(owner):
    first, again, other = (
        upload(owner, ("a.txt", body), headers={"Idempotency-Key": "k"}) for body in (b"a", b"a", b"b")
    )
    assert (again.json(), again.headers["Idempotent-Replayed"]) == (first.json(), "true")
    assert (other.json()["code"], owner.spent) == ("idempotency_mismatch", 1)


def test_nothing_is_stored_without_the_credits_for_it(kaiwu):
    poor = kaiwu.customer(credits=1, scopes=Scope.values)
    reply = upload(poor, ("rows.jsonl", lines({"text": "a"}, {"text": "b"}))).json()
    assert (reply["code"], reply["credits_needed"], contents(poor)) == ("insufficient_credits", 2, [])


def test_the_storage_limit_holds_under_concurrency(owner):
    set_limits(owner.organisation.pk, storage_megabytes=1)
    with ThreadPoolExecutor(8) as threads:
        replies = threads.map(lambda n: add(owner, {"title": str(n), "text": "a" * 300_000})[0], range(8))
    assert sorted(statuses(replies)) == ["added"] * 3 + ["storage_full"] * 5
    assert (owner.get(PATH).json()["total"], owner.spent) == (3, 3)


def test_pages_of_the_list_cover_everything_even_while_it_is_deleted(owner):
    added = [result["id"] for result in add(owner, *({"text": str(n)} for n in range(5)))]
    seen, cursor = [], ""
    while cursor is not None:
        page = owner.get(PATH, params={"limit": 2, "cursor": cursor}).json()
        seen += [owner.delete(f"{PATH}/{entry['id']}").json()["id"] for entry in page["documents"]]
        cursor = page["next_cursor"]
    assert seen == added[::-1]
    assert owner.get(PATH, params={"limit": "many"}).json()["field"] == "limit"


def test_documents_need_their_scope_and_are_their_tenants_alone(kaiwu, owner, alice):
    path = f"{PATH}/{add(owner, {'title': 'T', 'text': 'mine'})[0]['id']}"
    outsider = kaiwu.customer(scopes=Scope.values)
    assert [outsider.get(path).status_code, outsider.delete(path).status_code] == [404, 404]
    assert statuses(add(outsider, {"title": "T", "text": "theirs"})) == ["added"]
    assert (contents(owner), contents(outsider)) == (["mine"], ["theirs"])
    reader = kaiwu.customer(scopes=[Scope.KNOWLEDGE_READ])
    refused = [alice.get(PATH), alice.get(path), reader.delete(path), reader.post(PATH, json={"text": "a"})]
    assert {reply.json()["code"] for reply in refused} == {"insufficient_scope"}


def test_free_calls_count_against_the_rate_limit(kaiwu):
    slow = kaiwu.customer(rate=3, scopes=Scope.values)
    replies = [slow.get(PATH), slow.get(f"{PATH}/none"), slow.delete(f"{PATH}/none"), slow.get(PATH)]
    assert [reply.status_code for reply in replies] == [200, 404, 404, 429]


def test_this_path_alone_takes_a_large_body_up_to_its_limit(owner):
    padded = b'{"text": "a"' + b" " * 2_000_000 + b"}"
    assert owner.post(PATH, content=padded).json()["success_count"] == 1
    assert "1048576 bytes" in owner.post("/v1/search", content=padded).json()["error"]
    assert f"{MAX_BODY} bytes" in owner.post(PATH, content=bytes(MAX_BODY + 1)).json()["error"]


def test_a_caller_who_may_not_add_is_refused_before_the_body_is_taken(kaiwu, alice):
    for key, status in (("none", b"401"), (alice.secret, b"403")):
        head = f"POST {PATH} HTTP/1.1\r\nHost: localhost\r\nX-API-Key: {key}\r\nContent-Length: {MAX_BODY}\r\n\r\n"
        with socket.create_connection(("127.0.0.1", alice.base_url.port), timeout=10) as connection:
            connection.sendall(head.encode() + bytes(2**20 + 1))
            assert connection.recv(12).endswith(status)


@pytest.mark.parametrize("ending", [b"", b"\r\n--b\r\nno header\r\n\r\n"])
def test_an_upload_that_is_cut_short_stores_nothing(owner, ending):
    body = b'--b\r\nContent-Disposition: form-data; name="f"; filename="a.txt"\r\n\r\nhalf' + ending
    reply = owner.post(PATH, content=body, headers={"Content-Type": "multipart/form-data; boundary=b"})
    assert ("cut short" in reply.json()["error"], contents(owner)) == (True, [])


def test_deleting_an_organisation_deletes_its_documents_and_no_others(kaiwu, owner):
    leaver = kaiwu.customer(scopes=Scope.values)
    kaiwu.customers.remove(leaver)
    for customer in (owner, leaver):
        add(customer, {"text": "a"})
    theirs = leaver.organisation.pk
    leaver.organisation.delete()
    assert not Document.objects.filter(organisation_id=theirs).exists()
    assert not Storage.objects.filter(pk=theirs).exists()
    assert contents(owner) == ["a"]


def test_the_worker_finishes_a_deletion_that_was_cut_short(kaiwu, monkeypatch):
    leaver, owner = (kaiwu.customer(scopes=Scope.values) for _ in range(2))
    kaiwu.customers.remove(leaver)
    for customer in (owner, leaver):
        add(customer, {"text": "a"})
    theirs = Document.objects.filter(organisation_id=leaver.organisation.pk)
    with monkeypatch.context() as crashed:
        crashed.setattr(orphans, "delete_all", lambda _organisation_id: None)
        leaver.organisation.delete()
    of_another_database = Storage.objects.create(pk=10**9)
    assert theirs.exists()
    prune()
    assert (theirs.exists(), contents(owner), of_another_database.delete()[0]) == (False, ["a"], 1)


def test_documents_that_were_stored_before_the_database_failed_get_their_reply(owner, monkeypatch):
    def fail(_caller):
        raise OperationalError

    monkeypatch.setattr(operation, "unindexed_uids", fail)
    reply = owner.post(PATH, json={"documents": [{"text": "a"}]}).json()
    assert (reply["success_count"], reply["searchable"], reply["usage"]["credits"]) == (1, False, 1)


def test_a_body_is_let_go_without_waiting_for_the_collector(owner):
    def requests_kept():
        requests = [each for each in gc.get_objects() if type(each) is ApiRequest]
        return [request for request in requests if request.headers.get("X-Mark") == "let go"]

    gc.disable()
    try:
        reply = owner.post(PATH, json={"title": "茶", "text": "烏龍"}, headers={"X-Mark": "let go"})
        assert statuses(reply.json()["results"]) == ["added"]
        assert owner.head(PATH).status_code == 200
        eventually(lambda: not requests_kept())
    finally:
        gc.enable()


@pytest.mark.parametrize("fields", [{}, {"encoding": "gb18030"}, {"encoding": "big5"}])
def test_big5_and_gbk_files_of_one_upload_are_each_read_rightly(owner, fields):
    texts = {
        "big5": "員工請假須於三日前提出申請，並經主管核准。",
        "gbk": "员工请假须于三日前提出申请，并经主管批准。",
    }
    files = [(f"{code}.txt", text.encode(code)) for code, text in texts.items()]
    files += [(f"{code}.jsonl", lines({"text": text}).encode(code)) for code, text in texts.items()]
    upload(owner, *files, data=fields)
    assert contents(owner) == sorted([*texts.values()] * 2)
