"""Engines' replies are kept for each organisation in this process and, with Redis, for the others."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

from core.cache import TenantCache
from core.resources import PerLoop
from core.shared_cache import SharedCache
from search.sources.web.calling.supervision import SupervisedEngine
from search.sources.web.engines.base import EngineQuery, EngineReply

_CACHE_BYTES = 32 * 1024 * 1024


@dataclass(frozen=True, slots=True)
class TimedReply:
    query: EngineQuery
    reply: EngineReply
    seconds: float
    age: float | None = None  # Set if another process asked, this many seconds ago.

    @property
    def size(self) -> int:
        return 1000 + sum(
            450 + 2 * (len(hit.url) + len(hit.title) + len(hit.snippet)) for hit in self.reply.hits
        )

    @property
    def lifetime(self) -> float:
        complete = self.reply.hits and not self.reply.unresponsive
        return (15 * 60 if complete and self.query.category != "news" else 2 * 60) - (self.age or 0)


_replies = PerLoop(
    lambda: TenantCache[TimedReply](_CACHE_BYTES, size=lambda a: a.size, lifetime=lambda a: a.lifetime),
    TenantCache.close,
)
_shared = SharedCache("replies", tuple[EngineReply, float])


def cached_answer(organisation_id: int, engine: SupervisedEngine, query: EngineQuery) -> TimedReply | None:
    kept = _replies.get().get(organisation_id, (engine.name, query))
    return kept if kept and _serves(kept.reply, query) else None


def start_call(
    organisation_id: int, engine: SupervisedEngine, query: EngineQuery
) -> asyncio.Task[TimedReply]:
    """The task outlives a search that stops waiting for it, so that a slow reply still fills the cache."""
    answer = partial(_answer, organisation_id, engine, query)
    return _replies.get().load(organisation_id, (engine.name, query), answer)


async def _answer(organisation_id: int, engine: SupervisedEngine, query: EngineQuery) -> TimedReply:
    if (kept := await _shared.get(organisation_id, (engine.name, query))) and _serves(kept.value[0], query):
        return TimedReply(query, *kept.value, kept.age)
    started = time.monotonic()
    reply = await engine.ask(query)
    answered = TimedReply(query, reply, time.monotonic() - started)
    await _shared.put(organisation_id, (engine.name, query), (reply, answered.seconds), answered.lifetime)
    return answered


def _serves(reply: EngineReply, query: EngineQuery) -> bool:
    """A reply that a quick search cut short does not serve a search that would wait longer."""
    return not (reply.cut_at and query.seconds and reply.cut_at < query.seconds)
