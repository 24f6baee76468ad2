"""One real server, with two web processes behind a trusted proxy."""

import json
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from core.nodes.registers import Claim, FileRegister
from tests.support.engines import MockEngine, hit
from tests.support.forms import is_refused, wrong_sign_in
from tests.support.process import KaiwuProcess
from tests.support.server import Client, eventually

PROXIED = {"X-Forwarded-Proto": "https"}


@pytest.fixture(scope="module")
def engine():
    with MockEngine() as engine:
        engine.results = [hit("https://example.com/", "tea")]
        yield engine


@pytest.fixture(scope="module")
def running(engine):
    settings = {
        "KAIWU_SEARXNG_URLS": engine.url(),
        "KAIWU_PUBLIC_URL": "https://kaiwu.example",
        "KAIWU_TRUSTED_PROXIES": "127.0.0.1",
        "KAIWU_LOG_FORMAT": "json",
        "KAIWU_METRICS_TOKEN": "for-prometheus",
        "KAIWU_DRAIN_SECONDS": "2",
    }
    with KaiwuProcess("--workers", "2", "--no-worker", **settings).migrated() as server:
        server.key = server.create_key()
        yield server


@pytest.fixture
def server(running):
    if not running.is_running:
        running.start()
    return running


def call(server, method, path, headers=None, **options):
    """On a new connection, so that either process may take it."""
    with Client(server.url, **headers or {}) as client:
        return client.request(method, path, **options)


def search(server, query):
    return call(server, "POST", "/v1/search", {"X-API-Key": server.key}, json={"query": query})


def logged(server, reply):
    def lines():
        parsed = [json.loads(line) for line in server.output().splitlines() if line.startswith("{")]
        return [line for line in parsed if line.get("request_id") == reply.headers["X-Request-Id"]]

    eventually(lines)
    return lines()[-1]


@pytest.mark.end_to_end
def test_each_request_is_logged_by_its_id_and_route_with_no_key_token_or_query(server):
    found = search(server, "private-words")
    in_url = call(server, "GET", f"/mcp/nowhere/{server.key}?apiKey={server.key}&q=private-words")
    page = call(server, "GET", "/accounts/password/reset/key/1-private-token/", PROXIED)
    assert logged(server, found).items() >= {"method": "POST", "route": "/v1/search", "status": 200}.items()
    assert logged(server, in_url)["status"] == in_url.status_code
    assert logged(server, page)["route"].startswith("/accounts/password/reset/key/")
    assert [
        secret for secret in (server.key, "private-words", "private-token") if secret in server.output()
    ] == []


@pytest.mark.end_to_end
def test_metrics_need_their_token_and_count_every_process(server):
    def scraped(name, **labels):
        text = call(server, "GET", "/api/metrics", {"Authorization": "Bearer for-prometheus"}).text
        samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
        return sum(
            each.value for each in samples if each.name == name and each.labels.items() >= labels.items()
        )

    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": f"Bearer {server.key}"}):
        assert call(server, "GET", "/api/metrics", headers).status_code == 404
    counters = [each for each in server.processes() if "--multiprocessing-fork" in each.cmdline()]
    for paused in counters:  # So that the other takes these calls.
        paused.suspend()
        try:
            assert {call(server, "GET", "/v1/credits").status_code for _ in range(5)} == {401}
        finally:
            paused.resume()
    eventually(lambda: scraped("kaiwu_requests_total", route="/v1/credits", status="401") == 10)
    assert scraped("kaiwu_request_seconds_count", route="/v1/credits") == 10
    assert scraped("kaiwu_part_up", part="database") == 1


def test_there_are_no_metrics_without_a_token(kaiwu):
    assert kaiwu.anonymous.get("/api/metrics", headers={"Authorization": "Bearer"}).status_code == 404


@pytest.mark.end_to_end
def test_a_trusted_proxy_gives_the_scheme_and_the_visitors_address(server):
    plain = call(server, "GET", "/accounts/login/", {"X-Forwarded-Proto": "http"})
    assert plain.headers["Location"] == "https://kaiwu.example/accounts/login/"
    secure = call(server, "GET", "/accounts/login/", {**PROXIED, "X-Forwarded-For": "192.0.2.1, 203.0.113.9"})
    assert "max-age" in secure.headers["Strict-Transport-Security"]
    assert logged(server, secure)["client"] == "203.0.113.9"  # What came before it, the visitor wrote.


@pytest.mark.end_to_end
def test_no_one_else_can_give_an_address(server):

    with httpx.Client(transport=httpx.HTTPTransport(local_address="127.0.0.2"), trust_env=False) as stranger:
        reply = stranger.get(f"{server.url}/v1/credits", headers={"X-Forwarded-For": "203.0.113.9"})
    assert logged(server, reply)["client"] == "127.0.0.2"


@pytest.mark.end_to_end
def test_sign_in_limits_hold_across_processes_and_each_visitor_has_their_own(server):
    def refused(email, visitor):
        headers = {**PROXIED, "Origin": "https://kaiwu.example", "X-Forwarded-For": visitor}
        return is_refused(wrong_sign_in(server.url, email, **headers))

    with ThreadPoolExecutor(4) as threads:
        outcomes = threads.map(
            refused, [f"{number}@example.com" for number in range(14)], ["203.0.113.1"] * 14
        )
        assert sorted(outcomes) == [False] * 10 + [True] * 4
    assert not refused("0@example.com", "203.0.113.2")


@pytest.mark.end_to_end
def test_djangos_deployment_checks_pass(server):
    checked = server.command("check", "--deploy", "--fail-level", "WARNING")
    assert checked.returncode == 0, checked.stderr


@pytest.mark.end_to_end
def test_doctor_names_a_broken_part_and_its_remedy(server, engine):
    engine.status = 403
    try:
        run = server.command("doctor")
    finally:
        engine.status = 200
    assert (run.returncode, run.stderr.strip()) == (1, "CommandError: To be mended: engine searxng.")
    for expected in ("ok    database", "search.formats", "note  worker", "note  mail"):
        assert expected in run.stdout


@pytest.mark.end_to_end
def test_sigterm_ends_readiness_then_lets_calls_finish(server, engine):
    assert call(server, "GET", "/api/ready").json() == {
        "ready": True,
        "draining": False,
        "parts": {"database": True},
    }
    engine.delay = 3.5
    with ThreadPoolExecutor() as threads:
        slow = threads.submit(search, server, "slow tea")
        eventually(lambda: "slow tea" in engine.queries)
        engine.delay = 0
        status = threads.submit(server.stop, signal.SIGTERM)
        eventually(lambda: call(server, "GET", "/api/ready").status_code == 503)
        assert call(server, "GET", "/api/health").status_code == 200
        assert search(server, "late tea").status_code == 200
        assert (slow.result().status_code, status.result()) == (200, 0)


@pytest.mark.end_to_end
def test_a_sqlite_folder_in_use_on_another_machine_is_refused():
    node, done = KaiwuProcess(), threading.Event()

    def be_the_other_machine():
        while not done.wait(0.05):
            FileRegister(node.data_dir).write("machine", Claim("f" * 32, time.time() + 10))

    (other := threading.Thread(target=be_the_other_machine)).start()
    refused = node.command("ledger", "check")
    done.set()
    other.join()
    assert (refused.returncode, "SQLite" in refused.stderr, "KAIWU_DATABASE_URL" in refused.stderr) == (
        1,
        True,
        True,
    )
    assert not (node.data_dir / "kaiwu.sqlite3").exists()
