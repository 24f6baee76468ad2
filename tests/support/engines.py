"""A search engine on loopback that speaks SearXNG's JSON and Brave's, traps included."""

import asyncio
import inspect
import re
import ssl
from collections.abc import Awaitable, Callable, Mapping, Sequence
from datetime import date
from html import escape
from typing import Any
from urllib.parse import urlparse

from aiohttp import web

from tests.support.web import Site, parameters

Hit = dict[str, Any]
Parameters = dict[str, str]

SEARXNG_ACCEPTS = {
    "language": r"[a-z]{2,3}(-[a-zA-Z]{2})?|all|auto",
    "time_range": r"|None|day|week|month|year",
    "safesearch": r"[012]",
    "pageno": r"[1-9]\d*",
    "timeout_limit": r"|None|\d+(\.\d*)?",
}
SEARXNG_COMMAND = re.compile(r"![\w-]+|:[a-zA-Z]{2,3}([-_][a-zA-Z]{2})?|<\d+")
SEARXNG_ANSWERS_ITSELF = re.compile(
    r"(min|max|avg|sum|prod|range)( [-+]?(\d+\.?\d*|\.\d+))+|random (string|int|float|sha256|uuid|color)"
)

BRAVE_ACCEPTS = {
    "country": r"ALL|[A-Z]{2}",
    "search_lang": r"(?!zh$)[a-z]{2}|zh-han[st]|en-gb|pt-(br|pt)",
    "safesearch": r"off|moderate|strict",
    "freshness": r"p[dwmy]|\d{4}-\d\d-\d\dto\d{4}-\d\d-\d\d",
    "offset": r"\d",
    "count": r"[1-9]\d*",
}
BRAVE_MAX_COUNT = {"web": 20, "news": 50}
BRAVE_ERROR_CODES = {422: "VALIDATION", 429: "RATE_LIMITED"}


def hit(
    url: str,
    title: str = "",
    content: str = "",
    *,
    published: str | date | None = None,
    engines: Sequence[str] = ("google",),
) -> Hit:
    """One result in SearXNG's shape."""
    return {
        "url": url,
        "title": title,
        "content": content,
        "publishedDate": published.isoformat() if isinstance(published, date) else published,
        "engine": engines[0],
        "engines": list(engines),
        "positions": [1] * len(engines),
        "score": float(len(engines) ** 2),
        "category": "general",
        "template": "default.html",
        "parsed_url": _parsed(url),
        "img_src": "",
        "thumbnail": "",
        "priority": "",
    }


def source(name: str, *categories: str, **abilities: bool) -> dict[str, Any]:
    """One engine as SearXNG's /config lists it."""
    usual = {"enabled": True, "time_range_support": True, "safesearch": True}
    return {"name": name, "categories": categories or ["general", "web"], **usual, **abilities}


class MockEngine(Site):
    """SearXNG at `url()` and Brave at `url("/brave")`. Its attributes may be changed while it runs."""

    def __init__(self, host: str = "127.0.0.1", ssl_context: ssl.SSLContext | None = None) -> None:
        super().__init__(host, ssl_context)
        self.results: list[Hit] | Callable[[Parameters], list[Hit] | Awaitable[list[Hit]]] = []
        self.delay: float = 0
        self.status = 200
        self.unresponsive: list[Sequence[str]] = []
        self.hang = False
        # What /config lists, or None for a 404. Reads of it are counted, and left out of `requests`.
        self.sources: list[dict[str, Any]] | None = None
        self.config_reads = 0
        self.route("/config", self._config)
        self.page("/healthz", "OK", content_type="text/plain")
        self.route("/search", self._searxng)
        self.route("/brave/web/search", self._brave)
        self.route("/brave/news/search", self._brave)

    @property
    def queries(self) -> list[str]:
        return [request.query["q"] for request in self.requests if "q" in request.query]

    async def _config(self, _request: web.BaseRequest) -> web.Response:
        self.config_reads += 1
        self.requests[:] = [request for request in self.requests if request.path != "/config"]
        return web.json_response({"engines": self.sources}, status=404 if self.sources is None else 200)

    async def _wait(self) -> None:
        await (asyncio.Event().wait() if self.hang else asyncio.sleep(self.delay))

    async def _hits(self, params: Parameters) -> list[Hit]:
        hits = self.results(params) if callable(self.results) else self.results
        return await hits if inspect.isawaitable(hits) else hits

    async def _searxng(self, request: web.BaseRequest) -> web.Response:
        params = await parameters(request)
        await self._wait()
        if (refusal := self._searxng_refusal(params)) is not None:
            return refusal
        query = " ".join(word for word in params["q"].split() if not SEARXNG_COMMAND.fullmatch(word))
        if SEARXNG_ANSWERS_ITSELF.fullmatch(query):
            return web.json_response(
                {**_searxng_reply(query, [], []), "answers": [{"answer": "A built-in answer"}]}
            )
        return web.json_response(_searxng_reply(query, await self._hits(params), self.unresponsive))

    def _searxng_refusal(self, params: Parameters) -> web.Response | None:
        if self.status != 200:
            return _searxng_failure(self.status)
        if params.get("format") != "json":
            return web.Response(text="<!DOCTYPE html><title>SearXNG</title>", content_type="text/html")
        if not params.get("q"):
            return web.json_response({"error": "No query"}, status=400)
        if name := _first_invalid(params, SEARXNG_ACCEPTS):
            return web.json_response(
                {"error": f'Invalid value "{params[name]}" for parameter {name}'}, status=400
            )
        if re.search(r"(^|\s)!!\w", params["q"]):
            # The real one leaves for an outside site; here a client that follows shows up in `requests`.
            return web.Response(status=302, headers={"Location": self.url("/outside")})
        return None

    async def _brave(self, request: web.BaseRequest) -> web.Response:
        params, kind = await parameters(request), request.path.split("/")[2]
        await self._wait()
        if self.status != 200:
            return _brave_failure(self.status, "The request failed.")
        if name := _invalid_for_brave(params, request.headers, kind):
            return _brave_failure(422, f"Unable to validate request parameter {name}")
        hits = (await self._hits(params))[: int(params.get("count", 20))]
        return web.json_response(_brave_reply(params, hits, kind))


