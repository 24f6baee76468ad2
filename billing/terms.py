"""An account's terms are what its plan allows and charges, after its overrides and any prepaid plan."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

import orjson

from billing.prices import Billable, Quantities, with_defaults
from billing.units import CREDIT, month_of, rounded_up, share_of_month


@dataclass(frozen=True, slots=True)
class PlanTerms:
    """These are the plan's limits and prices, with the account's own overrides applied."""

    plan_name: str
    monthly_credits: int
    rate_limit: int
    max_in_flight: int
    max_results: int
    fetch_timeout: int
    storage_megabytes: int
    unmetered: bool
    prices: Mapping[Billable, int]  # Thousandths of a credit.

    def price_of(self, items: Quantities) -> int:
        return 0 if self.unmetered else sum(self.prices[item] * count for item, count in items.items())


@lru_cache(maxsize=1024)  # Every call needs its terms twice, and most accounts share theirs.
def terms_from_row(*columns: Any) -> PlanTerms:
    *limits, prices = columns
    return PlanTerms(*limits, prices=with_defaults(orjson.loads(prices)))  # type: ignore[misc]


def with_prepaid_credits(
    terms: PlanTerms, credits: int, start: datetime, end: datetime, now: datetime
) -> PlanTerms:
    """Raise the account's own monthly credits towards the prepaid plan's, by the share of the month that it covers."""
    # SQLite drops the zone.
    share = share_of_month(month_of(now), start.replace(tzinfo=UTC), end.replace(tzinfo=UTC))
    more = rounded_up(round(max(credits - terms.monthly_credits, 0) * share)) * CREDIT
    return replace(terms, monthly_credits=terms.monthly_credits + more)
