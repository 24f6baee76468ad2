"""What replaces a document, and what is added beside it."""

import pytest

from tests.knowledge.calls import PATH, add, contents, lines, statuses, upload, uploaded
from tests.knowledge.crawling.sites import html, put, redirect
from tests.knowledge.test_command import add as run_command
from tests.knowledge.test_command import write

SENDERS = {
    "file": lambda owner, text, **fields: uploaded(owner, ("README.md", text), **fields),
    "title": lambda owner, text, **fields: add(owner, {"title": "備忘", "text": text}, **fields),
    "url": lambda owner, text, **fields: add(owner, {"url": "https://a.test/", "text": text}, **fields),
    "row": lambda owner, text, **fields: uploaded(
        owner, ("a.jsonl", lines({"title": "T", "text": text})), **fields
    ),
}
each_kind_of_name = pytest.mark.parametrize("send", SENDERS.values(), ids=SENDERS)


def rows(owner, name, *sent, **fields):
    return uploaded(owner, (name, lines(*sent)), **fields)


@each_kind_of_name
def test_a_namesake_is_added_beside_and_the_same_content_is_unchanged(owner, send):
    [first], [second], [again] = (send(owner, text) for text in ("hr", "it", "hr"))
    assert statuses([first, second, again]) == ["added", "added", "unchanged"]
    assert ("same_name_as" in first, second["same_name_as"], again["id"]) == (
        False,
        [first["id"]],
        first["id"],
    )
    assert (contents(owner), owner.spent) == (["hr", "it"], 2)


@each_kind_of_name
def test_replace_takes_the_place_of_one_namesake_and_never_guesses_among_several(owner, send):
    [first], [second] = send(owner, "old"), send(owner, "new", replace=True)
    assert (second["status"], second["id"], contents(owner)) == ("updated", first["id"], ["new"])
    [other], [refused] = send(owner, "other"), send(owner, "newest", replace=True)
    assert (refused["error_code"], refused["same_name_as"]) == ("ambiguous_name", [other["id"], first["id"]])
    [same] = send(owner, "other", replace=True)
    assert (same["status"], same["same_name_as"]) == ("unchanged", [first["id"]])
    assert (contents(owner), owner.spent) == (["new", "other"], 3)


def test_replace_spares_what_the_call_sends_other_files_rows_and_texts_with_no_name(owner):
    rows(owner, "other.jsonl", {"title": "T", "text": "theirs"})
    rows(owner, "a.jsonl", {"title": "T", "text": "old"}, {"title": "T", "text": "same"}, {"text": "Hi\n1"})
    sent = [{"title": "T", "text": text} for text in ("new", "same", "more")]
    results = rows(owner, "a.jsonl", *sent, {"text": "Hi\n2"}, replace=True)
    assert statuses(results) == ["updated", "unchanged", "added", "added"]
    assert contents(owner) == ["Hi\n1", "Hi\n2", "more", "new", "same", "theirs"]


def test_a_note_that_cites_a_page_and_that_page_never_replace_each_other(owner, site):
    url = put(site, "/tea")
    [page], [note] = add(owner, urls=[url]), add(owner, {"text": "My note.", "url": url})
    assert (note["status"], note["same_name_as"]) == ("added", [page["id"]])
    site.page("/tea", html("coffee"))
    [again] = add(owner, urls=[url])
    assert (again["status"], again["id"], contents(owner)[0]) == ("updated", page["id"], "My note.")


def test_a_note_that_replaced_a_page_is_not_overwritten_by_the_next_fetch(owner, site):
    add(owner, urls=[url := put(site, "/tea")])
    assert statuses(add(owner, {"text": "My note.", "url": url}, replace=True)) == ["updated"]
    assert (statuses(add(owner, urls=[url])), contents(owner)[0]) == (["added"], "My note.")


def test_an_external_id_is_one_identity_in_json_uploads_and_rows(owner):
    results = [
        *add(owner, {"external_id": "hr/1", "title": "A", "text": "1"}),
        *owner.post(PATH, json={"external_id": "hr/1", "text": "2"}).json()["results"],
        *uploaded(owner, ("b.md", "3"), external_id="hr/1"),
        *rows(owner, "c.jsonl", {"id": "hr/1", "text": "4"}),
        *rows(owner, "d.jsonl", {"id": 7, "External_ID": "hr/1", "text": "5"}),
    ]
    assert statuses(results) == ["added"] + ["updated"] * 4
    [listed] = owner.get(PATH).json()["documents"]
    assert (listed["external_id"], results[-1]["external_id"], contents(owner)) == ("hr/1", "hr/1", ["5"])
    assert statuses(add(owner, {"external_id": "hr/1", "text": "6"}, add_only=True)) == ["already_exists"]


