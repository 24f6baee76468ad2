"""Keeps each engine to its pace, and rests one that keeps failing."""

import asyncio
import logging
import time
from dataclasses import replace

from django.conf import settings

from core.resources import PerLoop
from search.engines.base import Engine, EngineFailure, Query, Reply
from search.engines.brave import Brave
from search.engines.searxng import Searxng

logger = logging.getLogger(__name__)

ENGINE_TIMEOUT = 8.0
PACED = "over its pace"
_LONGEST_QUEUE = 3.0
_STRIKES_BEFORE_REST = 3
_FIRST_REST, _LONGEST_REST = 10.0, 300.0


class Supervised:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.name = engine.name
        self.last_reason = ""
        self._strikes = 0
        self._rest_ends = self._next_turn = 0.0

    @property
    def resting(self) -> bool:
        return time.monotonic() < self._rest_ends

    async def ask(self, query: Query) -> Reply:
        try:
            reply = await self._ask_in_turn(query)
            if query.category == "news" and query.time_range and not reply.hits:
                # Most news engines are skipped when a range is set. Kaiwu filters by date itself.
                reply = await self._ask_in_turn(replace(query, time_range=None))
        except EngineFailure as failure:
            if failure.counts:
                self.strike(failure.reason, failure.blocked_for)
            raise
        self._strikes, self._rest_ends = 0, 0.0
        return reply

    def strike(self, reason: str, blocked_for: float = 0) -> None:
        if self.resting:
            return  # Calls that fail together are one failure.
        self.last_reason = reason
        self._strikes += 1
        past_limit = self._strikes - _STRIKES_BEFORE_REST
        backoff = _FIRST_REST * 2 ** min(past_limit, 10) if past_limit >= 0 else 0
        if rest := min(max(backoff, blocked_for), _LONGEST_REST):
            self._rest_ends = time.monotonic() + rest
            logger.warning("Engine %s rests for %.0f s: %s", self.name, rest, reason)

    async def _ask_in_turn(self, query: Query) -> Reply:
        if self.engine.calls_a_second:
            await self._wait_for_turn(1 / self.engine.calls_a_second)
        try:
            async with asyncio.timeout(ENGINE_TIMEOUT):
                return await self.engine.ask(query)
        except TimeoutError:
            raise EngineFailure("timeout") from None
        except EngineFailure:
            raise
        except Exception:
            # A page that a scraper cannot parse must not fail a search that other engines can answer.
            logger.exception("Engine %s failed", self.name)
            raise EngineFailure("unreadable reply") from None

    async def _wait_for_turn(self, interval: float) -> None:
        now = time.monotonic()
        wait = max(self._next_turn - now, 0)
        if wait > _LONGEST_QUEUE:
            raise EngineFailure(PACED, counts=False)
        self._next_turn = now + wait + interval
        await asyncio.sleep(wait)


def _configured() -> list[Supervised]:
    engines: list[Engine] = []
    if "searxng" in settings.KAIWU_ENGINES:
        # Numbered, because callers see these names and the addresses are the operator's business.
        urls, censored = settings.KAIWU_SEARXNG_URLS, settings.KAIWU_ALLOW_CENSORED_ENGINES
        for number, url in enumerate(urls, 1):
            engines.append(
                Searxng(f"searxng-{number}" if urls[1:] else "searxng", url, allow_censored=censored)
            )
    if "brave" in settings.KAIWU_ENGINES:
        engines.append(
            Brave(settings.KAIWU_BRAVE_URL, settings.KAIWU_BRAVE_API_KEY, settings.KAIWU_BRAVE_RATE)
        )
    if "ddgs" in settings.KAIWU_ENGINES:
        from search.engines.scraped import (
            scraped_engines,
        )  # Its imports are large, and most servers skip them.

        engines += scraped_engines(settings.KAIWU_PROXY or None)
    return [Supervised(engine) for engine in engines]


configured_engines = PerLoop(_configured)
