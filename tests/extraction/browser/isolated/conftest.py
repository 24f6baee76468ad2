"""The tests of a module share an event loop, and so one Chromium."""

import socket
from ipaddress import ip_network
from pathlib import Path

import pytest
import pytest_asyncio

from core.resources import close_resources
from tests.support.web import Site


@pytest.fixture(scope="session", autouse=True)
def only_loopback():
    routes = Path("/proc/self/net/route").read_text().splitlines()[1:]
    assert not routes, f"These tests need a network namespace, not {socket.if_nameindex()}."


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def shared_chromium():
    yield
    await close_resources()


@pytest.fixture
def site(settings, shared_chromium):
    settings.KAIWU_FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    with Site() as site:
        yield site


@pytest.fixture
def twin():
    """Like the canary, but at an address that may be fetched."""
    with Site() as twin:
        yield twin
