"""These lists are paged by the last id seen, so a deep page costs what the first does."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest

ROWS_A_PAGE = 50
ROWS_A_BATCH = 1000  # Read by one query of a download, by judgement.

# Given an id and a count, this returns the newest rows before that id.
Newest = Callable[[int | None, int], QuerySet[Any]]


@dataclass(frozen=True, slots=True)
class TablePage:
    rows: list[Any]
    is_first: bool
    next_before: int | None


def number_in(request: HttpRequest, name: str) -> int | None:
    typed = request.GET.get(name, "")
    return int(typed) if typed.isdecimal() and len(typed) < 19 else None


def page_of(request: HttpRequest, newest: Newest) -> TablePage:
    before = number_in(request, "before")
    rows = list(newest(before, ROWS_A_PAGE + 1))
    return TablePage(rows[:ROWS_A_PAGE], before is None, rows[-2].pk if rows[ROWS_A_PAGE:] else None)


def every_row(newest: Newest, columns: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """Yield every row, holding no cursor open between batches."""
    before = None
    while rows := list(newest(before, ROWS_A_BATCH).values_list("pk", *columns)):
        yield from (row[1:] for row in rows)
        before = rows[-1][0]
