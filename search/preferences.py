"""Moves results up the engines' order for their region, their freshness and their kind of site.

They act on the order and not on the score, so they settle near ties and cannot make a page relevant.
"""

import math

from django.utils import timezone

from search.filters import latest_moment
from search.locales import language_by_writing
from search.planning import Plan
from search.request import DAYS_IN_RANGE, SearchRequest
from search.results import Result
from search.sources import is_financial, region_of

# Each multiplies a rank, so smaller is better.
_NAMED_REGION, _DEFAULT_REGION, _FINANCIAL, _NAMED_YEAR, _NEWEST = 0.3, 0.45, 0.15, 0.4, 0.05


def preferred_ranks(results: list[Result], request: SearchRequest, plan: Plan) -> list[int]:
    region, pull = plan.locale.region, _NAMED_REGION
    if not (request.locale or request.country):
        region, pull = (region if language_by_writing(request.query) == "zh" else None), _DEFAULT_REGION
    wants_news = plan.intent.news or request.category in ("news", "finance")
    fresh_days = DAYS_IN_RANGE.get(plan.intent.time_range or "") or (
        7 if wants_news and not plan.intent.year else 0
    )

    def place(result: Result) -> float:
        factor = pull if region and region_of(result.url) == region else 1
        if request.category == "finance" and is_financial(result.url):
            factor *= _FINANCIAL
        if result.published and result.published[:4] == str(plan.intent.year):
            factor *= _NAMED_YEAR
        return result.rank * factor * (_staleness(result.published, fresh_days) if fresh_days else 1)

    ranks = [0] * len(results)
    for rank, index in enumerate(sorted(range(len(results)), key=lambda index: place(results[index])), 1):
        ranks[index] = rank
    return ranks


def _staleness(published: str | None, fresh_days: int) -> float:
    if not published:
        return 0.8
    age = (timezone.now() - latest_moment(published)).total_seconds() / 86400
    if age < -2:
        return 1  # A date in the future is a mistake.
    return _NEWEST + (1 - _NEWEST) * -math.expm1(-max(age, 0) / (2 * fresh_days))