def test_each_file_of_an_upload_has_its_own_external_id(owner):
    for version in "12":
        files = [("README.md", f"{team}{version}") for team in ("hr", "none", "it")]
        results = uploaded(owner, *files, external_id=["hr", "", "it"])
    assert statuses(results) == ["updated", "added", "updated"]
    assert contents(owner) == ["hr2", "it2", "none1", "none2"]


@pytest.mark.parametrize(
    "send",
    [
        lambda owner: upload(owner, ("a.md", "a"), ("b.md", "b"), data={"external_id": "one"}),
        lambda owner: upload(owner, ("a.jsonl", lines({"text": "a"})), data={"external_id": "one"}),
        lambda owner: upload(owner, ("a.md", "a"), data={"external_id": "a\0"}),
        lambda owner: upload(owner, ("a.md", "a"), data={"replace": "perhaps"}),
        lambda owner: owner.post(PATH, json={"url": "http://127.0.0.1/", "external_id": "one"}),
        lambda owner: owner.post(PATH, json={"documents": [{"text": "a", "external_id": "a" * 1001}]}),
    ],
)
def test_an_id_or_a_flag_that_could_be_misread_is_refused(owner, send):
    assert (send(owner).status_code, contents(owner)) == (400, [])


def test_a_document_without_an_identity_takes_the_first_that_comes_with_its_content(owner):
    uploaded(owner, ("a.md", "old"))
    sent = [("old", "a"), ("new", "a"), ("new", "b")]
    results = [uploaded(owner, ("a.md", text), external_id=own)[0] for text, own in sent]
    assert (statuses(results), contents(owner)) == (["unchanged", "updated", "added"], ["new", "new"])


def test_the_command_replaces_by_full_path_alone(owner, tmp_path, monkeypatch):
    write(tmp_path, {"hr/README.md": "hr", "it/README.md": "it"})
    for team in ("hr", "it"):
        monkeypatch.chdir(tmp_path / team)
        output, _succeeded = run_command(owner.user.email, "README.md")
    assert "README.md: added beside doc_" in output
    uploaded(owner, (str(tmp_path / "it/README.md"), "uploaded"))
    write(tmp_path, {"hr/README.md": "hr2"})
    assert "0 added, 1 updated, 1 unchanged" in run_command(owner.user.email, tmp_path)[0]
    assert contents(owner) == ["hr2", "it", "uploaded"]


def test_the_commands_replace_spares_the_rows_of_its_earlier_batches(owner, tmp_path, monkeypatch):
    monkeypatch.setattr("knowledge.adding.importing._BATCH_ITEMS", 1)
    for texts in (["old"], ["new", "more"]):
        write(tmp_path, {"a.jsonl": lines(*({"title": "T", "text": text} for text in texts))})
        run_command(owner.user.email, tmp_path, "--replace")
    assert contents(owner) == ["more", "new"]


def test_each_months_export_goes_by_its_ids(owner):
    rows(owner, "export.jsonl", {"id": 1, "text": "jan 1"}, {"id": "2", "text": "jan 2"})
    february = rows(owner, "export.jsonl", {"id": 3, "text": "feb 3"}, {"id": 2, "text": "jan 2, mended"})
    assert (statuses(february), contents(owner)) == (
        ["added", "updated"],
        ["feb 3", "jan 1", "jan 2, mended"],
    )
    assert "“jan 2”" in february[1]["warnings"][0]


def test_a_line_inserted_above_200_untitled_rows_costs_one_credit(owner):
    untitled = [{"text": f"The same opening.\nRow {number}."} for number in range(200)]
    rows(owner, "a.jsonl", *untitled)
    results = rows(owner, "a.jsonl", {"text": "A new line."}, *untitled)
    assert (statuses(results), owner.spent) == (["added"] + ["unchanged"] * 200, 201)


@pytest.mark.parametrize("together", [False, True])
def test_two_files_that_both_count_from_1_keep_their_own_rows(owner, together):
    def send(version):
        files = [(f"{name}.jsonl", lines({"id": 1, "text": f"{name} {version}"})) for name in ("faq", "shop")]
        return uploaded(owner, *files) if together else [uploaded(owner, file)[0] for file in files]

    first = send("old")
    assert (statuses(first), "“faq old”" in first[1]["warnings"][0]) == (["added"] * 2, True)
    assert (statuses(send("old")), statuses(send("new"))) == (["unchanged"] * 2, ["updated"] * 2)
    assert contents(owner) == ["faq new", "shop new"]


