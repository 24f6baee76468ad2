"""An assignment decides which engine is asked which of a search's queries.

An API takes them all. Scraped engines are blocked within a few bursts, so they share the queries: each takes one
at a time, and a query that one fails goes to another.
"""

from collections.abc import Iterator, Sequence

from search.sources.web.calling.supervision import SupervisedEngine
from search.sources.web.engines.base import EngineFailure, EngineQuery

Pair = tuple[SupervisedEngine, EngineQuery]


class Assignment:
    """Its generators are lazy, because a cached answer may arrive between two of their yields."""

    def __init__(self) -> None:
        self.answered: set[EngineQuery] = set()
        self._given: set[Pair] = set()
        self._pending: set[Pair] = set()
        self._refused: set[tuple[SupervisedEngine, str]] = (
            set()
        )  # Each engine with a category that it failed in.

    def note_answer(self, engine: SupervisedEngine, query: EngineQuery) -> None:
        self._pending.discard((engine, query))
        self.answered.add(query)

    def note_failure(self, engine: SupervisedEngine, query: EngineQuery, failure: EngineFailure) -> None:
        self._pending.discard((engine, query))
        if not failure.empty:
            self._refused.add((engine, query.category))

    def for_apis(self, engines: list[SupervisedEngine], queries: Sequence[EngineQuery]) -> Iterator[Pair]:
        for engine in engines:
            for query in () if engine.engine.scraped else queries:
                if self._can_take(engine, query):
                    yield self._give(engine, query)

    def for_scraped(
        self, engines: list[SupervisedEngine], queries: Sequence[EngineQuery], *, overdue: bool = False
    ) -> Iterator[Pair]:
        """A query that another engine is slow to answer is given out again if `overdue` is set."""
        takers = [engine for engine in engines if engine.engine.scraped]
        while takers:
            engine = takers.pop(0)
            if query := self._next_for(engine, engines, queries, overdue):
                yield self._give(engine, query)
                takers.append(engine)

    def _next_for(
        self,
        engine: SupervisedEngine,
        engines: list[SupervisedEngine],
        queries: Sequence[EngineQuery],
        overdue: bool,
    ) -> EngineQuery | None:
        if any(busy is engine for busy, _query in self._pending):
            return None
        possible = [
            query
            for query in queries
            if self._can_take(engine, query) and not self._is_left_to_safer(engine, engines, query)
        ]
        if not any(taker is engine for taker, _query in self._given):
            # An engine with nothing to do gives a second opinion.
            return min(possible, key=lambda query: sum(query == q for _e, q in self._given), default=None)
        covered = self.answered | {query for _engine, query in self._pending if not overdue}
        return next((query for query in possible if query not in covered), None)

    def _is_left_to_safer(
        self, engine: SupervisedEngine, engines: list[SupervisedEngine], query: EngineQuery
    ) -> bool:
        """An engine with no known safe search is asked only after those with one have failed."""
        if not query.safe_search or engine.engine.has_safe_search(query.category):
            return False
        safer = (other for other in engines if other.engine.has_safe_search(query.category))
        return query in self.answered or any(
            (other, query) in self._pending or self._can_take(other, query) for other in safer
        )

    def _can_take(self, engine: SupervisedEngine, query: EngineQuery) -> bool:
        is_new = (engine, query) not in self._given and (engine, query.category) not in self._refused
        return is_new and engine.engine.serves(query)

    def _give(self, engine: SupervisedEngine, query: EngineQuery) -> Pair:
        self._given.add(pair := (engine, query))
        self._pending.add(pair)
        return pair
