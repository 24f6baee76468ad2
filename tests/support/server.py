"""A real server in a thread of the test process, and customers who call it."""

import atexit
import socket
import threading
import time
import uuid
from contextlib import ExitStack
from ipaddress import ip_network

import httpx
import pytest
import uvicorn

from accounts.keys import issue_key
from accounts.organisations import organisation_of, verified_user
from billing import ledger
from billing.models import Account
from billing.units import as_credits
from kaiwu.web_server import uvicorn_options
from tests.support.engines import MockEngine
from tests.support.web import Site


class Client(httpx.Client):
    def __init__(self, url, **headers):
        super().__init__(
            base_url=url,
            headers={"Accept-Language": "en", **headers},
            timeout=60,
            trust_env=False,
            verify=False,
        )


class Customer(Client):
    """A new user, organisation and key."""

    def __init__(self, url, *, credits=None, rate=None, **key_options):
        self.user = verified_user(f"{uuid.uuid4().hex}@example.com")
        self.organisation = organisation_of(self.user)
        ledger.set_limits(self.organisation.pk, credits=credits, rate=rate)
        self.key, self.secret = issue_key(self.organisation, self.user, "test", **key_options)
        super().__init__(url, Authorization=f"Bearer {self.secret}")

    def search(self, query, **fields):
        return self.post("/v1/search", json={"query": query, **fields})

    def extract(self, *urls, **fields):
        return self.post("/v1/extract", json={"urls": urls, **fields})

    @property
    def account(self):
        return Account.objects.get(organisation=self.organisation)

    @property
    def spent(self):
        return as_credits(self.account.total_spent)


class Server(ExitStack):
    """Each has an event loop of its own, and so its own caches and engine health."""

    def __init__(self):
        super().__init__()
        self.customers = []
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        # uvloop would connect past the guard that keeps tests on loopback.
        config = uvicorn.Config(**uvicorn_options(), loop="asyncio")
        config.load()
        self._uvicorn = uvicorn.Server(config)
        thread = threading.Thread(target=self._uvicorn.run, args=[[listener]], daemon=True)
        thread.start()
        atexit.register(thread.join, 5)  # No test waits for its server to close, but the run must.
        self.callback(setattr, self._uvicorn, "should_exit", True)
        self.anonymous = self.enter_context(Client(self.url))

    def customer(self, **options):
        self.customers.append(customer := self.enter_context(Customer(self.url, **options)))
        return customer


def eventually(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.01)


@pytest.fixture
def kaiwu(database, settings):
    """Whatever a test did, every customer's books must balance afterwards, with nothing left on hold."""
    settings.KAIWU_FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    with Server() as server:
        yield server
    for customer in server.customers:
        eventually(lambda: customer.account.in_flight == 0)  # noqa: B023
        assert ledger.discrepancies(customer.account.pk) == []


@pytest.fixture
def alice(kaiwu):
    return kaiwu.customer()


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def engines(settings):
    """Call it with a count, before the first search, to put that many SearXNG mocks behind the server."""
    with ExitStack() as stack:

        def start(count):
            started = [stack.enter_context(MockEngine()) for _ in range(count)]
            settings.KAIWU_ENGINES = ["searxng"]
            settings.KAIWU_SEARXNG_URLS = [engine.url() for engine in started]
            return started

        yield start


@pytest.fixture
def engine(engines):
    return engines(1)[0]


@pytest.fixture
def canary():
    """A loopback server that Kaiwu is not allowed to fetch from."""
    with Site("127.0.0.2") as site:
        yield site
