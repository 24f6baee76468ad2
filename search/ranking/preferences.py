"""Among relevant results, a caller probably prefers their own region, fresh pages and some kinds of site."""

import math
from dataclasses import dataclass

from django.utils import timezone

from search.domains import any_covers
from search.locales import Locale, language_by_writing
from search.planning.intent import Intent
from search.ranking.filters import latest_moment
from search.ranking.sites import is_financial, region_of
from search.request import DAYS_IN_RANGE, SearchRequest
from search.results import Result

# No data set has labels for these, so they were chosen by judgement. Each multiplies a rank: smaller is better.
_NAMED_REGION = 0.3
_DEFAULT_REGION = 0.45
_FINANCIAL = 0.15
_NAMED_YEAR = 0.4
_NEWEST = 0.05
_PREFERRED_SITE = 0.01

_LOGITS_FOR_FRESH_NEWS = 5


@dataclass(frozen=True, slots=True)
class Preferences:
    # The engines' order, adjusted. That settles near ties, and cannot make a page relevant.
    ranks: list[int]
    # Old news is a wrong answer however well it matches, so for news freshness adds to the score too.
    lifts: list[float]
    # The order is trusted less when there is an objective, which the engines never saw.
    trust: float


def preferences(results: list[Result], request: SearchRequest, locale: Locale, intent: Intent) -> Preferences:
    region, pull = locale.region, _NAMED_REGION
    if not (request.locale or request.country):
        region, pull = (region if language_by_writing(request.query) == "zh" else None), _DEFAULT_REGION
    wants_news = intent.news or request.category in ("news", "finance")
    fresh_days = DAYS_IN_RANGE.get(intent.time_range or "") or (7 if wants_news and not intent.year else 0)

    staleness = [_staleness(result.published, fresh_days) if fresh_days else 1 for result in results]

    def place(index: int) -> float:
        result = results[index]
        factor = pull if region and region_of(result.url) == region else 1
        if request.category == "finance" and is_financial(result.url):
            factor *= _FINANCIAL
        if request.preferred_domains and any_covers(request.preferred_domains, result.url):
            factor *= _PREFERRED_SITE
        if result.published and result.published[:4] == str(intent.year):
            factor *= _NAMED_YEAR
        return result.rank * factor * staleness[index]

    ranks = [0] * len(results)
    for rank, index in enumerate(sorted(range(len(results)), key=place), 1):
        ranks[index] = rank
    lifts = [_LOGITS_FOR_FRESH_NEWS * (1 - stale) * wants_news for stale in staleness]
    return Preferences(ranks, lifts, trust=0.3 if request.objective else 1)


def _staleness(published: str | None, fresh_days: int) -> float:
    if not published:
        return 0.8
    # Age is counted to the hour, so that a repeated search has the same scores.
    age = (
        timezone.now().replace(minute=0, second=0, microsecond=0) - latest_moment(published)
    ).total_seconds() / 86400
    if age < -2:
        return 1  # A date in the future is a mistake.
    return _NEWEST + (1 - _NEWEST) * -math.expm1(-max(age, 0) / (2 * fresh_days))
