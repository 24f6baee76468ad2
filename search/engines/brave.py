import html
from typing import Any

from search.engines.base import Hit, JsonEngine, Query, Reply, Request, make_hit
from search.locales import Locale

# Brave refuses any other value.
_COUNTRIES = frozenset(
    """AR AU AT BE BR CA CL DK FI FR DE HK IN ID IT JP KR MY MX NL NZ NO CN PL PT PH RU SA ZA ES SE CH TW TR
    GB US""".split()  # noqa: SIM905
)
_LANGUAGES = frozenset(
    """ar eu bn bg ca hr cs da nl en et fi fr gl de gu he hi hu is it kn ko lv lt ms ml mr nb pl pa ro ru sr sk
    sl es sv ta te th tr uk vi""".split()  # noqa: SIM905
)
_OWN_SPELLING = {"ja": "jp", "pt": "pt-br", "no": "nb"}


class Brave(JsonEngine):
    name = "brave"

    def __init__(self, base_url: str, api_key: str, calls_a_second: float) -> None:
        self._base_url = base_url
        self._headers = {"X-Subscription-Token": api_key, "Accept": "application/json"}
        self.calls_a_second = calls_a_second

    def request(self, query: Query) -> Request:
        params = {"q": query.engine_text, "count": "20", **_market(query.locale)}
        params["safesearch"] = ("off", "strict" if query.category == "images" else "moderate", "strict")[
            query.safe_search
        ]
        if query.interval:
            params["freshness"] = "{}to{}".format(*query.interval)
        elif query.time_range:
            params["freshness"] = f"p{query.time_range[0]}"
        if query.category != "general":
            return Request(f"{self._base_url}/{query.category}/search", params, self._headers)
        return Request(f"{self._base_url}/web/search", {**params, "text_decorations": "false"}, self._headers)

    def parse(self, query: Query, body: Any) -> Reply:
        # `web` is absent when nothing was found.
        section = (body.get("web") or {"results": []}) if query.category == "general" else body
        return Reply(tuple(filter(None, map(self._hit, section["results"]))))

    def _hit(self, row: dict[str, Any]) -> Hit | None:
        title, snippet = (html.unescape(row.get(name) or "") for name in ("title", "description"))
        image = (row.get("properties") or {}).get("url")
        return make_hit(row.get("url"), title, snippet, row.get("page_age"), self.name, image)


def _market(locale: Locale) -> dict[str, str]:
    country = locale.tag.partition("-")[2]
    if locale.language == "zh":
        language = f"zh-{locale.script}".lower()
    else:
        language = (
            locale.language if locale.language in _LANGUAGES else _OWN_SPELLING.get(locale.language, "en")
        )
    return {"country": country if country in _COUNTRIES else "ALL", "search_lang": language}