def test_a_number_from_another_file_replaces_the_row_with_its_title_but_not_within_one_call(owner):
    months = [
        (f"{month}.jsonl", lines({"id": 1, "title": "Prices", "text": month})) for month in ("jan", "feb")
    ]
    results = [uploaded(owner, month)[0] for month in months]
    assert (statuses(results), contents(owner), len(results[1]["warnings"])) == (
        ["added", "updated"],
        ["feb"],
        1,
    )
    uploaded(owner, *reversed(months))
    assert contents(owner) == ["feb", "jan"]


def test_rows_that_share_an_id_or_have_an_odd_one_are_all_kept_and_say_so(owner):
    sent = [{"id": "a", "text": "1"}, {"id": "a", "text": "2"}, {"id": {"$oid": "b"}, "text": "3"}]
    assert [len(result.get("warnings", [])) for result in rows(owner, "a.jsonl", *sent)] == [0, 1, 1]
    assert (statuses(rows(owner, "a.jsonl", *sent)), contents(owner)) == (["unchanged"] * 3, ["1", "2", "3"])


def test_a_text_is_not_called_unchanged_and_then_replaced_by_its_own_call(owner):
    add(owner, {"external_id": "a", "text": "1"})
    add(owner, {"text": "1"}, {"external_id": "a", "text": "2"})
    assert contents(owner) == ["1", "2"]


def test_a_retried_add_does_not_bring_back_what_was_deleted_since(owner):
    def send():
        return owner.post(PATH, json={"text": "A draft."}, headers={"Idempotency-Key": "k"}).json()["results"]

    [added] = send()
    owner.delete(f"{PATH}/{added['id']}")
    assert (send(), contents(owner)) == ([added], [])


def test_a_retried_stream_does_not_quote_what_was_deleted_since(owner):
    def search():
        asked = {"query": "pelicans", "sources": ["knowledge"], "include_answer": True, "stream": True}
        return owner.post("/v1/search", json=asked, headers={"Idempotency-Key": "k"}).text

    [added] = add(owner, {"text": "Pelicans nest on the jetty."})
    assert "jetty" in search()
    assert (owner.delete(f"{PATH}/{added['id']}").status_code, "jetty" in search()) == (200, False)


def test_a_refusal_is_in_the_callers_language(owner):
    reply = owner.post(PATH, json={"text": "a", "external_id": 7}, headers={"Accept-Language": "en"})
    assert reply.json()["error"] == "external_id: must be a string."


def test_a_name_that_many_share_lists_the_latest_ten(owner):
    many = add(owner, *({"title": title, "text": str(n)} for n in range(30) for title in "TU"))
    results = add(
        owner, {"title": "T", "text": "more"}, {"title": "U", "text": "7"}, {"title": "V", "text": "1"}
    )
    assert statuses(results) == ["added", "unchanged", "added"]
    assert results[0]["same_name_as"] == [result["id"] for result in many[-2:-22:-2]]


SIGN_IN = """<html><head><title>Acme SSO</title></head><body><h1>Acme SSO</h1><p>Use your company account.</p>
<form method="post"><input name="user"><input type="password" name="password">
<button>Continue</button></form></body></html>"""


def test_pages_that_redirect_to_a_sign_in_page_fail_and_overwrite_nothing(owner, site):
    urls = [put(site, f"/p{number}") for number in range(3)]
    add(owner, urls=urls[:2])
    before = contents(owner)
    site.page("/sso", SIGN_IN)
    for number in range(3):
        redirect(site, f"/p{number}", f"/sso?next=/p{number}")
    assert (statuses(add(owner, urls=urls)), contents(owner), owner.spent) == (
        ["login_required"] * 3,
        before,
        2,
    )


def test_redirects_to_one_notice_are_one_document_and_to_different_pages_several(owner, site):
    site.page("/notice", html("a notice"))
    urls = [redirect(site, f"/a{number}", f"/notice?from={number}") for number in range(3)]
    assert statuses(add(owner, urls=urls[:2]) + add(owner, urls=urls[2:])) == [
        "added",
        "duplicate",
        "duplicate",
    ]
    urls = [redirect(site, f"/b{number}", put(site, f"/view?id={number}")) for number in range(2)]
    assert statuses(add(owner, urls=urls)) == ["added", "added"]


def test_pages_added_again_from_a_broken_site_keep_their_documents(owner, site):
    urls = [put(site, f"/p{number}") for number in range(4)]
    add(owner, urls=urls)
    before = contents(owner)
    for number in range(3):
        site.page(f"/p{number}", "<h1>Error establishing a database connection</h1>")
    assert statuses(add(owner, urls=urls)) == ["site_changed"] * 3 + ["unchanged"]
    assert (contents(owner), owner.spent) == (before, 4)
    [alone] = add(owner, urls=urls[:1])
    assert (alone["status"], "less than half" in alone["warnings"][0]) == ("updated", True)
    assert statuses(add(owner, urls=urls[1:3], replace=True)) == ["updated"] * 2
