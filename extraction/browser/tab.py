"""A tab takes one page from its address to its finished DOM."""

import asyncio
import re
import time
from base64 import b64decode
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Error, Page, Request, Response, Route

from extraction.bodies import MAX_BYTES
from extraction.browser.egress import Egress
from extraction.browser.settling import Settling
from extraction.failures import PageFailure
from extraction.formats.table import HTML
from extraction.freshness import Freshness

SETTLE_SECONDS = 10.0
MAX_REQUESTS = 1000
NOT_LOADED = frozenset({"image", "media", "font"})

_LOOK_SECONDS = 0.1
_MOVED_ON = re.compile("Cannot find context|context was destroyed|target navigated|No frame|Not attached")
_SNAPSHOT = Path(__file__).with_name("snapshot.js").read_text()
_STATE = """({
    url: performance.getEntriesByType("navigation")[0]?.name ?? "",
    type: document.contentType,
    characters: document.body?.innerText.length ?? 0,
    hasFailed: location.protocol === "chrome-error:",
})"""
_BLANK_IMAGE = b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


@dataclass(frozen=True)
class RenderedPage:
    url: str
    redirected: bool
    status: int
    html: bytes
    freshness: list[Freshness]  # One for each hop.
    hurried: bool  # The deadline, or the limit on requests, came before the page had settled.


@dataclass(frozen=True)
class NotHtml:
    """A browser adds nothing to what is at this address."""

    url: str | None = None  # If the page's script led elsewhere.


