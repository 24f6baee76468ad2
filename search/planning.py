"""What to ask the engines."""

from dataclasses import dataclass, replace

from retrieval.chinese import to_simplified, to_traditional
from search.engines.base import Query
from search.locales import Locale, language_by_writing
from search.request import SearchRequest


@dataclass(frozen=True, slots=True)
class Plan:
    queries: tuple[Query, ...]
    category: str
    time_range: str
    source: str  # Who chose the category and the time range: user, inferred or mixed.

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(query.text for query in self.queries))


def plan_search(request: SearchRequest) -> Plan:
    category, time_range = request.category or "general", request.time_range or "all"
    queries = tuple(
        Query(text, locale, category, None if time_range == "all" else time_range)
        for text, locale in _variants(request).items()
    )
    chosen = (request.category is not None) + (request.time_range is not None)
    return Plan(queries, category, time_range, ("inferred", "mixed", "user")[chosen])


def _variants(request: SearchRequest) -> dict[str, Locale]:
    """The query as typed comes first, and each variant is paired with its own language."""
    query, preferred = " ".join(request.query.split()), request.preferred_locale
    language = language_by_writing(query)
    if language is None or (language == "zh" and preferred.language == "ja"):
        return {query: request.locale or Locale("en")}
    if language != "zh":
        return {query: preferred if preferred.language == language else Locale(language)}
    chinese = preferred if preferred.language == "zh" else Locale("zh", "Hant", preferred.region)
    traditional, simplified = to_traditional(query, chinese.region), to_simplified(query)
    if traditional == simplified:
        return {query: chinese}
    return {
        query: chinese,
        traditional: replace(chinese, script="Hant"),
        simplified: replace(chinese, script="Hans"),
    }
