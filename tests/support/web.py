"""Real HTTP servers on loopback, all run by one background thread."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from dataclasses import dataclass
from functools import cache
from html import escape
from typing import Any, Self
from urllib.parse import unquote

from aiohttp import web

Handler = Callable[[Any], Awaitable[web.StreamResponse]]
BACKLOG = 4096  # A load test opens thousands of connections at once.


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    query: dict[str, str]
    headers: Mapping[str, str]


class Site:
    """Serves what a test puts on it, and records what it was asked."""

    def __init__(self, host: str = "127.0.0.1", ssl_context: ssl.SSLContext | None = None) -> None:
        self.host = host
        self.port = 0
        self.requests: list[Request] = []
        self.connections = 0
        self._ssl_context = ssl_context
        self._handlers: dict[str, Handler] = {}

    def __enter__(self) -> Self:
        _run(self._start())
        return self

    def __exit__(self, *_: object) -> None:
        _run(self._stop())

    def url(self, path: str = "") -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'https' if self._ssl_context else 'http'}://{host}:{self.port}{path}"

    def route(self, path: str, handler: Handler) -> str:
        """Answers every method at `path`. A path given with a query answers that query only."""
        self._handlers[unquote(path)] = handler
        return self.url(path)

    def page(
        self,
        path: str,
        body: str | bytes,
        *,
        status: int = 200,
        content_type: str = "text/html; charset=utf-8",
        headers: Mapping[str, str] | None = None,
        delay: float = 0,
    ) -> str:
        data = body.encode() if isinstance(body, str) else body
        sent_headers = {"Content-Type": content_type, **(headers or {})}

        async def serve(_: web.BaseRequest) -> web.Response:
            await asyncio.sleep(delay)
            return web.Response(body=data, status=status, headers=sent_headers)

        return self.route(path, serve)

    async def _start(self) -> None:
        family = socket.AF_INET6 if ":" in self.host else socket.AF_INET
        listening = socket.create_server((self.host, 0), family=family)
        self.port = listening.getsockname()[1]
        self._http = web.Server(self._dispatch, access_log=None, handler_cancellation=True)
        self._listener = await _loop().create_server(
            self._accept, sock=listening, ssl=self._ssl_context, backlog=BACKLOG
        )

    async def _stop(self) -> None:
        self._listener.close()
        for connection in self._http.connections:
            if connection.transport:
                connection.transport.abort()  # Losing its connection cancels a hanging handler.
        await asyncio.sleep(0)

    def _accept(self) -> asyncio.Protocol:
        self.connections += 1
        return self._http()

    async def _dispatch(self, request: web.BaseRequest) -> web.StreamResponse:
        self.requests.append(
            Request(request.method, request.path, await parameters(request), request.headers)
        )
        if not self._listener.is_serving():
            raise web.HTTPServiceUnavailable  # Accepted just as the site stopped.
        handler = self._handlers.get(unquote(request.raw_path)) or self._handlers.get(request.path)
        return await handler(request) if handler else web.Response(status=404, text="Not found")


async def parameters(request: web.BaseRequest) -> dict[str, str]:
    """The query string together with a posted form."""
    form = await request.post() if request.content_type == "application/x-www-form-urlencoded" else {}
    return {**request.query, **{name: str(value) for name, value in form.items()}}


def article(title: str, *paragraphs: str) -> str:
    """A page as a small publisher would serve it. The title and paragraphs are text, not markup."""
    body = "\n".join(f"<p>{escape(paragraph, quote=False)}</p>" for paragraph in paragraphs)
    return f"""<!DOCTYPE html>
<html>
<head>
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{escape(title)}</title>
</head>
<body>
<header><nav><ul>
<li><a href="/">Home</a></li><li><a href="/archive">Archive</a></li><li><a href="/about">About us</a></li>
</ul></nav></header>
<main><article>
<h1>{escape(title)}</h1>
{body}
</article></main>
<footer>
<p><a href="/privacy">Privacy policy</a> | <a href="/contact">Contact</a> | All rights reserved</p>
</footer>
</body>
</html>
"""


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.SelectorEventLoop()
    threading.Thread(target=loop.run_forever, name="loopback-web", daemon=True).start()
    return loop


def _run(work: Coroutine[Any, Any, None]) -> None:
    asyncio.run_coroutine_threadsafe(work, _loop()).result(timeout=30)
