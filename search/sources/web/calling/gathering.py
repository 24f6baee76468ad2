"""Asks every engine at once, and decides how long to wait for the slow ones."""

import asyncio
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from core.errors import ApiError
from search.sources.web.calling.assignment import Assignment, Pair
from search.sources.web.calling.cache import TimedReply, cached_answer, start_call
from search.sources.web.calling.supervision import PACED, SupervisedEngine, configured_engines
from search.sources.web.engines.base import EngineFailure, EngineHit, EngineQuery

# The least seconds that slower calls get after the first reply, with enough results in hand and without.
_SHORT_GRACE = 0.15
_LONG_GRACE = 2.0


class _Call(NamedTuple):
    order: int
    engine: SupervisedEngine
    query: EngineQuery


# The engine, the query, how it ended, the reason if it failed, its hits, and milliseconds.
Outcome = tuple[str, EngineQuery | None, str, str, int, int | None]


@dataclass
class Gathering:
    """The engine calls of one search."""

    organisation_id: int
    wanted: int
    usable: Callable[[EngineHit], bool]
    first_only: bool = False
    # Told the answers so far and the share of calls that have ended, while others are still running.
    on_progress: Callable[[list[TimedReply], float], None] | None = None

    queries: list[EngineQuery] = field(default_factory=list, init=False)  # All that the search wanted asked.
    cached: bool = field(default=True, init=False)
    unresponsive: dict[str, str] = field(default_factory=dict, init=False)
    _answers: dict[int, TimedReply] = field(default_factory=dict, init=False)
    _running: dict[asyncio.Future[Any], _Call] = field(default_factory=dict, init=False)
    _assignment: Assignment = field(default_factory=Assignment, init=False)
    _working: set[SupervisedEngine] = field(default_factory=set, init=False)
    _failures: dict[SupervisedEngine, EngineFailure] = field(default_factory=dict, init=False)
    _asked: int = field(default=0, init=False)
    _outcomes: dict[int, Outcome] = field(default_factory=dict, init=False)
    _found: set[str] = field(default_factory=set, init=False)
    _first_took: float | None = field(default=None, init=False)

    @property
    def answers(self) -> list[TimedReply]:
        """Answers come in the order of the queries, so that who answers first does not change the ranking."""
        as_asked = (self._answers[order] for order in sorted(self._answers))
        return sorted(as_asked, key=lambda answered: self.queries.index(answered.query))

    @property
    def outcomes(self) -> list[Outcome]:
        """Of every call, and of every engine that was left to rest."""
        return [self._outcomes[order] for order in sorted(self._outcomes)]

    @property
    def unanswered(self) -> list[EngineQuery]:
        return [query for query in self.queries if query not in self._assignment.answered]

    @property
    def has_found(self) -> bool:
        return bool(self._found)

    async def ask(
        self,
        queries: Sequence[EngineQuery],
        later: asyncio.Future[list[EngineQuery]] | None = None,
        fallback: Callable[[], list[EngineQuery]] = list,
    ) -> None:
        """Ask `queries` now, those of `later` when they come, and those of `fallback` if nothing is found.

        The first query is the caller's own. If nothing is found and no engine answered that one, this raises.
        """
        engines, first = configured_engines.get(), queries[0]
        asked = [engine for engine in engines if not engine.resting] or engines
        resting = [engine for engine in engines if engine not in asked]
        await self._ask(asked, queries, later)
        if resting and first in self.unanswered and not (self.first_only and self._found):
            asked, resting = engines, []  # Never leave out the only source of results.
            await self._ask(asked, [], None)
        # A scraped engine's empty page may be a block, or may be the truth.
        may_be_empty = any(each.engine.scraped and why.empty for each, why in self._failures.items())
        if not self._found and (may_be_empty or first not in self.unanswered):
            await self._ask(asked, fallback(), None)
        self.unresponsive |= {engine.name: f"resting: {engine.last_reason}" for engine in resting}
        for order, engine in enumerate(resting, self._asked + 1):
            self._outcomes[order] = (engine.name, None, "resting", engine.last_reason, 0, None)
        for engine in self._failures.keys() - self._working:
            engine.strike(self._failures[engine])
        if not self._found and first in self.unanswered:
            raise self._outage(engines)

    async def _ask(
        self,
        engines: list[SupervisedEngine],
        queries: Sequence[EngineQuery],
        later: asyncio.Future[list[EngineQuery]] | None,
    ) -> None:
        started = time.monotonic()
        self._add(engines, queries)
        while later or (self._running and not (self.first_only and self._found)):
            done, _pending = await asyncio.wait(
                [*self._running, later] if later else self._running,
                timeout=None if later else self._patience(started),
                return_when=asyncio.FIRST_COMPLETED,
            )
            for task in done & self._running.keys():
                self._collect(task, self._running.pop(task))
            if later and later.done():
                started = time.monotonic() if later.result() else started
                self._add(engines, later.result())
                later = None
            if not (self.first_only and self._found):
                handed_over = self._start(
                    self._assignment.for_scraped(engines, self.queries, overdue=not done)
                )
                if not (done or handed_over):
                    break
            if self._running and self._found and self.on_progress:
                self.on_progress(self.answers, 1 - len(self._running) / self._asked)
        late = {call.engine for call in self._running.values()} - self._working
        for engine in () if self.first_only else late:
            self._fail(engine, EngineFailure("timeout"))

    def _add(self, engines: list[SupervisedEngine], queries: Sequence[EngineQuery]) -> None:
        self.queries = list(dict.fromkeys([*self.queries, *queries]))
        self._start(self._assignment.for_apis(engines, self.queries))
        self._start(self._assignment.for_scraped(engines, self.queries))

    def _start(self, pairs: Iterable[Pair]) -> bool:
        """Return whether there was anything to start."""
        before = self._asked
        for engine, query in pairs:
            self._asked += 1
            call = _Call(self._asked, engine, query)
            if kept := cached_answer(self.organisation_id, engine, query):
                self._take(call, kept)
                self._outcomes[call.order] = (engine.name, query, "cached", "", len(kept.reply.hits), None)
            else:
                self._running[start_call(self.organisation_id, engine, query)] = call
                self._outcomes[call.order] = (engine.name, query, "late", "", 0, None)  # Until it ends.
        return self._asked > before

    def _patience(self, started: float) -> float | None:
        """Seconds left to wait: without end until something is found, then a grace scaled to the first reply."""
        if self._first_took is None:
            return None
        # The other script's results, or the news, are not more of the same.
        awaited = [call for call in self._running.values() if call.query not in self._assignment.answered]
        if any(call.engine.engine.scraped and call.engine in self._working for call in awaited):
            return None  # It works, and is only keeping to its pace.
        enough = len(self._found) >= self.wanted and len(self._answers) >= len(self._running) and not awaited
        grace = (
            max(0.75 * self._first_took, _SHORT_GRACE) if enough else max(3 * self._first_took, _LONG_GRACE)
        )
        # Never zero: replies that a busy event loop has not yet seen are still collected.
        return max(started + self._first_took + grace - time.monotonic(), 0.01)

    def _collect(self, task: asyncio.Future[TimedReply], call: _Call) -> None:
        try:
            self._take(call, answered := task.result())
            self.cached &= answered.age is not None
            how, took = (
                ("answered", round(answered.seconds * 1000)) if answered.age is None else ("cached", None)
            )
            ending = (how, "", len(answered.reply.hits), took)
            self._outcomes[call.order] = (call.engine.name, call.query, *ending)
        except EngineFailure as failure:
            self._assignment.note_failure(call.engine, call.query, failure)
            self._fail(call.engine, failure)
            self._outcomes[call.order] = (call.engine.name, call.query, "failed", failure.reason, 0, None)

    def _fail(self, engine: SupervisedEngine, failure: EngineFailure) -> None:
        self._failures[engine] = failure
        self.unresponsive |= dict(failure.unresponsive) or {engine.name: failure.reason}

    def _take(self, call: _Call, answered: TimedReply) -> None:
        self._answers[call.order] = answered
        self._assignment.note_answer(call.engine, call.query)
        self._working.add(call.engine)
        self.unresponsive.update(answered.reply.unresponsive)
        new = (hit.key for hit in answered.reply.hits if hit.key not in self._found and self.usable(hit))
        self._found.update(islice(new, max(self.wanted - len(self._found), 0)))
        if self._found and self._first_took is None:
            self._first_took = answered.seconds

    def _outage(self, engines: list[SupervisedEngine]) -> ApiError:
        if not engines:
            message = _(
                "No web engine is configured. The operator can set KAIWU_SEARXNG_URLS or KAIWU_ENGINES."
            )
            return ApiError("upstream_unavailable", message)
        if PACED in self.unresponsive.values():
            return ApiError("overloaded", _("The search engines are being asked too often."), retry_after=3)
        if all(each.engine.scraped for each in engines):
            message = _(
                "No search engine answered. This server scrapes them, and scrapers are often blocked. "
                "The operator can set KAIWU_SEARXNG_URLS or KAIWU_BRAVE_API_KEY."
            )
        else:
            message = _("No search engine answered. Try again shortly.")
        return ApiError("upstream_unavailable", message, unresponsive_engines=list(self.unresponsive.items()))
