"""This module sorts by several fields and goes on from a position, where Tantivy sorts by one and from the start."""

import math
from collections.abc import Sequence

import tantivy
from tantivy import DocAddress, Query, Schema, Searcher

from retrieval.index.conditions import Between, Condition, Is, Not
from retrieval.index.embedded.schema import condition_query
from retrieval.index.listing import Order, Position


class Sorter:
    def __init__(self, schema: Schema, searcher: Searcher) -> None:
        self._schema, self._searcher = schema, searcher

    def after(self, query: Query, order: Sequence[Order], count: int, position: Position) -> list[DocAddress]:
        """Return the rows that tie with the position on the first field, and then those beyond it."""
        key, value, found = order[0], position[0], []
        if len(order) > 1:
            found = self.after(self._narrowed(query, _tied(key, value)), order[1:], count, position[1:])
        if len(found) < count and value is not None:
            reached = Between(key.field, value, None) if key.descending else Between(key.field, None, value)
            found += self.first(self._narrowed(query, Not(reached)), order, count - len(found))
        return found

    def first(self, query: Query, order: Sequence[Order], count: int, skip: int = 0) -> list[DocAddress]:
        """Return the first `count` rows, but for the first `skip`. Rows that are surely skipped are not sorted."""
        key = order[0]
        direction = tantivy.Order.Desc if key.descending else tantivy.Order.Asc
        hits = self._searcher.search(
            query, count, count=False, order_by_field=key.field, order=direction
        ).hits
        if len(hits) <= skip:
            return []
        values = [value for value, _address in hits]
        # The other fields decide among the rows that tie for the last place, of which there may be more.
        is_cut = len(order) > 1 and len(hits) == count
        start, end = values.index(values[skip]), values.index(values[-1]) if is_cut else len(hits)
        found = self._sorted([address for _value, address in hits[start:end]], order)[skip - start :]
        if is_cut:
            tied = self._narrowed(query, _tied(key, values[-1]))
            found += self.first(tied, order[1:], count - end, max(skip - end, 0))
        return found

    def _sorted(self, addresses: list[DocAddress], order: Sequence[Order]) -> list[DocAddress]:
        columns = [
            [math.inf if value is None else -value if key.descending else value for value in column]
            for key in order
            for column in [self._searcher.fast_field_values(key.field, addresses)]
        ]
        return [addresses[row[-1]] for row in sorted(zip(*columns, range(len(addresses)), strict=True))]

    def _narrowed(self, query: Query, condition: Condition) -> Query:
        return query.and_must_match(condition_query(self._schema, condition))


def _tied(key: Order, value: float | None) -> Condition:
    if value is None:
        return Not(Between(key.field, None, None))
    return Is(key.field, value) if isinstance(value, int) else Between(key.field, value, value)
