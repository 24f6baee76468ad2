"""Rules turn a request into the queries that the engines are asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from django.utils import timezone

from retrieval.chinese import script_of, to_simplified, to_traditional
from retrieval.glossary import Glossary
from search.domains import Domain
from search.locales import Locale, chinese_in, language_by_writing
from search.planning.intent import Intent, infer, with_common_era
from search.request import DAYS_IN_RANGE, Depth, SearchRequest
from search.sources.web.engines.base import EngineQuery

# These were chosen by judgement.
MAX_VARIANTS = 3  # Wordings of one query, each of which costs a call to every engine.
_SITES_A_QUERY = 8  # `site:` operators in one query, which must leave room for its words.
_SITE_GROUPS = 3  # Queries over which a longer list of sites is spread.
# Seconds that SearXNG may wait for its slowest source. It suspends one that runs out of time, for every caller,
# so even the shortest leaves room for a healthy one, and the longest ends before Kaiwu's own timeout.
_SOURCE_SECONDS = {Depth.ULTRA_FAST: 1.5, Depth.FAST: 2.0, Depth.BASIC: 5.0, Depth.ADVANCED: 7.0}


@dataclass(frozen=True, slots=True)
class SearchPlan:
    locale: Locale  # Gives the answer's script and the preferred region.
    queries: tuple[EngineQuery, ...]
    intent: Intent
    # Whether the caller left these for Kaiwu to infer.
    infers_category: bool
    infers_window: bool
    advised: tuple[EngineQuery, ...] = ()  # What a language model added.
    missed_advice: bool = False  # The language model failed or was late.
    is_part: bool = False  # It is for one part of a question, beside the plan for the whole.

    @property
    def guesses(self) -> tuple[EngineQuery, ...]:
        """Return the query that inference adds. It never replaces a query, so a wrong guess loses nothing."""
        if not (self.intent.news or self.intent.time_range):
            return ()
        first = self.queries[0]
        category = "news" if self.intent.news else first.category
        return (replace(first, category=category, time_range=self.intent.time_range or first.time_range),)

    @property
    def in_other_category(self) -> list[EngineQuery]:
        """Return the queries to ask if nothing is found."""
        return [replace(query, category="news") for query in self.queries] if self.infers_category else []

    def with_intent(self, intent: Intent) -> "SearchPlan":
        """Add to what was inferred before, within what the caller left open."""
        news = self.infers_category and (self.intent.news or intent.news)
        if not self.infers_window:
            return replace(self, intent=Intent(news))
        window, year = self.intent.time_range or intent.time_range, self.intent.year or intent.year
        return replace(self, intent=Intent(news, window, year))

    @property
    def variants(self) -> list[str]:
        return list(dict.fromkeys(query.text for query in self.queries))

    def query_for(self, text: str) -> EngineQuery:
        """Return the first query with another text."""
        first = self.queries[0]
        return replace(first, text=text, locale=_market(text, first.locale, Locale("en")))


@dataclass(frozen=True, slots=True)
class Planned:
    """This records what the engines were really asked, which may differ from the `SearchPlan`."""

    queries: list[str]
    category: str
    time_range: str
    source: str  # Who chose the category and the time range: user, inferred or mixed.


def planned(
    request: SearchRequest, answered: Sequence[str] = (), *, news: bool = False, time_range: str | None = None
) -> Planned:
    """`news` and `time_range` are what was inferred and then found results."""
    return Planned(
        queries=list(answered) or [request.query],  # With no engine's answer, what Kaiwu holds was searched.
        category="news" if news or request.category in ("news", "finance") else "general",
        time_range=request.time_range or time_range or "all",
        source=("inferred", "mixed", "user")[(request.category is not None) + _is_dated(request)],
    )


def plan_search(request: SearchRequest, glossary: Glossary) -> SearchPlan:
    locale = _preferred_locale(request)
    base = EngineQuery(
        text="",
        locale=locale,
        category="news" if request.category == "news" else "general",
        time_range=_range_for_engines(request),
        interval=_interval(request),
        safe_search=request.safe_search,
        phrase=request.exact_match,
        not_sites=tuple(d.host for d in request.exclude_domains if not (d.path or d.subdomains_only))[
            :_SITES_A_QUERY
        ],
        seconds=_SOURCE_SECONDS[request.depth or Depth.BASIC],
    )
    markets = _variants(request, locale, glossary)
    if request.country:
        markets = _in_country(markets, request.country)
    variants = [replace(base, text=text, locale=market) for text, market in markets]
    queries = list(_narrowed(variants, request.include_domains))
    if request.preferred_domains:
        queries += [query for query in _narrowed(variants[:1], request.preferred_domains) if query.sites]
    if request.category == "finance":
        queries.append(replace(queries[0], category="news"))
    infers = request.infer or request.auto_parameters
    plan = SearchPlan(
        locale, tuple(queries), Intent(), infers and not request.category, infers and not _is_dated(request)
    )
    return plan.with_intent(infer(request.query)) if infers else plan


def _is_dated(request: SearchRequest) -> bool:
    return bool(request.time_range or request.start_date or request.end_date)


def _preferred_locale(request: SearchRequest) -> Locale:
    locale = request.locale or request.default_locale or Locale(language_by_writing(request.query) or "en")
    if locale.language == "zh" and not locale.script:
        by_country = "Hant" if request.country in ("TW", "HK", "MO") else "Hans"
        locale = replace(locale, script=script_of(request.query) or by_country)
    return replace(locale, region=request.country) if request.country else locale


def _variants(request: SearchRequest, preferred: Locale, glossary: Glossary) -> list[tuple[str, Locale]]:
    """The query as typed comes first, and each variant is paired with its own market."""
    query = " ".join(request.query.split())
    if language_by_writing(query) != "zh" or preferred.language == "ja":
        # Latin letters do not say which language they spell.
        latin = preferred if request.locale else Locale("en", None, request.country)
        return [(query, _market(query, preferred, latin))]
    chinese = preferred if preferred.language == "zh" else Locale("zh", "Hant", preferred.region)
    region = "HK" if chinese.region in ("HK", "MO") else "TW"
    traditional = to_traditional(glossary.reword(to_traditional(query, region), region), region)
    simplified = to_simplified(
        glossary.reword(query if request.exact_match else with_common_era(query), "CN")
    )
    markets = {query: _market(query, chinese, chinese)}
    if traditional != simplified:
        markets |= {traditional: replace(chinese, script="Hant"), simplified: replace(chinese, script="Hans")}
    if not request.exact_match and (named := glossary.other_name(query)) != query:
        market = markets[query]
        markets.setdefault(
            to_traditional(named, region) if market.script == "Hant" else to_simplified(named), market
        )
    return list(markets.items())[:MAX_VARIANTS]


def _in_country(variants: list[tuple[str, Locale]], country: str) -> list[tuple[str, Locale]]:
    """Make sure that every kind of engine is told the country that the caller named."""
    typed, market = variants[0]
    if market.language != "zh":
        return [(typed, replace(market, region=country))]
    # SearXNG takes the script from the country, so only a variant in that country's script can carry it.
    local = chinese_in(country)
    is_carried = any(each.script == local.script for _text, each in variants)
    return variants if is_carried else [*variants, (typed, local)]


def _market(text: str, preferred: Locale, otherwise: Locale) -> Locale:
    language = language_by_writing(text)
    if not language:
        return otherwise
    if language == "zh" and preferred.language != "ja":
        return Locale("zh", script_of(text) or preferred.script or "Hant", preferred.region)
    return preferred if language in ("zh", preferred.language) else Locale(language)


def _narrowed(variants: list[EngineQuery], domains: tuple[Domain, ...]) -> Iterator[EngineQuery]:
    """Ask the engines for the wanted sites, or the filter would only empty their lists."""
    sites = tuple(dict.fromkeys(domain.host + domain.path for domain in domains))
    if len(sites) <= _SITES_A_QUERY:
        yield from (replace(query, sites=sites) for query in variants) if sites else variants
        return
    yield from variants
    for start in range(0, min(len(sites), _SITES_A_QUERY * _SITE_GROUPS), _SITES_A_QUERY):
        yield replace(variants[0], sites=sites[start : start + _SITES_A_QUERY])


def _range_for_engines(request: SearchRequest) -> str | None:
    """Return the narrowest of the engines' ranges that covers the caller's."""
    if request.time_range in DAYS_IN_RANGE or not request.start_date:
        return request.time_range if request.time_range in DAYS_IN_RANGE else None
    age = (timezone.now().date() - request.start_date).days
    return next((name for name, days in DAYS_IN_RANGE.items() if age < days - 1), None)


def in_recent_part(plan: SearchPlan) -> list[EngineQuery]:
    """Return the queries under the widest range that lies inside the caller's window and that all engines take."""
    first, today = plan.queries[0], timezone.now().date()
    if first.interval:
        start, end = first.interval
        days = (today - start).days if end >= today else 0
    else:
        days = DAYS_IN_RANGE.get(first.time_range or "", 0)
    # Yahoo and the news sites have no range of a year.
    inside = next((name for name in ("month", "week", "day") if DAYS_IN_RANGE[name] <= days), None)
    narrowed = (replace(query, time_range=inside, interval=None) for query in plan.queries)
    return [query for query in narrowed if inside and query not in plan.queries]


def _interval(request: SearchRequest) -> tuple[date, date] | None:
    if not (request.start_date or request.end_date):
        return None
    end = request.end_date or timezone.now().date()
    start = request.start_date or date(1990, 1, 1)
    if days := DAYS_IN_RANGE.get(request.time_range or ""):
        start = max(start, timezone.now().date() - timedelta(days))
    return min(start, end), end
