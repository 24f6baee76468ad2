"""A SearXNG instance lists its sources, the engines behind it, at /config."""

import asyncio
import logging
import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from search.sources.web.engines.base import EngineFailure

logger = logging.getLogger(__name__)

# These are in seconds, and were chosen by judgement.
_KEPT_FOR = 600
_RETRIED_AFTER = 60
_LONGEST_READ = 5
_LONGEST_WAIT = 1  # For the first read only, which runs beside the search that needs it.

# These share a category with the search engines, and answer only a few kinds of query.
ICON_SET = re.compile("icons|flaticon|lucide")
_REFERENCE_WORK = re.compile("wiki|currency|dictzone|lingva|translat|mozhi|wolfram|definitions|encyclo")


@dataclass(frozen=True, slots=True)
class Upstream:
    name: str
    categories: frozenset[str]
    has_time_range: bool
    has_safe_search: bool


def parse_sources(config: Any) -> list[Upstream]:
    """Return the enabled search engines."""
    return [
        Upstream(
            row["name"],
            frozenset(row["categories"]),
            bool(row.get("time_range_support")),
            bool(row.get("safesearch")),
        )
        for row in config["engines"]
        if row["enabled"] and not (ICON_SET.search(row["name"]) or _REFERENCE_WORK.search(row["name"]))
    ]


def any_answered(sources: list[Upstream], category: str, failed: set[str]) -> bool:
    """Tell whether a source was left whose silence means that the web has nothing."""
    # SearXNG marks those that search the whole web. Its ancestor searx does not, and few news engines are marked.
    whole_web = [source for source in sources if "web" in source.categories and category != "news"]
    return any(source.name not in failed for source in whole_web or sources)


class UpstreamList:
    """The list is read when it is first needed, and from then on is refreshed in the background."""

    def __init__(self, read: Callable[[], Awaitable[list[Upstream]]]) -> None:
        self._read = read
        self._sources: list[Upstream] | None = None
        self._first_read: asyncio.Task[None] | None = None
        self._latest_read: asyncio.Task[None] | None = None
        self._due = 0.0

    async def get(self) -> list[Upstream] | None:
        """Return None if the list has never been read, or is empty and so tells nothing."""
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _RETRIED_AFTER
            self._latest_read = asyncio.create_task(self._refresh())
            self._first_read = self._first_read or self._latest_read
        if self._first_read and not self._first_read.done():
            await asyncio.wait([self._first_read], timeout=_LONGEST_WAIT)
        return self._sources or None

    async def _refresh(self) -> None:
        try:
            self._sources = await asyncio.wait_for(self._read(), _LONGEST_READ)
            self._due = time.monotonic() + _KEPT_FOR
        except (EngineFailure, TimeoutError) as failure:
            logger.info("SearXNG's /config could not be read: %r", failure)
