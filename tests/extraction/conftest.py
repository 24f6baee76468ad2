import socket
import threading
from ipaddress import ip_network

import aiohappyeyeballs
import pytest

from tests.support.web import Site


@pytest.fixture
def site(settings, resources):
    """The one server that may be fetched."""
    settings.KAIWU_FETCH_ALLOW = [ip_network("127.0.0.1/32")]
    with Site() as site:
        yield site


@pytest.fixture
def canary():
    """A server that may not, and that must see no connection."""
    with Site(host="127.0.0.2") as canary:
        yield canary
        assert canary.connections == 0


class FakeDns:
    """Gives a name's answers in turn, then repeats the last. Names under stalled.test never get one."""

    def __init__(self):
        self.answers = {}
        self.asked = []
        self.finished = threading.Event()

    def add(self, name, *answers):
        self.answers[name] = [answer.split() for answer in answers]

    def getaddrinfo(self, host, port, *_, **__):
        self.asked.append(host)
        if host.endswith("stalled.test"):
            self.finished.wait()
        if host not in self.answers:
            raise socket.gaierror(socket.EAI_NONAME, "unknown")
        answers = self.answers[host]
        return [
            (socket.AF_INET6 if ":" in address else socket.AF_INET, socket.SOCK_STREAM, 6, "", (address, 0))
            for address in (answers.pop(0) if len(answers) > 1 else answers[0])
        ]


@pytest.fixture
def dns(monkeypatch):
    fake = FakeDns()
    monkeypatch.setattr(socket, "getaddrinfo", fake.getaddrinfo)
    yield fake
    fake.finished.set()


@pytest.fixture
def dialled(monkeypatch, resources):
    """Records what would have been dialled, and opens no socket."""
    targets = []

    async def refuse(addr_infos, **_):
        targets.extend(info[4][:2] for info in addr_infos)
        raise ConnectionRefusedError

    monkeypatch.setattr(aiohappyeyeballs, "start_connection", refuse)
    return targets
