"""SearXNG is a metasearch engine. The engines behind it are called its sources here."""

import asyncio
import re
import time
from dataclasses import replace
from functools import partial
from itertools import chain, filterfalse, zip_longest
from typing import Any

from django.conf import settings

from retrieval.visible import visible
from search.locales import Locale
from search.sources.web.engines.base import (
    Caveat,
    Engine,
    EngineFailure,
    EngineHit,
    EngineQuery,
    EngineReply,
    JsonEngine,
    JsonRequest,
    make_hit,
    without_commands,
)
from search.sources.web.engines.searxng_config import (
    ICON_SET,
    Upstream,
    UpstreamList,
    any_answered,
    parse_sources,
)

_CENSORED = re.compile(r"baidu|sogou|360|quark|chinaso|sina\b", re.IGNORECASE)
# SearXNG answers these itself, and then asks no engine.
_CALCULATION = re.compile(
    r"^(?:(?:min|max|avg|sum|prod|range)(?=(?: [-+.,\de]+)+$)|random(?= (?:string|int|float|sha256|uuid|color)$))"
)
# Seconds for which no time limit is sent after one cut off every source, since SearXNG suspends those it cuts off.
_UNLIMITED_FOR = 600
_SOONEST_TIMEOUT = 1.0  # Seconds. An earlier failure is not caused by a source's timeout.
_REASONS = {
    403: "HTTP 403: add json to search.formats in SearXNG's settings",
    429: "too many requests: turn off SearXNG's limiter, or put Kaiwu on its pass list",
}

_RowsAndFailures = tuple[list[dict[str, Any]], tuple[tuple[str, str], ...]]


