import asyncio
from collections.abc import Awaitable, Callable, Container
from contextlib import aclosing
from typing import TypeVar

from ada_url import URL

from extraction.addresses import join_url
from extraction.document import Refresh
from extraction.failures import PageFailure
from extraction.fetcher import Download, Visit
from knowledge.crawling.failures import refusal
from knowledge.crawling.pace import SitePace, pace_for, retry_after

T = TypeVar("T")
Check = Callable[[str], Awaitable[None]]
Read = Callable[[Download, Visit], Awaitable[T | Refresh]]

ATTEMPTS = 3
LONGEST_PAUSE = 300  # Seconds. A site that asks for a longer one counts as busy.


class _Busy(Exception):
    """The site wants to be asked later."""

    def __init__(self, failure: PageFailure, pace: SitePace, seconds: float | None) -> None:
        self.failure, self.pace, self.seconds = failure, pace, seconds


class PoliteClient:
    def __init__(self, organisation_id: int, timeout: float) -> None:
        self._organisation_id, self._timeout = organisation_id, timeout
        self._paces: dict[str, SitePace] = {}

    def pace(self, origin: str) -> SitePace:
        return self._paces.setdefault(origin, pace_for(self._organisation_id, origin))

    async def fetch(self, url: str, types: Container[str], check: Check | None, read: Read[T]) -> T:
        """Fetch and read the page, or raise `PageFailure`. `check` may refuse any hop of a redirect."""
        attempt = 1
        while True:
            try:
                return await self._attempt(url, types, check, read)
            except TimeoutError:
                raise PageFailure("timeout") from None
            except _Busy as busy:
                if (busy.seconds or 0) > LONGEST_PAUSE:
                    raise refusal("site_busy") from None
                busy.pace.back_off(attempt if busy.seconds is None else busy.seconds)
                if (attempt := attempt + 1) > ATTEMPTS:
                    raise busy.failure from None

    async def _attempt(self, url: str, types: Container[str], check: Check | None, read: Read[T]) -> T:
        pace, clock = self.pace(URL(url).origin), asyncio.timeout(None)

        async def before_hop(hop: str) -> None:
            nonlocal pace
            clock.reschedule(None)  # Waiting our turn is not the site being slow.
            if check:
                await check(hop)
            await (pace := self.pace(URL(hop).origin)).wait()
            clock.reschedule(asyncio.get_running_loop().time() + self._timeout)

        async with aclosing(Visit(self._organisation_id, types, before_hop=before_hop)) as visit, clock:
            while True:
                try:
                    async with visit.open(url) as reply:
                        clock.reschedule(None)  # The workers have a time limit of their own.
                        found = await read(reply, visit)
                except PageFailure as failure:
                    raise _busy(failure, pace, visit) or failure from None
                if not isinstance(found, Refresh):
                    pace.recover()
                    return found
                url = join_url(reply.url, found.url)


def headers_named(visit: Visit, name: str) -> list[str]:
    return [value for spelling, value in visit.last_headers if spelling.lower() == name]


def _busy(failure: PageFailure, pace: SitePace, visit: Visit) -> _Busy | None:
    seconds = retry_after(next(iter(headers_named(visit, "retry-after")), ""))
    is_busy = failure.status == 429 or (failure.status == 503 and seconds is not None)
    return _Busy(failure, pace, seconds) if is_busy else None
