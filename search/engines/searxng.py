import re
from itertools import filterfalse
from typing import Any

from retrieval.visible import visible
from search.engines.base import (
    EngineFailure,
    Hit,
    JsonEngine,
    Query,
    Reply,
    Request,
    make_hit,
    without_commands,
)

_CENSORED = re.compile("baidu|sogou|360|quark|chinaso", re.IGNORECASE)
# SearXNG answers these itself, and then asks no engine.
_CALCULATION = re.compile(
    r"^(?:(?:min|max|avg|sum|prod|range)(?=(?: [-+.,\de]+)+$)|random(?= (?:string|int|float|sha256|uuid|color)$))"
)
_REASONS = {
    403: "HTTP 403: add json to search.formats in SearXNG's settings",
    429: "too many requests: turn off SearXNG's limiter, or put Kaiwu on its pass list",
}


class Searxng(JsonEngine):
    def __init__(self, name: str, base_url: str, *, allow_censored: bool) -> None:
        self.name = name
        self._url = base_url.removesuffix("/search") + "/search"
        self._allow_censored = allow_censored

    def request(self, query: Query) -> Request:
        params = {
            "q": _CALCULATION.sub(r'"\g<0>"', without_commands(query.engine_text)),
            "format": "json",
            "language": query.locale.tag,
            "categories": query.category,
            "safesearch": str(query.safe_search),
        }
        if query.time_range:
            params["time_range"] = query.time_range
        # The reasons in `unresponsive_engines` follow this header.
        return Request(self._url, params, {"Accept-Language": "en"})

    def explain(self, status: int) -> str:
        return _REASONS.get(status) or super().explain(status)

    def parse(self, query: Query, body: Any) -> Reply:
        unresponsive = tuple(
            (visible(str(name)), visible(str(why)))
            for name, why, *_ in body.get("unresponsive_engines") or ()
        )
        rows = [row for row in body["results"] if isinstance(row, dict)]
        hits = tuple(filter(None, (self._hit(row, query) for row in rows)))
        if unresponsive and not hits:
            # Failures leave the status at 200, and must not pass for "no results".
            raise EngineFailure("its engines failed", empty=True, unresponsive=unresponsive)
        return Reply(
            hits,
            unresponsive,
            censored=not hits and any(_CENSORED.match(str(row.get("engine"))) for row in rows),
        )

    def _hit(self, row: dict[str, Any], query: Query) -> Hit | None:
        source = row.get("engine") or next(iter(row.get("engines") or ()), self.name)
        if not self._allow_censored and _CENSORED.match(source):
            source = next(filterfalse(_CENSORED.match, row.get("engines") or ()), None)
        if not source:
            return None
        image = row.get("img_src") if query.category == "images" else None
        return make_hit(
            row.get("url"), row.get("title"), row.get("content"), row.get("publishedDate"), source, image
        )
