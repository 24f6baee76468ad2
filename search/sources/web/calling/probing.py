"""A probe asks an engine for a common word, to tell the operator whether it answers from this machine."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from core.resources import close_resources
from search.locales import TAIWAN
from search.sources.web.calling.supervision import ask_within_timeout, configured_engines
from search.sources.web.engines.base import Caveat, Engine, EngineFailure, EngineQuery

_WORD = "台灣"


@dataclass(frozen=True, slots=True)
class Probe:
    engine: Engine
    category: str
    hits: int = 0
    failure: str | None = None
    failed_sources: tuple[tuple[str, str], ...] = ()
    caveat: Caveat | None = None

    def __str__(self) -> str:
        sources = ", ".join(f"{name} ({reason})" for name, reason in self.failed_sources)
        return (self.failure or f"{self.hits} results") + (f"; no answer from {sources}" if sources else "")


def probe_engines(categories: Sequence[str]) -> list[Probe]:
    """The engines are asked at the same time, so this takes at most one engine's timeout for each category."""

    async def probe_all() -> list[list[Probe]]:
        try:
            return await asyncio.gather(
                *(_probe(each.engine, categories) for each in configured_engines.get())
            )
        finally:
            await close_resources()

    return [probe for probes in asyncio.run(probe_all()) for probe in probes]


async def _probe(engine: Engine, categories: Sequence[str]) -> list[Probe]:
    probes: list[Probe] = []
    for query in filter(engine.serves, (EngineQuery(_WORD, TAIWAN, category) for category in categories)):
        if probes and engine.calls_a_second:
            await asyncio.sleep(min(1 / engine.calls_a_second, 2))
        try:
            reply = await ask_within_timeout(engine, query)
        except EngineFailure as failure:
            probes.append(Probe(engine, query.category, 0, failure.reason, failure.unresponsive))
        else:
            caveat = await engine.caveat()
            probes.append(Probe(engine, query.category, len(reply.hits), None, reply.unresponsive, caveat))
    return probes