def _searxng_reply(query: str, hits: list[Hit], unresponsive: list[Sequence[str]]) -> dict[str, Any]:
    extras: dict[str, Any] = {name: [] for name in ("answers", "corrections", "infoboxes", "suggestions")}
    return {"query": query, "results": hits, **extras, "unresponsive_engines": unresponsive}


def _searxng_failure(status: int) -> web.Response:
    if status == 403:
        page = "<!doctype html><title>403 Forbidden</title><h1>Forbidden</h1>"
        return web.Response(status=403, text=page, content_type="text/html")
    if status == 429:
        return web.Response(status=429, text="Too Many Requests")
    return web.json_response({"error": "search error"}, status=status)


def _invalid_for_brave(params: Parameters, headers: Mapping[str, str], kind: str) -> str | None:
    query = params.get("q", "")
    if not headers.get("X-Subscription-Token"):
        return "x-subscription-token"
    if not 0 < len(query) <= 400 or len(query.split()) > 50:
        return "q"
    if name := _first_invalid(params, BRAVE_ACCEPTS):
        return name
    return "count" if int(params.get("count", 1)) > BRAVE_MAX_COUNT[kind] else None


def _brave_reply(params: Parameters, hits: list[Hit], kind: str) -> dict[str, Any]:
    decorated = kind == "web" and params.get("text_decorations", "true").lower() not in ("false", "0")
    results = [_brave_result(row, params["q"].split() if decorated else []) for row in hits]
    query = {"original": params["q"]}
    if kind == "news":
        return {"type": "news", "query": query, "results": results}
    # With nothing found, the whole section is absent.
    sections = {"web": {"type": "search", "results": results}} if results else {}
    return {"type": "search", "query": query, **sections}


def _brave_result(row: Hit, highlighted: list[str]) -> dict[str, Any]:
    description = row.get("content") or ""
    if highlighted:
        words = "|".join(re.escape(escape(word)) for word in highlighted)
        description = re.sub(words, r"<strong>\g<0></strong>", escape(description))
    optional = {"description": description, "page_age": row.get("publishedDate")}
    return {"title": row["title"], "url": row["url"], **{name: v for name, v in optional.items() if v}}


def _brave_failure(status: int, detail: str) -> web.Response:
    error = {"status": status, "code": BRAVE_ERROR_CODES.get(status, "INTERNAL"), "detail": detail}
    return web.json_response({"type": "ErrorResponse", "error": error}, status=status)


def _first_invalid(params: Parameters, accepts: dict[str, str]) -> str | None:
    given = (name for name in accepts if name in params)
    return next((name for name in given if not re.fullmatch(accepts[name], params[name])), None)


def _parsed(url: str) -> list[str]:
    try:
        return list(urlparse(url))
    except ValueError:  # Tests may hand out broken addresses on purpose.
        return []
