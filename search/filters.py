"""The caller's own limits on results. Nothing inferred ever removes one."""

from datetime import UTC, datetime, time, timedelta

from django.utils import timezone

from search.engines.base import Hit
from search.request import DAYS_IN_RANGE, SearchRequest
from search.results import Result


class Filters:
    def __init__(self, request: SearchRequest) -> None:
        days = DAYS_IN_RANGE.get(request.time_range or "")
        self.earliest = timezone.now() - timedelta(days) if days else None

    def allows(self, result: Hit | Result) -> bool:
        return not (self.earliest and result.published and _latest_moment(result.published) < self.earliest)

    def lacks_date(self, result: Result) -> bool:
        return bool(self.earliest) and not result.published


def _latest_moment(published: str) -> datetime:
    moment = datetime.fromisoformat(published)
    if moment.time() == time.min:  # Only the day is known.
        moment += timedelta(days=1)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
