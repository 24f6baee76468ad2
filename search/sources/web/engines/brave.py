"""Brave is asked through its Search API."""

import html
import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from django.conf import settings

from search.locales import Locale
from search.sources.web.engines.base import (
    Engine,
    EngineFailure,
    EngineHit,
    EngineQuery,
    EngineReply,
    JsonEngine,
    JsonRequest,
    make_hit,
)

# Brave refuses any other value.
_COUNTRIES = frozenset(
    """AR AU AT BE BR CA CL DK FI FR DE HK IN ID IT JP KR MY MX NL NZ NO CN PL PT PH RU SA ZA ES SE CH TW TR
    GB US""".split()  # noqa: SIM905
)
_LANGUAGES = frozenset(
    """ar eu bn bg ca hr cs da nl en et fi fr gl de gu he hi hu is it kn ko lv lt ms ml mr nb pl pa ro ru sr sk
    sl es sv ta te th tr uk vi""".split()  # noqa: SIM905
)
_OWN_SPELLING = {"ja": "jp", "pt": "pt-br", "pt-PT": "pt-pt", "no": "nb"}
_DAY = 86_400  # Seconds.


class Brave(JsonEngine):
    name = "brave"
    remedy = "Check KAIWU_BRAVE_API_KEY, and your plan's quota."

    def __init__(self, base_url: str, api_key: str, calls_a_second: float) -> None:
        self._base_url = base_url
        self._headers = {"X-Subscription-Token": api_key, "Accept": "application/json"}
        self.calls_a_second = calls_a_second

    async def ask(self, query: EngineQuery) -> EngineReply:
        return await self.fetch(self._request(query), partial(self._parse, query))

    def _request(self, query: EngineQuery) -> JsonRequest:
        params = {"q": query.engine_text, "count": "20", **_market(query.locale)}
        params["safesearch"] = ("off", "strict" if query.category == "images" else "moderate", "strict")[
            query.safe_search
        ]
        if query.phrase:  # Or it would search for its own correction.
            params["spellcheck"] = "false"
        if query.interval:
            params["freshness"] = "{}to{}".format(*query.interval)
        elif query.time_range:
            params["freshness"] = f"p{query.time_range[0]}"
        if query.category != "general":
            return JsonRequest(f"{self._base_url}/{query.category}/search", params, self._headers)
        return JsonRequest(
            f"{self._base_url}/web/search", {**params, "text_decorations": "false"}, self._headers
        )

    def refusal(self, status: int, headers: Mapping[str, str], body: bytes) -> EngineFailure:
        if b"SUBSCRIPTION_TOKEN_INVALID" in body:  # Its status is 422, the same as for a bad query.
            return EngineFailure("the key in KAIWU_BRAVE_API_KEY was refused", blocked_for=30)
        if status == 429 and (wait := _until_reset(headers)):
            return EngineFailure("the plan's quota is spent" if wait > _DAY else self.explain(status), wait)
        return super().refusal(status, headers, body)

    def _parse(self, query: EngineQuery, body: Any) -> EngineReply:
        # `web` is absent when nothing was found.
        section = (body.get("web") or {"results": []}) if query.category == "general" else body
        hits = filter(None, map(self._hit, section["results"]))
        is_dated = query.interval or query.time_range
        return EngineReply(tuple((hit._replace(in_window=True) for hit in hits) if is_dated else hits))

    def _hit(self, row: dict[str, Any]) -> EngineHit | None:
        title, snippet = (html.unescape(row.get(name) or "") for name in ("title", "description"))
        image = (row.get("properties") or {}).get("url")
        return make_hit(row.get("url"), title, snippet, row.get("page_age"), self.name, image)


def configured() -> list[Engine]:
    return [Brave(settings.KAIWU_BRAVE_URL, settings.KAIWU_BRAVE_API_KEY, settings.KAIWU_BRAVE_RATE)]


def _until_reset(headers: Mapping[str, str]) -> int:
    """Each header lists a number for each window: a second, then a month. A limit of 0 means none."""
    columns = (
        map(int, re.findall("[0-9]{1,12}", headers.get(f"X-RateLimit-{name}", "")))
        for name in ("Limit", "Remaining", "Reset")
    )
    windows = zip(*columns, strict=False)
    return max((max(reset, 1) for limit, left, reset in windows if limit and not left), default=0)


def _market(locale: Locale) -> dict[str, str]:
    if locale.language == "zh":
        language = f"zh-{locale.script}".lower()
    elif locale.language in _LANGUAGES:
        language = locale.language
    else:
        language = _OWN_SPELLING.get(locale.tag) or _OWN_SPELLING.get(locale.language, "en")
    return {"country": locale.market if locale.market in _COUNTRIES else "ALL", "search_lang": language}
