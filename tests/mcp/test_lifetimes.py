"""Hanging up, cancelling, idle streams and shutting down."""

import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

from billing.models import RequestLog
from tests.mcp.wire import message, replies, send, tool_call
from tests.support.process import KaiwuProcess
from tests.support.server import Client, eventually
from tests.support.web import article


@pytest.fixture
def slow(site):
    return site.page("/slow", article("Slow", "A sentence that takes its time. " * 20), delay=10)


def hung_up(customer):
    return RequestLog.objects.filter(organisation=customer.organisation, status=499).count()


def test_hanging_up_is_free(alice, slow):
    with pytest.raises(httpx.ReadTimeout):
        alice.post("/mcp", json=tool_call("extract", urls=[slow]), timeout=0.5)
    eventually(lambda: hung_up(alice) == 1)
    assert alice.spent == 0


def test_hanging_up_on_a_batch_costs_only_what_had_arrived(alice, page, slow):
    batch = [tool_call("extract", "slow", urls=[slow]), tool_call("extract", "quick", urls=[page])]
    with alice.stream("POST", "/mcp", json=batch) as response:
        assert '"id":"quick"' in next(line for line in response.iter_lines() if line.startswith("data:"))
    eventually(lambda: hung_up(alice) == 1)
    assert alice.spent == 1


def test_only_its_own_client_can_cancel_a_call_which_is_then_free(kaiwu, alice, slow):
    cancel = {"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": 1}}
    mine = {"Mcp-Session-Id": "mine"}
    with ThreadPoolExecutor() as threads:
        call = threads.submit(alice.post, "/mcp", json=tool_call("extract", urls=[slow]), headers=mine)
        eventually(lambda: alice.account.in_flight == 1)
        for client, headers in (
            (kaiwu.customer(), mine),
            (kaiwu.anonymous, mine),
            (alice, {"Mcp-Session-Id": "x"}),
            (alice, {}),
        ):
            client.post("/mcp", json=cancel, headers=headers)
        time.sleep(0.1)
        assert not call.done()
        alice.post("/mcp", json=cancel, headers=mine)
        assert replies(call.result(5)) == []
    assert (alice.spent, hung_up(alice)) == (0, 1)


def test_the_idle_stream_pings_and_closes(alice, monkeypatch):
    monkeypatch.setattr("mcp.streams.SECONDS_OPEN", 0.05)
    response = alice.get("/mcp")
    assert (response.headers["Content-Type"], response.text) == (
        "text/event-stream",
        "event: ping\ndata: {}\n\n",
    )


def test_idle_streams_are_bounded_for_each_organisation(kaiwu, alice, monkeypatch):
    def status(client):
        with client.stream("GET", "/mcp") as response:
            return response.status_code

    monkeypatch.setattr("mcp.streams.STREAMS_AN_ORGANISATION", 2)
    with alice.stream("GET", "/mcp"), alice.stream("GET", "/mcp"):
        assert (status(alice), status(kaiwu.customer())) == (405, 200)
        assert send(alice, message("ping"))["result"] == {}
    eventually(lambda: status(alice) == 200)


@pytest.mark.end_to_end
def test_a_real_server_logs_no_key_and_does_not_wait_for_idle_streams(engine):
    with KaiwuProcess(KAIWU_SEARXNG_URLS=engine.url()).migrated() as server, Client(server.url) as client:
        url = f"/mcp?apiKey={(key := server.create_key())}"
        assert not send(client, tool_call("search", query="tea"), url)["result"]["isError"]
        client.post(url, content="{")
        client.put(url)
        with client.stream("GET", url) as stream:
            started = time.monotonic()
            server.stop()
            assert time.monotonic() - started < 15
            assert stream.read().startswith(b"event: ping")
        stored = b"".join(file.read_bytes() for file in server.data_dir.rglob("*") if file.is_file())
        assert b"/mcp" in stored
        assert key not in f"{server.output()}{stored}{engine.requests}"
