"""Filing documents under collections, metadata and dates, through the API."""

import json

import pytest

from accounts.keys import issue_key
from accounts.models import Scope
from billing.ledger import set_limits
from knowledge import store
from knowledge.models import Document
from tests.knowledge.calls import PATH, add, lines, statuses, upload, uploaded
from tests.support.server import Client
from tests.support.web import article

LEAVE = {"title": "Leave", "text": "Staff have fourteen days of annual leave."}


def filed(client, **query):
    listed = client.get(PATH, params=query).json()["documents"]
    return [(each["collection"], each["metadata"], each["published"]) for each in reversed(listed)]


def found(client, **fields):
    reply = client.search("annual leave", **{"sources": ["knowledge"], "search_depth": "fast", **fields})
    assert reply.status_code == 200, reply.text
    return sorted(result["collection"] for result in reply.json()["results"])


@pytest.fixture
def sales(kaiwu, owner):
    """A key of the owner's organisation that is limited to one collection."""
    limit = frozenset(["sales"])
    _key, secret = issue_key(owner.organisation, owner.user, "sales", scopes=Scope.values, collections=limit)
    with Client(kaiwu.url, **{"X-API-Key": secret}) as client:
        yield client


def test_texts_pages_files_and_rows_take_the_filing_of_the_call_unless_they_have_their_own(owner, site):
    common = {"collection": " ＨＲ ", "metadata": {"a": 1, "b": 1}, "published": "2025/3/1"}
    own = {"collection": "Legal", "metadata": {"b": 2.5, "c": None}, "published": "2024-05-20"}
    url = site.page("/leave", article("Leave", LEAVE["text"] * 9))
    add(owner, LEAVE, LEAVE | own, urls=[url], **common)
    rows = lines({"text": "One."}, {"text": "Two.", **own})
    uploaded(
        owner, ("a.md", "# A"), ("rows.jsonl", rows), **common | {"metadata": json.dumps(common["metadata"])}
    )
    usual, other = ("hr", {"a": 1, "b": 1}, "2025-03-01"), ("legal", {"a": 1, "b": 2.5}, "2024-05-20")
    assert filed(owner) == [usual, usual, other, usual, usual, other]
    listed = owner.get(f"{PATH}/collections").json()["collections"]
    assert listed == [{"name": "hr", "documents": 4}, {"name": "legal", "documents": 2}]
    assert found(owner, start_date="2025-01-01", undated="drop") == ["hr", "hr"]
    assert found(owner, where={"published": {"lte": "2024-12-31"}}) == ["legal"]


def test_a_row_keeps_its_text_and_its_sound_metadata_when_the_rest_is_of_another_shape(owner):
    odd = {"text": "One.", "published": "last May", "metadata": {"tags": ["a"], "page": 3, "id": "007"}}
    results = uploaded(owner, ("rows.jsonl", lines(odd, {"text": "Two.", "collection": "a,b"})))
    assert (statuses(results), len(results[0]["warnings"])) == (["added", "bad_line"], 2)
    assert filed(owner) == [("default", {"page": 3, "id": "007"}, None)]


@pytest.mark.parametrize("identity", [{}, {"external_id": "leave"}])
def test_the_same_content_takes_new_metadata_and_keeps_what_is_left_out(owner, identity):
    def sent(**filing):
        return statuses(add(owner, LEAVE | identity | filing))[0]

    assert [sent(metadata={"v": 1}), sent(metadata={"v": True}, published="2025-01-02")] == [
        "added",
        "updated",
    ]
    assert [sent(), sent(metadata={"v": True})] == ["unchanged", "unchanged"]
    assert (found(owner, where={"v": 1}), found(owner, where={"v": True})) == ([], ["default"])
    assert (sent(metadata={}), filed(owner)) == ("updated", [("default", {}, "2025-01-02")])
    assert store.storage_of(owner.organisation.pk).bytes == owner.get(PATH).json()["documents"][0]["bytes"]


