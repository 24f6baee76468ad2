"""These engines need no set-up, because the ddgs library scrapes their result pages."""

import asyncio
import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from urllib.parse import unquote_plus

from ddgs.engines import ENGINES
from ddgs.exceptions import DDGSException, TimeoutException
from django.conf import settings

from search.locales import Locale, main_language
from search.sources.web.engines.base import (
    Engine,
    EngineFailure,
    EngineHit,
    EngineQuery,
    EngineReply,
    make_hit,
    without_commands,
)

# Wikipedia is left out: it answers when the engines are blocked, and would hide the outage.
# Startpage is last, since it is the likeliest to be blocked and the first two take the two scripts.
# Bing News is left out: ddgs skips its first ten results and misreads its dates, and DuckDuckGo's news is Bing's.
_BACKENDS = {
    "duckduckgo": ("general", "news", "images"),
    "yahoo": ("general", "news"),
    "startpage": ("general",),
}
_KIND = {"general": "text", "news": "news", "images": "images"}
# ddgs passes the safe-search setting on to no other.
_SAFE = {("startpage", "general"), ("duckduckgo", "news"), ("duckduckgo", "images")}
# The others get their own sites' parameter for levels 1 and 2. No reply shows whether it was obeyed.
_SAFE_PARAMETERS = {"duckduckgo": ("kp", {1: "-1", 2: "1"}), "yahoo": ("vm", {1: "i", 2: "r"})}
_DUCKDUCKGO_REGIONS = {"TW": "tw-tzh", "HK": "hk-tzh", "JP": "jp-jp", "KR": "kr-kr", "GB": "uk-en"}
_HOME_OF_LANGUAGE = {"ja": "JP", "ko": "KR"}
# DuckDuckGo dates some web results, and ddgs does not read it.
_DUCKDUCKGO_DATE = ".//div[contains(@class, 'result__extras__url')]/span[not(@class)]/text()"
_REDIRECT = re.compile(
    r"(?:https:)?//duckduckgo\.com/l/\?uddg=([^&]+)|https?://[\w.]+\.yahoo\.com/[^?]*?/RU=([^/]+)"
)


class Scraped(Engine):
    """It calls one backend directly, because `DDGS` would reorder its results and fall back to all the others."""

    scraped = True
    calls_a_second = 1
    remedy = "Scraped engines are often blocked. Any that answer take over its queries."

    def __init__(self, backend: str, proxy: str | None) -> None:
        self.name, self._proxy = backend, proxy
        # ddgs is synchronous and cannot be cancelled.
        self._threads = ThreadPoolExecutor(4, thread_name_prefix=backend)

    def serves(self, query: EngineQuery) -> bool:
        return query.category in _BACKENDS[self.name] and self.name in ENGINES[_KIND[query.category]]

    def has_safe_search(self, category: str) -> bool:
        return (self.name, category) in _SAFE

    async def ask(self, query: EngineQuery) -> EngineReply:
        try:
            rows = await asyncio.get_running_loop().run_in_executor(
                self._threads, partial(self._scrape, query)
            )
        except TimeoutException:
            raise EngineFailure("timeout") from None
        except DDGSException as error:
            if not str(error).startswith("_extract_vqd"):  # A page with no token in it is a block.
                raise EngineFailure("connection failed") from None
            rows = None
        if rows is None:
            raise EngineFailure("blocked", blocked_for=60)
        if not (hits := list(filter(None, map(self._hit, map(vars, rows))))):
            raise EngineFailure("no results, which may be a block", empty=True)
        in_window = self._applied_dates(query, hits)
        unfiltered = bool(query.safe_search) and not self.has_safe_search(query.category)
        return EngineReply(tuple(hit._replace(in_window=in_window, unfiltered=unfiltered) for hit in hits))

    def _takes_interval(self, query: EngineQuery) -> bool:
        return (self.name, query.category) == ("duckduckgo", "general")

    def _applied_dates(self, query: EngineQuery, hits: list[EngineHit]) -> bool:
        if query.interval:
            # The form with two dates is not documented, so a hit outside them shows that it was ignored.
            start, end = map(str, query.interval)
            days = (hit.published[:10] for hit in hits if hit.published)
            return self._takes_interval(query) and all(start <= day <= end for day in days)
        lacks_range = query.time_range == "year" and (self.name == "yahoo" or query.category == "news")
        return bool(query.time_range) and not lacks_range

    def _hit(self, row: Mapping[str, Any]) -> EngineHit | None:
        url = _destination(row.get("raw_href") or row.get("raw_url") or "")
        title, snippet = (row.get(f"raw_{name}") or row.get(name) for name in ("title", "body"))
        return make_hit(url, title, snippet, row.get("date"), self.name, row.get("raw_image"))

    def _scrape(self, query: EngineQuery) -> list[Any] | None:
        backend: Any = ENGINES[_KIND[query.category]][self.name](proxy=self._proxy, timeout=5)
        _keep_raw_values(backend)
        if (self.name, query.category) == ("duckduckgo", "general"):
            backend.elements_xpath |= {"date": _DUCKDUCKGO_DATE}
        build_payload, extra = backend.build_payload, self._extra_parameters(query)
        backend.build_payload = lambda **arguments: build_payload(**arguments) | extra
        rows: list[Any] | None = backend.search(
            without_commands(query.engine_text),
            region=self._region(query.locale),
            safesearch=("off", "moderate", "on")[query.safe_search],
            timelimit=query.time_range and query.time_range[0],
        )
        return rows

    def _extra_parameters(self, query: EngineQuery) -> dict[str, str]:
        """Return what the site takes and ddgs leaves out or misspells."""
        extra = {}
        if query.safe_search and not self.has_safe_search(query.category):
            name, values = _SAFE_PARAMETERS[self.name]
            extra[name] = values[query.safe_search]
        if query.interval and self._takes_interval(query):
            extra["df"] = "{}..{}".format(*query.interval)
        if self.name == "startpage" and query.locale.language == "zh":
            # It names the script before the country, as in zh-TW_HK.
            extra["qsr"] = f"zh-{'TW' if query.locale.script == 'Hant' else 'CN'}_{query.locale.market}"
        return extra

    def _region(self, locale: Locale) -> str:
        country = locale.market or _HOME_OF_LANGUAGE.get(locale.language)
        if self.name != "duckduckgo":
            return f"{country or 'us'}-{locale.language}".lower()
        if not country:
            return "wt-wt"
        # DuckDuckGo's regions are a fixed list, which pairs a country only with its own languages.
        language = main_language(country) if locale.language in ("zh", "ja", "ko") else locale.language
        return _DUCKDUCKGO_REGIONS.get(country) or f"{country}-{language}".lower()


def _keep_raw_values(backend: Any) -> None:
    """ddgs unescapes addresses, which changes them, and takes the <T> in a page's text for a tag.

    It does so by a field's name, and leaves a value alone under any other.
    """
    if paths := getattr(backend, "elements_xpath", None):
        raw = {f"raw_{name}": paths[name] for name in ("href", "url", "title", "body") if name in paths}
        backend.elements_xpath = paths | raw
    else:
        backend.elements_replace = backend.elements_replace | {"url": "raw_url", "image": "raw_image"}


def _destination(link: str) -> str:
    redirect = _REDIRECT.match(link)
    return unquote_plus(redirect[1] or redirect[2]) if redirect else link


def configured() -> list[Engine]:
    return [Scraped(backend, settings.KAIWU_PROXY or None) for backend in _BACKENDS]
