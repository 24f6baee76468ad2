"""Each engine is kept to its pace, and one that keeps failing is rested."""

import asyncio
import logging
import math
import time
from dataclasses import replace
from importlib import import_module

from django.conf import settings

from core.resources import PerLoop
from search.sources.web.calling.health import Tally
from search.sources.web.engines.base import Engine, EngineFailure, EngineQuery, EngineReply

logger = logging.getLogger(__name__)

PACED = "over its pace"

# These were chosen by judgement.
ENGINE_TIMEOUT = 8.0  # Seconds for one call.
_LONGEST_QUEUE = 3.0  # Seconds that a call may wait for its turn.
_STRIKES_BEFORE_REST = 3  # Failed searches in a row.
_TRUSTED_FOR = 30.0  # Seconds after its last results in which an engine's empty page is believed.
_FIRST_REST = 10.0  # Seconds, doubled by each further strike.
_LONGEST_REST = 300.0  # Seconds.


class SupervisedEngine:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.name = engine.name
        self.last_reason = ""
        self._strikes = 0
        self._rest_ends = self._next_turn = 0.0
        self._found_at = -math.inf
        self._tally = Tally(engine.name)

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_ends

    async def ask(self, query: EngineQuery) -> EngineReply:
        started = time.monotonic()
        try:
            reply = await self._ask_widening(query)
        except EngineFailure as failure:
            self._tally.failed(failure.reason)
            if failure.blocked_for:
                self._rest(failure.blocked_for, failure.reason)
            raise
        self._strikes, self._rest_ends = 0, 0.0
        self._tally.answered(time.monotonic() - started)
        if reply.hits:
            self._found_at = time.monotonic()
        return reply

    def strike(self, failure: EngineFailure) -> None:
        """Count one search in which the engine answered no call."""
        # One caller's query may simply have no results.
        is_working = failure.empty and time.monotonic() - self._found_at < _TRUSTED_FOR
        if failure.counts and not (self.resting or is_working):
            self._strikes += 1
            if (past_limit := self._strikes - _STRIKES_BEFORE_REST) >= 0:
                self._rest(_FIRST_REST * 2 ** min(past_limit, 10), failure.reason)

    def _rest(self, seconds: float, reason: str) -> None:
        if not self.resting:
            seconds = min(seconds, _LONGEST_REST)
            self._rest_ends, self.last_reason = time.monotonic() + seconds, reason
            self._tally.rests(seconds, reason)
            logger.warning("Engine %s rests for %.0f s: %s", self.name, seconds, reason)

    async def _ask_widening(self, query: EngineQuery) -> EngineReply:
        """Some news engines are empty whenever a range is set. Kaiwu filters by date itself."""
        if query.category == "news" and query.time_range:
            try:
                if (reply := await self._ask_in_turn(query)).hits:
                    return reply
            except EngineFailure as failure:
                if not failure.empty:
                    raise
            query = replace(query, time_range=None)
        return await self._ask_in_turn(query)

    async def _ask_in_turn(self, query: EngineQuery) -> EngineReply:
        if self.engine.calls_a_second:
            await self._wait_for_turn(1 / self.engine.calls_a_second)
        return await ask_within_timeout(self.engine, query)

    async def _wait_for_turn(self, interval: float) -> None:
        now = time.monotonic()
        wait = max(self._next_turn - now, 0)
        if wait > _LONGEST_QUEUE:
            raise EngineFailure(PACED, counts=False)
        self._next_turn = now + wait + interval
        await asyncio.sleep(wait)


async def ask_within_timeout(engine: Engine, query: EngineQuery) -> EngineReply:
    """Whatever goes wrong is raised as `EngineFailure`."""
    try:
        async with asyncio.timeout(ENGINE_TIMEOUT):
            return await engine.ask(query)
    except TimeoutError:
        raise EngineFailure("timeout") from None
    except EngineFailure:
        raise
    except Exception:
        # A page that a scraper cannot parse must not fail a search that other engines can answer.
        logger.exception("Engine %s failed", engine.name)
        raise EngineFailure("unreadable reply") from None


def supervised_engines() -> list[SupervisedEngine]:
    """Import only the kinds that are in use, since some have large dependencies."""
    kinds = [import_module(f"search.sources.web.engines.{name}") for name in settings.KAIWU_ENGINES]
    return [SupervisedEngine(engine) for kind in kinds for engine in kind.configured()]


configured_engines = PerLoop(supervised_engines)