def test_an_update_stays_in_its_collection_unless_it_names_another(owner):
    leave = LEAVE | {"external_id": "leave"}
    [first] = add(owner, leave, collection="hr", metadata={"a": 1})
    [second] = add(owner, leave | {"text": "Annual leave is now twenty days."})
    assert (second["id"], filed(owner)) == (first["id"], [("hr", {"a": 1}, None)])
    [third] = add(owner, leave, collection="legal")
    assert (third["id"], len(third["warnings"]), found(owner)) == (first["id"], 1, ["legal"])


def test_names_and_contents_count_only_within_a_collection(owner):
    add(owner, LEAVE, collection="hr")
    results = add(owner, LEAVE, collection="legal") + add(owner, LEAVE | {"text": "Other."}, replace=True)
    assert [(each["status"], each.get("same_name_as")) for each in results] == [("added", None)] * 2


def test_a_limited_key_neither_learns_of_a_hidden_document_nor_replaces_it(owner, sales, site):
    url = site.page("/leave", article("Leave", LEAVE["text"] * 9))
    sent = [LEAVE | {"external_id": "leave"}, LEAVE | {"title": "Memo"}]
    hidden = {each["id"] for each in add(owner, *sent, urls=[url], collection="hr")}
    results = add(sales, *sent, urls=[url], collection="sales", replace=True)
    assert [each.keys() & {"same_name_as", "warnings"} or each["status"] for each in results] == ["added"] * 3
    assert {each["id"] for each in owner.get(PATH, params={"collection": "hr"}).json()["documents"]} == hidden
    assert sales.patch(f"{PATH}/{min(hidden)}", json={"collection": "sales"}).status_code == 404
    assert sales.patch(f"{PATH}/{results[0]['id']}", json={"collection": "hr"}).status_code == 403

    assert statuses(add(owner, sent[0])) == ["ambiguous_name"]
    assert owner.patch(f"{PATH}/{results[1]['id']}", json={"collection": "hr"}).status_code == 400


def test_a_limited_key_writes_only_to_its_own_collections(owner, sales):
    for body in (LEAVE, LEAVE | {"collection": "hr"}, {"documents": [LEAVE | {"collection": "hr"}]}):
        assert sales.post(PATH, json=body).status_code == 403
    rows = lines(
        {"text": "One."}, {"text": "Two.", "collection": "sales"}, {"text": "Three.", "collection": "hr"}
    )
    assert statuses(uploaded(sales, ("rows.jsonl", rows))) == [
        "insufficient_scope",
        "added",
        "insufficient_scope",
    ]
    assert (len(filed(owner)), owner.spent) == (1, 1)


def test_an_edit_is_free_and_searches_follow_it(owner):
    [added] = add(owner, LEAVE, metadata={"a": 1})
    edited = owner.patch(
        f"{PATH}/{added['id']}", json={"collection": "HR", "metadata": {"b": "long" * 9}}
    ).json()
    assert (edited["collection"], edited["revision"], edited["searchable"], owner.spent) == ("hr", 1, True, 1)
    assert store.storage_of(owner.organisation.pk).bytes == Document.objects.get(uid=added["id"]).size
    assert (found(owner, collections=["hr"]), found(owner, where={"a": 1})) == (["hr"], [])


def test_metadata_that_was_sent_as_strings_is_filtered_as_what_it_spells(owner):
    cells = {"year": "2025", "price": "12.50", "open": "true", "due": "2025/3/1", "release": "1.10"}
    uploaded(owner, ("leave.md", LEAVE["text"]), metadata=json.dumps(cells))
    passing = {"year": {"gte": 2025}, "price": 12.5, "open": True, "due": {"lte": "2025年3月1日"}}
    assert (found(owner, where=passing), found(owner, where={"release": "1.1"})) == (["default"], [])
    assert filed(owner) == [("default", cells, None)]


def test_an_edit_stays_within_the_storage_limit(owner):
    [added] = add(owner, LEAVE, metadata={"a": 1})
    set_limits(owner.organisation.pk, storage_megabytes=0)
    edits = [{"metadata": {"a": "long"}}, {"collection": "hr"}, {"metadata": {}}]
    assert [owner.patch(f"{PATH}/{added['id']}", json=each).status_code for each in edits] == [409, 200, 200]


