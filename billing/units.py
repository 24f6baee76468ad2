"""Credits are stored as whole thousandths, and months as numbers such as 202701."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from django import forms
from django.db import models

CREDIT = 1000  # Thousandths.
MOST_CREDITS = 10**12  # In one figure that staff type, so that sums stay within 64 bits.


def as_credits(thousandths: int) -> int | float:
    whole, rest = divmod(thousandths, CREDIT)
    return thousandths / CREDIT if rest else whole


def rounded_up(thousandths: int) -> int:
    return -(-thousandths // CREDIT)


def rounded_down(thousandths: int) -> int:
    return max(thousandths, 0) // CREDIT


def month_of(moment: datetime) -> int:
    utc = moment.astimezone(UTC)
    return utc.year * 100 + utc.month


def end_of(month: int) -> datetime:
    year, number = divmod(month, 100)
    return datetime(year + number // 12, number % 12 + 1, 1, tzinfo=UTC)


def share_of_month(month: int, start: datetime, end: datetime) -> float:
    """Return how much of the month lies between two moments, from 0 to 1."""
    first, last = datetime(*divmod(month, 100), 1, tzinfo=UTC), end_of(month)
    return max((min(end, last) - max(start, first)) / (last - first), 0)


class CreditsInput(forms.DecimalField):
    """People read and type credits; the model gets thousandths."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**{**options, "min_value": 0, "max_value": MOST_CREDITS, "decimal_places": 3})

    def prepare_value(self, value: Any) -> Any:
        return Decimal(value) / CREDIT if isinstance(value, int) else value

    def clean(self, value: Any) -> int | None:
        credits = super().clean(value)
        return None if credits is None else int(credits * CREDIT)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return super().has_changed(self.prepare_value(initial), data)


class CreditsField(models.PositiveBigIntegerField):
    def formfield(self, **options: Any) -> forms.Field | None:
        return super().formfield(**{**options, "form_class": CreditsInput})
