"""Every URL that a caller or a page supplied is fetched through this module."""

import string
from base64 import b64encode
from collections.abc import AsyncIterator, Awaitable, Callable, Container, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from urllib.parse import quote, unquote_to_bytes

import ada_url
import yarl
from aiohttp import ClientResponse, CookieJar

from core.http import USER_AGENT
from core.resources import PerLoop
from extraction.addresses import join_url
from extraction.bodies import ACCEPT_ENCODING, read_body
from extraction.failures import PageFailure
from extraction.formats.table import DOWNLOAD_TYPES, format_of_name, media_type
from extraction.freshness import Freshness
from extraction.transport import Transport
from extraction.turns import Turns

MAX_REDIRECTS = 10
# These limit the fetches at once in one process, and were chosen by judgement. `Turns` explains the reserves.
PER_HOST = 8
PER_ORGANISATION = 64
OVERALL = 192
RESERVE = 64
LARGE_BODIES = 4  # Bodies of over `bodies.MAX_BYTES` that are in memory at once.
LARGE_RESERVE = 2

_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "text/html,application/xhtml+xml,text/plain;q=0.9,*/*;q=0.8",
    "Accept-Encoding": ACCEPT_ENCODING,
}

# A host's turns are counted for each organisation, or one could make a site unreachable for the rest.
_host_turns = PerLoop(lambda: Turns(each=PER_HOST))
_fetch_turns = PerLoop(lambda: Turns(each=PER_ORGANISATION, total=OVERALL, reserve=RESERVE))
_large_turns = PerLoop(lambda: Turns(each=LARGE_BODIES, total=LARGE_BODIES, reserve=LARGE_RESERVE))


@dataclass(frozen=True)
class Download:
    url: str  # Without credentials.
    status: int
    content_type: str
    body: bytes


class Visit:
    """A visit is one chain of redirects. Its cookies, credentials and connections end with it; use `aclosing`."""

    def __init__(
        self,
        organisation_id: int,
        media_types: Container[str],
        known: Mapping[str, Freshness] | None = None,
        before_hop: Callable[[str], Awaitable[None]] | None = None,
    ) -> None:
        """A URL in `known` is asked for only if it has changed, so its reply may be an empty 304.

        `before_hop` is given each URL before it is asked for, and may wait, or raise to refuse it.
        """
        self.redirected = False
        self.statuses: list[int] = []  # Of each hop.
        self.last_headers: Sequence[tuple[str, str]] = ()
        self._before_hop = before_hop
        self.freshness: list[Freshness] = []  # Of each hop.
        self._known = known or {}
        self._organisation_id = organisation_id
        self._media_types = media_types
        self._transport = Transport(organisation_id)
        # "Unsafe" only admits hosts that are IP addresses.
        self._cookies = CookieJar(unsafe=True, quote_cookie=False)
        self._credentials: dict[str, str] = {}
        self._requests = 0
        self._first_url = ""

    async def aclose(self) -> None:
        await self._transport.close()

    @asynccontextmanager
    async def open(self, url: str) -> AsyncIterator[Download]:
        """Fetch a normalised URL. The fetch counts as running until the block ends, which bounds bodies in memory."""
        while True:
            target = self._next_hop(url)
            if self._before_hop:
                await self._before_hop(target.href)
            async with (
                _host_turns.get().take((self._organisation_id, target.hostname)),
                _fetch_turns.get().take(self._organisation_id),
                AsyncExitStack() as held,
            ):
                outcome = await self._request(target, held)
                if isinstance(outcome, Download):
                    yield outcome
                    return
            url = outcome

    def _next_hop(self, url: str) -> ada_url.URL:
        if self._requests > MAX_REDIRECTS:
            raise PageFailure("too_many_redirects")
        self._requests += 1
        target = ada_url.URL(url)
        if target.username or target.password:
            pair = unquote_to_bytes(f"{target.username}:{target.password}")
            self._credentials[target.origin] = f"Basic {b64encode(pair).decode()}"
            target.username = target.password = ""
        self._first_url = self._first_url or target.href
        self.redirected = target.href != self._first_url
        return target

    async def _request(self, target: ada_url.URL, held: AsyncExitStack) -> Download | str:
        """Return the download, or the URL that it redirects to."""
        url = _unparsed(target)
        known = self._known.get(target.href, Freshness())
        async with self._transport.get(url, self._headers(url, target.origin) | known.conditions) as response:
            self._cookies.update_cookies_from_headers(response.headers.getall("Set-Cookie", ()), url)
            self.statuses.append(response.status)
            self.last_headers = list(response.headers.items())
            freshness = Freshness.of(self.last_headers)
            if response.status == 304 and known.conditions:
                self.freshness.append(known.updated_by(freshness))
                return Download(target.href, 304, "", b"")
            self.freshness.append(freshness)
            if location := _location(response):
                return join_url(target.href, location)
            return await self._reply(target.href, response, held)

    def _headers(self, url: yarl.URL, origin: str) -> dict[str, str]:
        headers = dict(_HEADERS)
        if cookies := self._cookies.filter_cookies(url):
            headers["Cookie"] = "; ".join(f"{name}={cookie.coded_value}" for name, cookie in cookies.items())
        if origin in self._credentials:
            headers["Authorization"] = self._credentials[origin]
        return headers

    async def _reply(self, url: str, response: ClientResponse, held: AsyncExitStack) -> Download:
        if not 200 <= response.status < 300:
            raise PageFailure("http_error", status=response.status)
        content_type = _content_type(response)
        if media_type(content_type) not in self._media_types:
            raise PageFailure("unsupported_type", type=media_type(content_type))
        large_turn = _large_turns.get().take(self._organisation_id)
        body = await read_body(response, lambda: held.enter_async_context(large_turn))
        return Download(url, response.status, content_type, body)


def _content_type(response: ClientResponse) -> str:
    """A download's label says nothing, but its file name may."""
    label = response.headers.get("Content-Type", "")
    if media_type(label) not in DOWNLOAD_TYPES:
        return label
    given = response.content_disposition.filename if response.content_disposition else None
    named = format_of_name(given or response.url.path)
    return named.media_types[0] if named else label


def _unparsed(url: ada_url.URL) -> yarl.URL:
    """The URL is built from its parts, so that no second parser can read another host into the text."""
    return yarl.URL.build(
        scheme=url.protocol.removesuffix(":"),
        authority=url.host,
        path=url.pathname,
        query_string=url.search.removeprefix("?"),
        encoded=True,
    )


def _location(response: ClientResponse) -> str:
    if response.status not in (301, 302, 303, 307, 308):
        return ""
    # Sites put raw UTF-8, GBK or Big5 here, and expect the same bytes back.
    return quote(response.headers.get("Location", ""), safe=string.punctuation, errors="surrogateescape")
