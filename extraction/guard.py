"""This module keeps fetches off private networks: a name is looked up once, and only checked answers are dialled."""

import asyncio
import socket
from concurrent.futures import Future
from ipaddress import ip_address
from threading import Thread

from aiohttp import AddrInfoType
from aiohttp.abc import AbstractResolver, ResolveResult
from django.utils.translation import gettext_lazy as _

from core.resources import PerLoop
from extraction.failures import PageFailure
from extraction.networks import FAKE_IP, Address, may_dial
from extraction.turns import Turns

_FAKE_IP_HINT = _(
    "invalid or not allowed URL: this server's DNS seems to be a proxy in fake-IP mode. "
    "If so, the operator can set KAIWU_FETCH_ALLOW=%(network)s"
)

_look_ups = PerLoop(lambda: Turns(each=64, total=256, reserve=256))


class GuardedResolver(AbstractResolver):
    """A resolver serves one fetch, and gives the same checked answer for a host throughout."""

    def __init__(self, organisation_id: int) -> None:
        self._organisation_id = organisation_id
        self._checked: dict[str, list[Address]] = {}

    async def check(self, host: str) -> list[Address]:
        if host not in self._checked:
            addresses = _literal(host) or await self._look_up(host)
            if not all(map(may_dial, addresses)):
                raise PageFailure("forbidden_url")
            self._checked[host] = addresses
        return self._checked[host]

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_UNSPEC
    ) -> list[ResolveResult]:
        return [
            ResolveResult(hostname=host, host=str(address), port=port, family=family, proto=0, flags=0)
            for address in await self.check(host)
        ]

    async def close(self) -> None:
        self._checked.clear()

    async def _look_up(self, host: str) -> list[Address]:
        look_up = await _look_ups.get().start(self._organisation_id, lambda: _in_own_thread(host))
        addresses = await asyncio.shield(look_up)
        if not addresses:
            raise PageFailure("dns")
        if any(address in FAKE_IP and not may_dial(address) for address in addresses):
            raise PageFailure("forbidden_url", _FAKE_IP_HINT, network=FAKE_IP)
        return addresses


def guarded_socket(target: AddrInfoType) -> socket.socket:
    """Check once more the very address that is about to be dialled."""
    family, kind, protocol, _name, address = target
    if not may_dial(ip_address(address[0])):
        raise PageFailure("forbidden_url")
    return socket.socket(family, kind, protocol)


def _literal(host: str) -> list[Address]:
    try:
        return [ip_address(host)]
    except ValueError:
        return []


def _in_own_thread(host: str) -> asyncio.Future[list[Address]]:
    # A look-up cannot be interrupted, so a few stalled ones would fill any shared pool.
    answer: Future[list[Address]] = Future()
    answer.set_running_or_notify_cancel()
    Thread(target=_answer, args=(host, answer), name="look-up", daemon=True).start()
    return asyncio.wrap_future(answer)


def _answer(host: str, answer: Future[list[Address]]) -> None:
    try:
        found = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
        answer.set_result(list(dict.fromkeys(ip_address(info[4][0]) for info in found)))
    except (OSError, ValueError):
        answer.set_result([])
    except BaseException as error:
        answer.set_exception(error)
