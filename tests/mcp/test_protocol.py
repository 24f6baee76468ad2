import json
from base64 import b64encode

import httpx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from mcp_types.methods import validate_server_result

from billing.models import RequestLog
from mcp.revisions import WITH_HANDSHAKE
from tests.mcp.wire import META, NEWEST, message, post_newest, replies, send, tool_call
from tests.support.data import SHARED, needs_shared

REVISION = "io.modelcontextprotocol/protocolVersion"


@pytest.mark.parametrize("revision", WITH_HANDSHAKE)
def test_results_are_valid_in_each_revision_with_a_handshake(alice, page, revision):
    opened = alice.post("/mcp", json=message("initialize", protocolVersion=revision))
    assert opened.headers["Mcp-Session-Id"]
    assert replies(opened)[0]["result"]["protocolVersion"] == revision
    validate_server_result("initialize", revision, replies(opened)[0]["result"])
    for body in (
        message("ping"),
        message("tools/list"),
        tool_call("search", query="茶"),
        tool_call("search"),
    ):
        result = send(alice, body, headers={"MCP-Protocol-Version": revision})["result"]
        validate_server_result(body["method"], revision, result)


def test_results_are_valid_in_the_revision_without_a_handshake(alice, page):
    for body in (
        message("server/discover"),
        message("tools/list"),
        tool_call("search", query="茶"),
        tool_call("search"),
    ):
        validate_server_result(body["method"], NEWEST, replies(post_newest(alice, body))[0]["result"])


def test_an_unknown_offer_is_answered_with_the_newest_handshake(alice):
    assert send(alice, message("initialize", protocolVersion=[]))["result"]["protocolVersion"] == "2025-11-25"


@pytest.mark.parametrize(
    ("meta", "headers", "number"),
    [
        (META, {"Mcp-Method": "tools/list"}, -32020),
        (META, {"Mcp-Method": None}, -32020),
        (META, {"Mcp-Name": "kaiwu_extract"}, -32020),
        (META, {"MCP-Protocol-Version": "2025-11-25"}, -32020),
        (META, {"MCP-Protocol-Version": None}, -32020),
        ({REVISION: NEWEST}, {}, -32602),
        ({}, {}, -32602),
        ({**META, REVISION: "2099-01-01"}, {"MCP-Protocol-Version": "2099-01-01"}, -32022),
        ({}, {"MCP-Protocol-Version": "2099-01-01"}, -32022),
    ],
)
def test_a_request_that_describes_itself_wrongly_gets_400_and_does_nothing(
    alice, engine, meta, headers, number
):
    response = post_newest(alice, tool_call("search", "a", query="tea"), meta, **headers)
    assert (response.status_code, response.json()["id"], response.json()["error"]["code"]) == (
        400,
        "a",
        number,
    )
    assert engine.queries == []


def test_a_name_header_may_be_base64(alice, page):
    header = {"Mcp-Name": f"=?base64?{b64encode(b'kaiwu_search').decode()}?="}
    assert not replies(post_newest(alice, tool_call("search", query="茶"), **header))[0]["result"]["isError"]


def test_unknown_methods_and_tools_are_protocol_errors(alice):
    assert send(alice, message("resources/list"))["error"]["code"] == -32601
    gone = post_newest(alice, message("ping"))
    assert (gone.status_code, gone.json()["error"]["code"]) == (404, -32601)
    error = send(alice, tool_call("serach"))["error"]
    assert (error["code"], "kaiwu_search" in error["message"]) == (-32602, True)


@pytest.mark.parametrize(
    ("body", "number"),
    [
        ("{", -32700),
        ("5", -32600),
        ("[]", -32600),
        ("[5]", -32600),
        ('{"method": "ping", "id": null}', -32600),
        (json.dumps(message("ping", 10**30)), -32600),
        (json.dumps(message("ping", "\ud800")), -32600),
        (json.dumps([message("ping")] * 21), -32600),
    ],
    ids=range(8),
)
def test_what_is_not_a_request_is_a_json_rpc_error(alice, body, number):
    response = alice.post("/mcp", content=body)
    [reply] = replies(response)
    assert (response.status_code, reply["id"], reply["error"]["code"]) == (200, None, number)


def test_a_body_too_large_to_read_gets_a_status_that_stops_a_client_waiting(alice):
    body = tool_call("verify", claim="x", texts=["x" * 2**20])
    assert alice.post("/mcp", json=body, headers={"MCP-Protocol-Version": "2025-11-25"}).status_code == 400


def test_no_json_makes_the_door_fail(alice):
    text = st.text(st.characters(), max_size=5)
    values = st.recursive(
        st.none() | st.booleans() | st.integers() | text,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(text, inner, max_size=2),
        max_leaves=3,
    )
    params = st.fixed_dictionaries(
        {"name": st.just("kaiwu_verify") | values},
        optional={
            "arguments": values | st.fixed_dictionaries({"max_chars": values}),
            "_meta": values | st.fixed_dictionaries({REVISION: values}),
            "protocolVersion": values,
            "requestId": values,
        },
    )
    methods = st.sampled_from(["initialize", "tools/call", "notifications/cancelled"]) | values
    fields = {"jsonrpc": st.just("2.0"), "method": methods, "params": params | values}

    @given(st.fixed_dictionaries(fields, optional={"id": st.just(1) | values}))
    @settings(derandomize=True, max_examples=80, deadline=None, suppress_health_check=list(HealthCheck))
    def check(body):
        response = alice.post("/mcp", content=json.dumps(body), headers={"Mcp-Session-Id": "s"})
        assert response.status_code in (200, 202, 400)
        assert "internal_error" not in response.text

    check()


