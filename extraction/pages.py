"""Reading a page, from the URL as it was typed to its document."""

import asyncio
import logging
import sys
from collections import Counter
from contextlib import aclosing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from core.cache import TenantCache
from core.resources import PerLoop
from extraction.addresses import https_is_a_guess, join_url, normalise_url
from extraction.document import READABLE_TYPES, Document
from extraction.failures import PageFailure
from extraction.fetcher import Visit
from extraction.pool import Pool

CACHE_BYTES = 64 * 1024 * 1024
CACHE_SECONDS = 3600

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Page:
    final_url: str
    redirected: bool
    status: int
    fetched_at: datetime
    source: Literal["fetch", "cache"]
    document: Document


async def read_page(url: str, *, organisation_id: int, timeout: float) -> Page:
    """Raises only `PageFailure`. The timeout covers everything, from queueing to parsing."""
    try:
        async with asyncio.timeout(timeout):
            return await _read_as_typed(url, organisation_id)
    except PageFailure:
        raise
    except TimeoutError:
        raise PageFailure("timeout") from None
    except Exception:
        logger.exception("Reading a page failed")
        raise PageFailure("internal_error") from None


def warm() -> None:
    """Starts the parsing processes, so that the first page need not wait for them."""
    _pool.warm()


async def _read_as_typed(typed: str, organisation_id: int) -> Page:
    url = normalise_url(typed)
    try:
        return await _shelf.get().read(url, organisation_id)
    except PageFailure as failure:
        if failure.code != "connection" or not https_is_a_guess(typed):
            raise
    # Some sites still have no https.
    return await _shelf.get().read(url.replace("https:", "http:", 1), organisation_id)


@dataclass(frozen=True)
class _Entry:
    page: Page
    seconds: float

    def size(self) -> int:
        return 1024 + sum(map(sys.getsizeof, [self.page.final_url, *vars(self.page.document).values()]))


class _Shelf:
    """Pages that were read, and reads in flight. A read goes on for as long as anybody waits for it."""

    def __init__(self) -> None:
        self._cache: TenantCache[_Entry] = TenantCache(
            CACHE_BYTES, size=_Entry.size, lifetime=lambda entry: entry.seconds
        )
        self._waiting: Counter[asyncio.Task[_Entry]] = Counter()

    async def read(self, url: str, organisation_id: int) -> Page:
        if entry := self._cache.get(organisation_id, url):
            return replace(entry.page, source="cache")
        while True:
            task = self._cache.load(organisation_id, url, lambda: _fetch_and_parse(url, organisation_id))
            await self._wait_for(task)
            # Otherwise its last caller had left just before this one joined.
            if not task.cancelled():
                return task.result().page

    async def close(self) -> None:
        await self._cache.close()

    async def _wait_for(self, task: asyncio.Task[_Entry]) -> None:
        self._waiting[task] += 1
        try:
            await asyncio.wait([task])
        finally:
            self._waiting[task] -= 1
            if not self._waiting[task]:
                del self._waiting[task]
                task.cancel()


async def _fetch_and_parse(url: str, organisation_id: int) -> _Entry:
    async with aclosing(Visit(organisation_id, READABLE_TYPES)) as visit:
        while True:
            async with visit.open(url) as reply:
                fetched_at = datetime.now(UTC)
                found = await _pool.read(
                    reply.body, reply.content_type, reply.url, organisation_id=organisation_id
                )
            if isinstance(found, Document):
                page = Page(reply.url, visit.redirected, reply.status, fetched_at, "fetch", found)
                return _Entry(page, CACHE_SECONDS if visit.may_store else 0)
            url = join_url(reply.url, found.url)


_pool = Pool("extraction.reader:read_document")
_shelf = PerLoop(_Shelf, _Shelf.close)