class Searxng(JsonEngine):
    remedy = (
        "Check KAIWU_SEARXNG_URLS. In SearXNG's settings.yml, `search.formats` must have `json` "
        "(or it answers 403), `server.limiter` must be false (or 429), and engines that answer must be enabled."
    )

    def __init__(self, name: str, base_url: str) -> None:
        self.name = name
        self._base_url = base_url.removesuffix("/search")
        self._allow_censored = settings.KAIWU_ALLOW_CENSORED_ENGINES
        self._unlimited_until = 0.0
        self._sources = UpstreamList(
            partial(self.fetch, JsonRequest(f"{self._base_url}/config", {}), parse_sources)
        )

    def explain(self, status: int) -> str:
        return _REASONS.get(status) or super().explain(status)

    async def caveat(self) -> Caveat | None:
        remedy = "Let Kaiwu reach /config. Without it, an empty result is a 502 while any engine there fails."
        return None if await self._sources.get() else Caveat("its /config could not be read", remedy)

    async def ask(self, query: EngineQuery) -> EngineReply:
        if time.monotonic() < self._unlimited_until:
            query = replace(query, seconds=None)
        reply = await self._ask_every_source(query)
        if reply.hits:
            return reply
        # Failures leave the status at 200, and must not pass for "no results".
        sources, failed = await self._sources_for(query), set(dict(reply.unresponsive))
        if not failed and (sources is None or reply.censored):
            return reply
        if sources and any_answered(sources, query.category, failed):
            return reply
        if reply.cut_at:
            # The only sources of results are never cut off. An empty second try may mean that they are suspended.
            self._unlimited_until = time.monotonic() + _UNLIMITED_FOR
            if (again := await self._ask_every_source(replace(query, seconds=None))).hits:
                return again
        if not failed:
            raise EngineFailure(f"it has no {query.category} engine enabled", counts=False)
        raise EngineFailure("its engines failed", empty=True, unresponsive=reply.unresponsive)

    async def _sources_for(self, query: EngineQuery) -> list[Upstream] | None:
        if (sources := await self._sources.get()) is None:
            return None
        allowed = (each for each in sources if self._allow_censored or not _CENSORED.match(each.name))
        return [source for source in allowed if query.category in source.categories]

    async def _ask_every_source(self, query: EngineQuery) -> EngineReply:
        if not query.time_range:
            return await self._search(query, {"categories": query.category})
        timed, untimed = await asyncio.gather(
            self._search(query, {"categories": query.category}), self._ask_sources_without_time_range(query)
        )
        hits = filter(None, chain.from_iterable(zip_longest(timed.hits, untimed.hits)))
        return EngineReply(
            tuple(hits),
            timed.unresponsive + untimed.unresponsive,
            timed.censored,
            timed.cut_at or untimed.cut_at,
        )

    async def _ask_sources_without_time_range(self, query: EngineQuery) -> EngineReply:
        """SearXNG silently skips these when a range is set. Kaiwu filters their results by date itself."""
        names = [source.name for source in await self._sources_for(query) or () if not source.has_time_range]
        if not names:
            return EngineReply(())
        try:
            # With `categories` as well, it would ask the whole category.
            return await self._search(replace(query, time_range=None), {"engines": ",".join(names)})
        except EngineFailure as failure:
            return EngineReply((), tuple((name, failure.reason) for name in names))

    async def _search(self, query: EngineQuery, selection: dict[str, str]) -> EngineReply:
        started, request = time.monotonic(), self._request(query, selection)
        fetching, sources = self._fetch_results(request), None
        if query.safe_search:
            (rows, failures), sources = await asyncio.gather(fetching, self._sources_for(query))
        else:
            rows, failures = await fetching
        reply = self._parse(query, rows, failures, sources)
        if reply.unresponsive and query.seconds and time.monotonic() - started >= query.seconds:
            return replace(reply, cut_at=query.seconds)
        return reply

    async def _fetch_results(self, request: JsonRequest) -> _RowsAndFailures:
        """Ask again after a late 500, which searx gives if a source times out just as the reply is written."""
        started = time.monotonic()
        try:
            return await self.fetch(request, _rows_and_failures)
        except EngineFailure as failure:
            if failure.reason != self.explain(500) or time.monotonic() - started < _SOONEST_TIMEOUT:
                raise
        return await self.fetch(request, _rows_and_failures)

    def _request(self, query: EngineQuery, selection: dict[str, str]) -> JsonRequest:
        params = {
            "q": _CALCULATION.sub(r'"\g<0>"', without_commands(query.engine_text)),
            "format": "json",
            "language": _language(query.locale),
            "safesearch": str(query.safe_search),
            **selection,
        }
        if query.time_range:
            params["time_range"] = query.time_range
        if query.seconds:
            params["timeout_limit"] = str(query.seconds)
        # The reasons in `unresponsive_engines` follow this header.
        return JsonRequest(f"{self._base_url}/search", params, {"Accept-Language": "en"})

    def _parse(
        self,
        query: EngineQuery,
        rows: list[dict[str, Any]],
        unresponsive: tuple[tuple[str, str], ...],
        sources: list[Upstream] | None,
    ) -> EngineReply:
        unfiltered = False
        if sources:
            safe = {source.name for source in sources if source.has_safe_search}
            safe_rows = [row for row in rows if not safe.isdisjoint(self._finders(row))]
            rows, unfiltered = safe_rows or rows, not safe_rows
        hits = tuple(filter(None, (self._hit(row, query) for row in rows)))
        if (in_window := bool(query.time_range and not query.interval)) or unfiltered:
            hits = tuple(hit._replace(in_window=in_window, unfiltered=unfiltered) for hit in hits)
        censored = not hits and any(_CENSORED.match(self._finders(row)[0]) for row in rows)
        return EngineReply(hits, unresponsive, censored)

    def _finders(self, row: dict[str, Any]) -> list[str]:
        """Return the names of the sources that found this result."""
        others = row["engines"] if isinstance(row.get("engines"), list) else ()
        return [name for name in (row.get("engine"), *others) if name and isinstance(name, str)] or [
            self.name
        ]

    def _hit(self, row: dict[str, Any], query: EngineQuery) -> EngineHit | None:
        source, image = row.get("engine"), None
        if not (source and isinstance(source, str)) or _CENSORED.match(source):
            finders = self._finders(row)
            source = finders[0] if self._allow_censored else next(filterfalse(_CENSORED.match, finders), None)
        if not source:
            return None
        if query.category == "images" and not ICON_SET.search(source):
            image = row.get("img_src")
        return make_hit(
            row.get("url"), row.get("title"), row.get("content"), row.get("publishedDate"), source, image
        )


def configured() -> list[Engine]:
    # They are numbered, because callers see these names and the addresses are the operator's business.
    urls = settings.KAIWU_SEARXNG_URLS
    return [Searxng(f"searxng-{n}" if urls[1:] else "searxng", url) for n, url in enumerate(urls, 1)]


def _rows_and_failures(body: Any) -> _RowsAndFailures:
    """Return a reply's rows and its failed sources. A body in another format raises."""
    failures = body.get("unresponsive_engines") or ()
    unresponsive = tuple((visible(str(name)), visible(str(why))) for name, why, *_ in failures)
    return [row for row in body["results"] if isinstance(row, dict)], unresponsive


def _language(locale: Locale) -> str:
    # Any zh-XX but Taiwan's and Hong Kong's is read as Simplified, so only Simplified can name another country.
    return f"zh-{locale.market}" if locale.language == "zh" and locale.script != "Hant" else locale.tag