def test_the_listing_is_filtered_by_collection_and_by_name_in_either_script(owner):
    uploaded(owner, ("2025/員工手冊.md", "Text."), ("Price_List.md", "Text."), collection="hr")
    uploaded(owner, ("手冊.md", "Text."))
    queries = [
        {"collection": "HR"},
        {"name": "手册"},
        {"name": "2025 手冊"},
        {"name": "price_l"},
        {"name": "%"},
    ]
    assert [owner.get(PATH, params=query).json()["total"] for query in queries] == [2, 2, 1, 1, 0]


def test_the_manual_is_searched_only_by_name(owner):
    add(owner, LEAVE, LEAVE | {"collection": "kaiwu-manual"})
    assert (found(owner), found(owner, collections=["kaiwu-manual"])) == (["default"], ["kaiwu-manual"])


def test_a_filter_asks_for_knowledge_and_names_a_collection_that_is_empty(owner):
    uploaded(owner, ("leave.md", LEAVE["text"]), collection="hr")
    reply = owner.search("annual leave", collections=["hr", "hrr"], search_depth="fast").json()
    assert [each["file_name"] for each in reply["results"]] == ["leave.md"]
    assert "hrr" in reply["notices"][0]
    verdicts = (
        owner.post("/v1/verify", json={"claim": LEAVE["text"], "collections": [name]}).json()["verdict"]
        for name in ("hr", "legal")
    )
    assert list(verdicts) == ["supported", "inconclusive"]


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"collections": []}, "at least one"),
        ({"collections": "hr"}, "list"),
        ({"collections": ["a,b"]}, "comma"),
        ({"where": "dept = hr"}, "JSON object"),
        ({"where": {"dept": ["hr"]}}, '"in"'),
        ({"where": {"dept": None}}, "string, number or boolean"),
        ({"where": {"year": {"gt": 1}}}, "only in, gte and lte"),
        ({"where": {"year": {"gte": "soon"}}}, "a number or a date"),
        ({"where": {"year": {"gte": 1, "lte": "2025-01-01"}}}, "both"),
        ({"where": {"year": {"in": 5}}}, "list"),
        ({"where": {"year": 10**400}}, "too large"),
    ],
)
def test_a_bad_filter_is_refused_with_its_cause(owner, fields, cause):
    reply = owner.post("/v1/search", json={"query": "leave", **fields}, headers={"Accept-Language": "en"})
    assert (reply.status_code, reply.json()["field"], cause in reply.json()["error"]) == (400, *fields, True)


def test_a_bad_filing_is_refused_before_anything_is_added(owner):
    bad = [
        {"collection": "x" * 65},
        {"metadata": {"a": {"b": 1}}},
        {"metadata": [1]},
        {"published": "2025-02-30"},
    ]
    replies = [owner.post(PATH, json=LEAVE | each) for each in bad]
    replies += [owner.post(PATH, json={"documents": [LEAVE, LEAVE | each]}) for each in bad]
    replies += [upload(owner, ("a.md", "A"), data={"metadata": each}) for each in ("dept=hr", '{"a": NaN}')]
    assert ({reply.status_code for reply in replies}, filed(owner)) == ({400}, [])


def test_a_key_of_where_that_no_searched_document_has_is_named(owner):
    def notices(where, **more):
        return " ".join(
            owner.search("ferry", where=where, search_depth="fast", **more).json().get("notices", [])
        )

    keys = ["dept", "部門", "7", 'a"b.c']
    add(owner, {"text": "The ferry.", "collection": "hr", "metadata": dict.fromkeys(keys, "x")})
    add(owner, {"text": "A ferry.", "collection": "it"})
    assert "metadata: detp." in notices({"detp": "x", "dept": "x"})
    assert "metadata" not in notices(dict.fromkeys([*keys, "published"], "y"))
    assert "metadata: dept." in notices({"dept": "x"}, collections=["it"])
