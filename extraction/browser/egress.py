"""A page's only way out is an HTTP proxy on loopback, which checks each address and dials what it checked."""

import asyncio
import re
from base64 import b64encode
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from socket import AF_INET, AF_INET6, SOCK_STREAM
from typing import Self
from urllib.parse import unquote_to_bytes

import aiohappyeyeballs
from ada_url import URL
from django.conf import settings

from core.http import tls_context
from extraction.failures import PageFailure
from extraction.guard import GuardedResolver, guarded_socket
from extraction.networks import Address

MAX_BYTES = 50_000_000
MAX_CONNECTIONS = 128
# Playwright's report of a request may come after its connection, which waits this long for it.
ANNOUNCEMENT_SECONDS = 3

_END_OF_HEAD = b"\r\n\r\n"
_HOP_HEADERS = re.compile(rb"\r\n(?:connection|keep-alive|proxy-[\w-]+):[^\r]*", re.I)
_BROKEN = (OSError, ValueError, asyncio.IncompleteReadError, asyncio.LimitOverrunError)

Stream = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Egress:
    """This proxy serves one page, and only for hosts that the page asked for. That shuts out Chromium's own traffic."""

    def __init__(self, organisation_id: int) -> None:
        self._resolver = GuardedResolver(organisation_id)
        self._announced: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._failures: dict[str, PageFailure] = {}
        self._connections: set[asyncio.Task[None]] = set()
        self._bytes = 0

    async def __aenter__(self) -> Self:
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        self.url = f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.close()
        for connection in self._connections:
            connection.cancel()
        await asyncio.gather(*self._connections, return_exceptions=True)

    def announce(self, url: str) -> None:
        with suppress(ValueError):
            self._announced[URL(url).hostname].set()

    async def check(self, url: URL) -> list[Address]:
        return await self._resolver.check(url.hostname.strip("[]"))

    def failure_at(self, url: str) -> PageFailure | None:
        """Return why the URL could not be reached, which Chromium is not told."""
        return self._failures.get(URL(url).origin)

    def check_size(self) -> None:
        if self._bytes > MAX_BYTES:
            raise PageFailure("too_large", megabytes=MAX_BYTES // 1_000_000)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        if len(self._connections) >= MAX_CONNECTIONS or not self._server.is_serving():
            writer.close()
            return
        connection = asyncio.create_task(self._serve((reader, writer)))
        self._connections.add(connection)
        connection.add_done_callback(self._connections.discard)
        connection.add_done_callback(lambda _: writer.close())

    async def _serve(self, browser: Stream) -> None:
        with suppress(PageFailure, *_BROKEN), ExitStack() as cleanup:
            line, _, headers = (await browser[0].readuntil(_END_OF_HEAD)).partition(b"\r\n")
            method, target, _version = line.decode().split(" ")
            url = URL(f"https://{target}" if method == "CONNECT" else target)
            await asyncio.wait_for(self._announced[url.hostname].wait(), ANNOUNCEMENT_SECONDS)
            with self._noting_failure(url):
                addresses = await self.check(url)
                site = await (_dial_proxy() if settings.KAIWU_PROXY else _dial(addresses, _port(url)))
                cleanup.callback(site[1].transport.abort)
                # Given the name, the operator's proxy would look it up again. Not every proxy has IPv6.
                pinned = _authority(min(addresses, key=lambda address: address.version), _port(url))
                if method == "CONNECT":
                    await _open_tunnel(site, pinned)
                    browser[1].write(b"HTTP/1.1 200 OK" + _END_OF_HEAD)
                else:
                    site[1].write(_request_head(method, target, pinned, headers))
                await self._relay(browser, site, is_tunnel=method == "CONNECT")

    @contextmanager
    def _noting_failure(self, url: URL) -> Iterator[None]:
        try:
            yield
        except PageFailure as failure:
            self._failures[url.origin] = failure
            raise

    async def _relay(self, browser: Stream, site: Stream, *, is_tunnel: bool) -> None:
        async def download() -> None:
            with suppress(*_BROKEN):
                if not is_tunnel:
                    browser[1].write(await self._reply_head(site[0]))
                await self._pipe(site[0], browser[1])

        async def upload() -> None:
            with suppress(PageFailure, *_BROKEN), closing(site[1]):
                await self._pipe(browser[0], site[1])

        uploading = asyncio.create_task(upload())
        try:
            await download()
        finally:
            uploading.cancel()

    async def _reply_head(self, site: asyncio.StreamReader) -> bytes:
        """Read a reply's head and mark it as the connection's last, so that the next request is checked too."""
        while True:
            head = self._counted(await site.readuntil(_END_OF_HEAD))
            if settings.KAIWU_PROXY and _status(head) == 407:
                raise PageFailure("proxy")
            if _status(head) >= 200:
                return _closing(head)

    async def _pipe(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter) -> None:
        while (data := await source.read(1 << 16)) and not sink.is_closing():
            sink.write(self._counted(data))
            await sink.drain()

    def _counted(self, data: bytes) -> bytes:
        self._bytes += len(data)
        self.check_size()
        return data


async def _dial(addresses: list[Address], port: int) -> Stream:
    targets: list[aiohappyeyeballs.AddrInfoType] = [
        (AF_INET6 if address.version == 6 else AF_INET, SOCK_STREAM, 0, "", (str(address), port))
        for address in addresses
    ]
    try:
        connected = await aiohappyeyeballs.start_connection(
            targets, happy_eyeballs_delay=0.25, socket_factory=guarded_socket
        )
    except OSError:
        raise PageFailure("connection") from None
    return await asyncio.open_connection(sock=connected)


async def _dial_proxy() -> Stream:
    proxy = URL(settings.KAIWU_PROXY)
    tls = tls_context() if proxy.protocol == "https:" else None
    try:
        return await asyncio.open_connection(proxy.hostname.strip("[]"), _port(proxy), ssl=tls)
    except OSError:
        raise PageFailure("proxy") from None


async def _open_tunnel(site: Stream, pinned: str) -> None:
    if not settings.KAIWU_PROXY:
        return
    site[1].write(f"CONNECT {pinned} HTTP/1.1\r\nHost: {pinned}\r\n{_proxy_credentials()}\r\n".encode())
    if (status := _status(await site[0].readuntil(_END_OF_HEAD))) != 200:
        raise PageFailure("proxy" if status == 407 else "connection")


def _request_head(method: str, target: str, pinned: str, headers: bytes) -> bytes:
    path = "/" + target.split("/", 3)[-1]
    line = f"{method} {f'http://{pinned}{path}' if settings.KAIWU_PROXY else path} HTTP/1.1\r\n"
    return _closing(line.encode() + headers, _proxy_credentials())


def _closing(head: bytes, more: str = "") -> bytes:
    return _HOP_HEADERS.sub(b"", head).removesuffix(b"\r\n") + f"{more}Connection: close\r\n\r\n".encode()


def _proxy_credentials() -> str:
    if not (settings.KAIWU_PROXY and (proxy := URL(settings.KAIWU_PROXY)).username):
        return ""
    pair = unquote_to_bytes(f"{proxy.username}:{proxy.password}")
    return f"Proxy-Authorization: Basic {b64encode(pair).decode()}\r\n"


def _status(head: bytes) -> int:
    return int(head[9:12])


def _port(url: URL) -> int:
    return int(url.port or (443 if url.protocol == "https:" else 80))


def _authority(address: Address, port: int) -> str:
    return f"[{address}]:{port}" if address.version == 6 else f"{address}:{port}"
