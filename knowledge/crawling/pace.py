import asyncio
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from weakref import WeakValueDictionary

from core.resources import PerLoop

INTERVAL = 0.05  # Seconds between requests to a site that asks for no more. Chosen by judgement.
SLOWEST_INTERVAL = 5.0  # Seconds.


class SitePace:
    def __init__(self) -> None:
        self.crawl_delay = 0.0
        self._interval = INTERVAL
        self._last = self._paused_until = -float("inf")
        self._queue = asyncio.Lock()

    async def wait(self) -> None:
        async with self._queue:
            while (seconds := self._next() - time.monotonic()) > 0:  # noqa: ASYNC110  A pause may begin meanwhile.
                await asyncio.sleep(seconds)
            self._last = time.monotonic()

    def back_off(self, seconds: float) -> None:
        self._paused_until = max(self._paused_until, time.monotonic() + seconds)
        self._interval = min(self._interval * 2, SLOWEST_INTERVAL)

    def recover(self) -> None:
        self._interval = max(self._interval * 0.9, INTERVAL)

    def _next(self) -> float:
        return max(self._last + max(self._interval, self.crawl_delay), self._paused_until)


_paces: PerLoop[WeakValueDictionary[tuple[int, str], SitePace]] = PerLoop(WeakValueDictionary)


def pace_for(organisation_id: int, origin: str) -> SitePace:
    """All of an organisation's walks of a site share one pace, which no other organisation can slow."""
    return _paces.get().setdefault((organisation_id, origin), SitePace())


def retry_after(header: str) -> float | None:
    """Return the wait in seconds, whether the header gives seconds or a date."""
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        if moment := parsedate_tz(header):
            return max(mktime_tz(moment) - time.time(), 0)
    return None
