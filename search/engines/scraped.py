"""The engines that need no set-up: result pages scraped by the ddgs library."""

import asyncio
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from ddgs.engines import ENGINES
from ddgs.exceptions import DDGSException, TimeoutException

from search.engines.base import Engine, EngineFailure, Hit, Query, Reply, make_hit, without_commands
from search.locales import Locale

# No encyclopedia: it answers when the engines are blocked, and would hide the outage.
# No Bing News: ddgs reads its "3 hours ago" as three days.
_BACKENDS = {
    "duckduckgo": ("general", "news", "images"),
    "startpage": ("general",),
    "yahoo": ("general", "news"),
}
_KIND = {"general": "text", "news": "news", "images": "images"}
# ddgs passes the safe-search setting on to no other.
_SAFE = {("startpage", "general"), ("duckduckgo", "news"), ("duckduckgo", "images")}
_DUCKDUCKGO_REGIONS = {"zh-TW": "tw-tzh", "zh-HK": "hk-tzh", "ja": "jp-jp", "ko": "kr-kr", "en-GB": "uk-en"}


class Scraped(Engine):
    """One backend, called directly: `DDGS` would reorder its results and fall back to all the others."""

    scraped = True
    calls_a_second = 1

    def __init__(self, backend: str, proxy: str | None) -> None:
        self.name, self._proxy = backend, proxy
        # ddgs is synchronous and cannot be cancelled.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix=backend)

    def serves(self, query: Query) -> bool:
        if query.safe_search and (self.name, query.category) not in _SAFE:
            return False
        return query.category in _BACKENDS[self.name] and self.name in ENGINES[_KIND[query.category]]

    async def ask(self, query: Query) -> Reply:
        try:
            rows = await asyncio.get_running_loop().run_in_executor(
                self._threads, partial(self._scrape, query)
            )
        except TimeoutException:
            raise EngineFailure("timeout") from None
        except DDGSException:
            raise EngineFailure("connection failed") from None
        if rows is None:
            raise EngineFailure("blocked", blocked_for=60)
        if found := tuple(filter(None, map(self._hit, map(vars, rows)))):
            return Reply(found)
        raise EngineFailure("no results, which may be a block", empty=True)

    def _hit(self, row: Mapping[str, Any]) -> Hit | None:
        url = row.get("href") or row.get("url")
        return make_hit(url, row["title"], row.get("body"), row.get("date"), self.name, row.get("image"))

    def _scrape(self, query: Query) -> list[Any] | None:
        backend = ENGINES[_KIND[query.category]][self.name](proxy=self._proxy, timeout=5)
        return backend.search(
            without_commands(query.engine_text),
            region=self._region(query.locale),
            safesearch=("off", "moderate", "on")[query.safe_search],
            timelimit=query.time_range and query.time_range[0],
        )

    def _region(self, locale: Locale) -> str:
        language, _dash, country = locale.tag.partition("-")
        if self.name != "duckduckgo":
            return f"{country or 'us'}-{language}".lower()
        special = _DUCKDUCKGO_REGIONS.get(locale.tag) or _DUCKDUCKGO_REGIONS.get(language)
        return special or (f"{country}-{language}".lower() if country else "wt-wt")


def scraped_engines(proxy: str | None) -> list[Engine]:
    return [Scraped(backend, proxy) for backend in _BACKENDS]