def test_notifications_and_delete_get_an_empty_202(kaiwu, alice):
    note = {"jsonrpc": "2.0", "method": "notifications/initialized"}
    for response in (
        alice.post("/mcp", json=note),
        alice.post("/mcp", json=[note]),
        kaiwu.anonymous.delete("/mcp"),
    ):
        assert (response.status_code, response.content) == (202, b"")


def test_a_tool_call_without_an_id_does_nothing(alice, engine):
    body = {key: value for key, value in tool_call("search", query="tea").items() if key != "id"}
    assert (alice.post("/mcp", json=body).status_code, engine.queries) == (202, [])


def test_a_reply_is_an_event_unless_only_json_will_do(alice, site):
    def kind(body, accept):
        return alice.post("/mcp", json=body, headers={"Accept": accept}).headers["Content-Type"]

    both = "application/json, text/event-stream"
    huge = site.page("/huge", "很長的一句話。\n" * 60_000, content_type="text/plain; charset=utf-8")
    assert kind(message("ping"), both) == "text/event-stream"
    assert kind(message("ping"), "application/json") == "application/json"
    assert kind(tool_call("extract", urls=[huge], max_chars=10**6), both) == "application/json"


def test_each_call_of_a_batch_has_its_own_id_log_row_and_charge(alice, page):
    batch = [
        tool_call("extract", 1, urls=[page]),
        tool_call("search", 2, query="茶", search_depth="fast"),
        tool_call("search", 3),
    ]
    texts = {r["id"]: r["result"]["content"][0]["text"] for r in replies(alice.post("/mcp", json=batch))}
    rows = [RequestLog.objects.get(request_id=texts[n].rpartition("(")[2][:-1]) for n in (1, 2, 3)]
    assert [(row.endpoint, row.status, row.spent) for row in rows] == [
        ("/mcp", 200, 1000),
        ("/mcp", 200, 500),
        ("/mcp", 400, 0),
    ]
    assert alice.spent == 1.5


@pytest.mark.parametrize(
    ("url", "code"), [("/mcp", "missing_api_key"), ("/mcp?apiKey=kw_no", "invalid_api_key")]
)
def test_a_refused_key_echoes_each_id(kaiwu, url, code):
    response = kaiwu.anonymous.post(
        url, json=[message("initialize", "a"), tool_call("search", 7, query="tea")]
    )
    found = {
        reply["id"]: (reply["error"]["code"], reply["error"]["data"]["code"]) for reply in replies(response)
    }
    assert (response.status_code, found) == (200, {"a": (-32000, code), 7: (-32000, code)})
    stream = kaiwu.anonymous.get(url)
    assert (stream.status_code, stream.json()["code"]) == (401, code)


def test_a_key_may_be_in_the_query_but_the_header_wins(kaiwu, alice):
    assert send(kaiwu.anonymous, message("ping"), f"/mcp?apiKey={alice.secret}")["result"] == {}
    assert send(alice, message("ping"), "/mcp?apiKey=kw_no")["result"] == {}


def test_a_dashboard_cookie_or_a_key_in_the_body_is_no_key(kaiwu, alice, client):
    client.force_login(alice.user)
    cookie = {"Cookie": f"sessionid={client.cookies['sessionid'].value}"}
    assert (
        httpx.get(
            f"{kaiwu.url}/dashboard", headers=cookie, trust_env=False, follow_redirects=False
        ).status_code
        == 200
    )
    body = {**tool_call("search", query="tea", api_key=alice.secret), "apiKey": alice.secret}
    assert send(kaiwu.anonymous, body, headers=cookie)["error"]["data"]["code"] == "missing_api_key"


@pytest.mark.parametrize(
    ("origin", "passes"),
    [
        ("http://localhost:6274", True),
        ("http://[::1]", True),
        ("https://kaiwu.example", True),
        ("https://app.example", True),
        ("http://app.example", False),
        ("https://app.example:8443", False),
        ("http://localhost.other.example", False),
        ("http://127.0.0.1.other.example", False),
        ("null", False),
    ],
)
def test_a_foreign_origin_gets_403(alice, settings, origin, passes):
    settings.KAIWU_PUBLIC_URL, settings.KAIWU_MCP_ORIGINS = (
        "https://kaiwu.example:443",
        ["https://App.example"],
    )
    statuses = [
        alice.request(method, "/mcp", json=message("ping"), headers={"Origin": origin}).status_code
        for method in ("POST", "DELETE", "OPTIONS")
    ]
    assert statuses == ([200, 202, 204] if passes else [403] * 3)


@needs_shared
def test_replies_fit_the_published_spec(kaiwu, alice, page):
    schemas = json.loads((SHARED / "specs/kaiwu.openapi.json").read_bytes())["components"]["schemas"]
    for client in (alice, kaiwu.anonymous):
        for body in (
            message("initialize"),
            message("tools/list"),
            message("x"),
            tool_call("extract", urls=page),
            5,
        ):
            Draft202012Validator(schemas["McpResponse"]).validate(send(client, body))


def test_the_door_is_in_our_openapi_document(kaiwu):
    assert kaiwu.anonymous.get("/openapi.json").json()["paths"]["/mcp"].keys() == {"get", "post", "delete"}
