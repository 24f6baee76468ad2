"""A listing asks a text index for rows a page at a time, by relevance or in the order of numeric fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from retrieval.index.conditions import Condition

# A position says where a page ended. Only the index that gave it knows what it means.
Position = Sequence[float | None]


@dataclass(frozen=True, slots=True)
class Order:
    """Rows that lack the field come last, either way."""

    field: str
    descending: bool


@dataclass(frozen=True, slots=True)
class RowListing:
    """Rows come by `order`, whose last field must tell them all apart, or else by BM25 for `weights`."""

    where: Condition
    weights: Mapping[str, float] | None = None  # A row must have one of these terms.
    order: tuple[Order, ...] = ()


@dataclass(slots=True)  # Freezing it would treble the time to make the thousand that a boost reads.
class Listed:
    document: int
    score: float | None
    address: Any


@dataclass(frozen=True, slots=True)
class RowPage:
    rows: list[Listed]
    end: Position | None  # None if nothing follows.


@dataclass(frozen=True, slots=True)
class Spread:
    """Documents whose numbers differ only in the last `bits` are parts of one whole, which gets `most` hits."""

    bits: int = 0
    most: int = 1


ONE_EACH = Spread()
