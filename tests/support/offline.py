"""Fails any test that reaches beyond loopback, from any thread, even if the error is swallowed.

It sees Python's sockets only: not child processes, uvloop, or a library with a native client of its own.
"""

import socket
import sys
from collections.abc import Callable, Generator
from contextlib import suppress
from ipaddress import IPv6Address, ip_address
from typing import Any

import pytest

_attempts: list[str] = []


class Offline(OSError):
    """Raised in place of the call, so nothing is sent."""


def is_loopback(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return ((isinstance(address, IPv6Address) and address.ipv4_mapped) or address).is_loopback


def needs_no_dns(host: str) -> bool:
    with suppress(ValueError):
        return bool(ip_address(host))
    with suppress(OSError, ValueError):
        return bool(socket.inet_aton(host))  # The resolver reads 0x7f.1 and the like as numbers too.
    return not host or is_loopback(host)


def _text(host: str | bytes | None) -> str:
    return host.decode(errors="replace") if isinstance(host, bytes) else host or ""


def _refuse(action: str, host: str) -> None:
    _attempts.append(f"{action} {host}")
    raise Offline(f"Tests stay on loopback, and may not {action} {host}.")


def _check_peer(_: object, address: object) -> None:
    match address:  # A Unix socket's address is a path.
        case (str() | bytes() as host, *_) if not is_loopback(_text(host)):
            _refuse("connect to", _text(host))


def _check_name(host: str | bytes | None, *_: object) -> None:
    if not needs_no_dns(_text(host)):
        _refuse("look up", _text(host))


def _check_reverse(host: str) -> None:
    if is_loopback(host):
        return
    if host == socket.gethostname():
        # Django asks for this machine's full name to label an email, and does without it.
        raise Offline("Tests do not look up this machine's name.")
    _refuse("look up", host)


_CHECKS: dict[str, Callable[..., None]] = {
    "socket.connect": _check_peer,
    "socket.sendto": _check_peer,
    "socket.sendmsg": _check_peer,
    "socket.getaddrinfo": _check_name,
    "socket.gethostbyname": _check_name,
    "socket.gethostbyaddr": _check_reverse,
    "socket.getnameinfo": lambda address: _check_reverse(address[0]),
}


def _audit(event: str, arguments: tuple[Any, ...], checks: dict[str, Any] = _CHECKS) -> None:
    # Bound early, because the hook outlives this module at exit.
    if event in checks:
        checks[event](*arguments)


def _checked_first(connect: Callable[..., Any]) -> Callable[..., Any]:
    def checked(self: socket.socket, address: object) -> Any:
        _check_peer(self, address)
        return connect(self, address)

    return checked


def pytest_configure() -> None:
    sys.addaudithook(_audit)
    # Given a name, these resolve it before they raise their audit event.
    for method in ("connect", "connect_ex"):
        setattr(socket.socket, method, _checked_first(getattr(socket.socket, method)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call() -> Generator[None, None, None]:
    try:
        return (yield)
    finally:
        if attempts := [_attempts.pop(0) for _ in range(len(_attempts))]:
            pytest.fail(f"The test tried to leave loopback: {'; '.join(dict.fromkeys(attempts))}")


pytest_runtest_setup = pytest_runtest_teardown = pytest_runtest_call
