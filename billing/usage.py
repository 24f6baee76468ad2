from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date, timedelta
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet, Sum
from django.utils import timezone

from accounts.models import ApiKey
from billing.models import DailyUsage
from billing.units import as_credits

USUAL_DAYS = 30
MOST_DAYS = 366

Name = TypeVar("Name")


@dataclass(frozen=True, slots=True)
class Period:
    """A period is made of whole days in UTC, and includes both ends."""

    start: date
    end: date

    @classmethod
    def last(cls, days: int = USUAL_DAYS, end: date | None = None) -> "Period":
        end = end or timezone.now().date()
        return cls(date.fromordinal(max(end.toordinal() - days + 1, 1)), end)

    @property
    def days(self) -> list[date]:
        return [self.start + timedelta(offset) for offset in range((self.end - self.start).days + 1)]


@dataclass(frozen=True, slots=True)
class Figures:
    requests: int = 0
    errors: int = 0
    spent: int = 0

    @property
    def credits(self) -> int | float:
        return as_credits(self.spent)


def total_of(parts: Iterable[Figures]) -> Figures:
    columns = zip(*((part.requests, part.errors, part.spent) for part in parts), strict=True)
    return Figures(*map(sum, columns))


@dataclass(frozen=True, slots=True)
class Series(Generic[Name]):
    """A series has the figures of one key or one endpoint, for the days on which it was used."""

    name: Name
    days: dict[date, Figures] = field(default_factory=dict)

    @property
    def total(self) -> Figures:
        return total_of(self.days.values())


@dataclass(frozen=True, slots=True)
class Usage:
    period: Period
    keys: list[Series[int]]  # Both lists begin with the biggest spender.
    endpoints: list[Series[str]]

    @property
    def total(self) -> Figures:
        return total_of(series.total for series in self.endpoints)

    @property
    def days(self) -> dict[date, Figures]:
        return {
            day: total_of(series.days[day] for series in self.endpoints if day in series.days)
            for day in self.period.days
        }


def daily_rows(organisation_id: int, period: Period) -> QuerySet[DailyUsage]:
    return DailyUsage.objects.filter(organisation=organisation_id, day__range=(period.start, period.end))


def usage_of(organisation_id: int, period: Period) -> Usage:
    rows = daily_rows(organisation_id, period)
    return Usage(period, _series(rows, "key_id"), _series(rows, "endpoint"))


def keys_of(organisation_id: int) -> dict[int, ApiKey]:
    return {key.pk: key for key in ApiKey.objects.filter(organisation=organisation_id).order_by("-pk")}


def _series(rows: QuerySet[DailyUsage], column: str) -> list[Series[Any]]:
    found: dict[object, Series[Any]] = {}
    sums = rows.values_list("day", column).annotate(Sum("requests"), Sum("errors"), Sum("spent"))
    for day, name, requests, errors, spent in sums.order_by("day", column):
        if name not in found:
            found[name] = Series(name)
        found[name].days[day] = Figures(requests, errors, spent)
    return sorted(
        found.values(), key=lambda series: ((total := series.total).spent, total.requests), reverse=True
    )
