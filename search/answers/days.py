"""A question may name a day or a month, which a text may write in another way. All text here is folded."""

import re
from collections.abc import Iterator

from retrieval.dates import mentions
from retrieval.judge.figures import FIGURES, figure_of

Day = tuple[int, ...]  # Year, month and day, with 0 for each that is not given.

_PERIOD = re.compile(
    r"[之以][前后来]|[日号月][前后起至到]|截至|\b(?:before|after|since|until|between|by|from)\b"
)


def days_asked(question: str) -> set[Day]:
    """A day that only starts or ends a period is left out."""
    return set() if _PERIOD.search(question) else days_in(question)


def days_in(text: str) -> set[Day]:
    whole = {(each.day.year, each.day.month, each.day.day) for each in mentions(text) if each.day}
    return whole | {day for _typed, day in _written(text)}


def lies_outside(asked: Day, stated: set[Day]) -> bool:
    """Say whether a day is before or after all those stated, since two may be the ends of a period."""
    return {_order(asked, each) for each in stated} in ({-1}, {1})


def spellings_of_days(question: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each day as it is typed, with the ways in which tables write it after the year."""
    for typed, (_year, month, day) in _written(question):
        if day:
            padded = [f"{month:02}{mark}{day:02}" for mark in "-/."]
            yield typed, (*padded, f"{month}/{day}", f"{month}月{day}日")


def _written(text: str) -> Iterator[tuple[str, Day]]:
    for match in FIGURES.finditer(text):
        if (day := figure_of(match).date) and day[1]:
            yield match[0], day


def _order(one: Day, other: Day) -> int:
    """Compare two days by the parts that both give."""
    gap = next((a - b for a, b in zip(one, other, strict=True) if a and b and a != b), 0)
    return (gap > 0) - (gap < 0)