class BrowserTab:
    def __init__(self, egress: Egress) -> None:
        self._egress = egress
        self._settling = Settling()
        self._requests = 0
        self._hops: list[Request] = []
        self._replies: dict[str, Response] = {}
        self._gone = asyncio.Event()

    async def read(self, context: BrowserContext, url: str, deadline: float) -> RenderedPage | NotHtml:
        """Return the page once it settles, or as it stands at the deadline, which is on the monotonic clock."""
        await self._open(context)
        # A question put to a page that then crashes is never answered.
        tasks = [
            reading := asyncio.create_task(self._read(url, deadline)),
            asyncio.create_task(self._gone.wait()),
        ]
        try:
            await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if not reading.done():
                raise Error("The page has gone.")
            return reading.result()
        finally:
            for task in tasks:
                task.cancel()

    async def _read(self, url: str, deadline: float) -> RenderedPage | NotHtml:
        try:
            await self._page.goto(url, wait_until="commit", timeout=0)
        except Error as error:
            if "Download is starting" in error.message:
                return NotHtml()
            if "net::" not in error.message:
                raise
            raise self._failure(error.message) from None
        patience = time.monotonic() + SETTLE_SECONDS
        while True:
            try:
                if outcome := await self._look(patience, deadline):
                    return outcome
            except Error as error:
                # Otherwise the page moved on to another while it was being looked at.
                if not _MOVED_ON.search(error.message):
                    raise
            await asyncio.sleep(_LOOK_SECONDS)

    async def _open(self, context: BrowserContext) -> None:
        self._page = await context.new_page()
        self._devtools = await context.new_cdp_session(self._page)
        self._frame_id = (await self._devtools.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        await context.route("**/*", self._route)
        context.on("page", _close_popup)
        self._page.on("request", self._on_request)
        self._page.on("response", self._on_response)
        self._page.on("requestfinished", self._settling.ended)
        self._page.on("requestfailed", self._settling.ended)
        self._page.on("websocket", lambda socket: self._egress.announce(socket.url))
        self._page.on("crash", lambda _: self._gone.set())
        self._page.on("close", lambda _: self._gone.set())

    async def _look(self, patience: float, deadline: float) -> RenderedPage | NotHtml | None:
        self._egress.check_size()
        state = await self._evaluate(_STATE)
        if state["hasFailed"]:
            raise self._failure(self._hops[-1].failure or "")
        if not (reply := self._replies.get(_without_fragment(state["url"]))):
            return None
        if not reply.ok:
            raise PageFailure("http_error", status=reply.status)
        if state["type"] not in HTML.media_types:
            return NotHtml(None if _first_of(reply.request) is self._hops[0] else reply.url)
        self._settling.saw(state["characters"])
        if self._settling.is_settled() or self._requests > MAX_REQUESTS:
            return await self._snapshot(reply, hurried=self._requests > MAX_REQUESTS)
        # A page that is still blank may yet be filled, so it gets all the time there is.
        if time.monotonic() > min(patience, deadline) and self._settling.has_something_to_show():
            return await self._snapshot(reply, hurried=deadline < patience)
        return None

    async def _snapshot(self, reply: Response, *, hurried: bool) -> RenderedPage:
        html = await self._evaluate(f"({_SNAPSHOT})({MAX_BYTES})")
        if html is None:
            raise PageFailure("too_large", megabytes=MAX_BYTES // 1_000_000)
        redirected = reply.url != self._hops[0].url
        freshness = [Freshness.of(hop.headers.items()) for hop in self._replies.values()]
        return RenderedPage(self._page.url, redirected, reply.status, html.encode(), freshness, hurried)

    async def _evaluate(self, expression: str) -> Any:
        """Evaluate in an isolated world, where the page's scripts cannot redefine anything."""
        world = await self._devtools.send(
            "Page.createIsolatedWorld", {"frameId": self._frame_id, "worldName": "kaiwu"}
        )
        answer = await self._devtools.send(
            "Runtime.evaluate",
            {"expression": expression, "contextId": world["executionContextId"], "returnByValue": True},
        )
        if "exceptionDetails" in answer:
            raise PageFailure("unreadable")
        return answer["result"].get("value")

    async def _route(self, route: Route) -> None:
        kind = route.request.resource_type
        with suppress(Error):  # The page has closed.
            if kind == "image" and kind in NOT_LOADED:
                # An error would have the page's script swap the image's address for a placeholder's.
                await route.fulfill(body=_BLANK_IMAGE, content_type="image/gif")
            elif kind in NOT_LOADED or self._requests > MAX_REQUESTS:
                await route.abort("aborted")
            else:
                await route.continue_()

    def _on_request(self, request: Request) -> None:
        if request.resource_type not in NOT_LOADED:
            self._requests += 1
            self._egress.announce(request.url)
            self._settling.began(request)
        if self._is_hop(request):
            self._hops.append(request)

    def _on_response(self, response: Response) -> None:
        if self._is_hop(response.request):
            self._replies[_without_fragment(response.url)] = response

    def _is_hop(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame == self._page.main_frame

    def _failure(self, error: str) -> PageFailure:
        url = self._hops[-1].url if self._hops else ""
        if (reply := self._replies.get(url)) and reply.status >= 400:
            return PageFailure("http_error", status=reply.status)
        return (url and self._egress.failure_at(url)) or _named_failure(error)


def _named_failure(error: str) -> PageFailure:
    name = error.partition("net::ERR_")[2].partition(" ")[0].strip()
    if name.startswith(("CERT_", "SSL_")):
        return PageFailure("tls", reason=name)
    if name.startswith(("UNSAFE_", "UNKNOWN_URL_SCHEME", "INVALID_URL", "INVALID_REDIRECT")):
        return PageFailure("forbidden_url")
    if name.startswith(("INVALID_", "CONTENT_", "RESPONSE_")):
        return PageFailure("bad_reply")
    return PageFailure(
        {"TOO_MANY_REDIRECTS": "too_many_redirects", "ABORTED": "no_content"}.get(name, "connection")
    )


async def _close_popup(popup: Page) -> None:
    with suppress(Error):
        await popup.close()


def _first_of(request: Request) -> Request:
    while request.redirected_from:
        request = request.redirected_from
    return request


def _without_fragment(url: str) -> str:
    return url.partition("#")[0]
