"""The guard that keeps tests on loopback. Outside addresses appear only as inputs to its classifiers."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.offline import is_loopback, needs_no_dns
from tests.support.web import Site

# Run by a second pytest. With `nothing_allowed`, our own canary stands in for the outside world.
GUARDED_TESTS = """
import asyncio, os, socket, threading
from contextlib import suppress
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.support import offline

CANARY = ("127.0.0.1", int(os.environ["CANARY_PORT"]))


@pytest.fixture
def nothing_allowed(monkeypatch):
    monkeypatch.setattr(offline, "is_loopback", lambda host: False)


@pytest.fixture
def connects_afterwards(nothing_allowed):
    yield
    connect_quietly()


def connect_quietly():
    with suppress(OSError):
        socket.create_connection(CANARY).close()


def test_swallowed(nothing_allowed):
    connect_quietly()


def test_thread(nothing_allowed):
    thread = threading.Thread(target=connect_quietly)
    thread.start()
    thread.join()


def test_asyncio(nothing_allowed):
    with suppress(OSError):
        asyncio.run(asyncio.open_connection(*CANARY))


def test_datagram(nothing_allowed):
    with suppress(OSError), socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.sendto(b"", CANARY)


def test_look_up(nothing_allowed):
    with suppress(OSError):
        socket.getaddrinfo("localhost", CANARY[1])


def test_teardown(connects_afterwards):
    pass


def test_allowed():
    assert build_opener(ProxyHandler({})).open(os.environ["ALLOWED_URL"]).read() == b"hello"
"""


@pytest.mark.end_to_end
def test_a_forbidden_call_fails_its_test_and_sends_nothing(tmp_path):
    (tmp_path / "test_guarded.py").write_text(GUARDED_TESTS)
    with Site() as canary, Site() as allowed:
        env = {
            **os.environ,
            "PYTHONPATH": str(Path(__file__).parents[1]),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "CANARY_PORT": str(canary.port),
            "ALLOWED_URL": allowed.page("/", "hello").replace("127.0.0.1", "localhost"),
        }
        command = [sys.executable, "-m", "pytest", "-p", "tests.support.offline", "-rA", "--tb=line"]
        output = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True).stdout

    for name in ("swallowed", "thread", "asyncio", "datagram", "look_up"):
        assert f"FAILED test_guarded.py::test_{name} - Failed: The test tried" in output
    assert "ERROR test_guarded.py::test_teardown - Failed: The test tried" in output
    assert "PASSED test_guarded.py::test_allowed" in output
    assert (canary.connections, allowed.connections) == (0, 1)


def test_the_guard_watches_this_suite(pytestconfig):
    assert pytestconfig.pluginmanager.has_plugin("tests.support.offline")


@pytest.mark.parametrize(
    ("host", "may_connect", "may_look_up"),
    [
        ("127.0.0.1", True, True),
        ("127.8.9.10", True, True),
        ("::1", True, True),
        ("::ffff:127.0.0.1", True, True),
        ("localhost", True, True),
        ("192.0.2.1", False, True),
        ("2001:db8::1", False, True),
        ("0.0.0.0", False, True),
        ("0xc0.0.2.1", False, True),
        ("example.com", False, False),
        ("localhost.example.com", False, False),
        ("127.0.0.1.example.com", False, False),
    ],
)
def test_only_loopback_is_dialled_and_no_name_goes_to_dns(host, may_connect, may_look_up):
    assert (is_loopback(host), needs_no_dns(host)) == (may_connect, may_look_up)
