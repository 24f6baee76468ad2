"""When the database is down as a call ends, the write that ends it waits here and is tried again.

The writes are kept in memory only. If one is lost, its hold expires and the call was free.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable

from billing.books import HOLD_LIFETIME
from core.database import OUTAGES, in_database
from core.resources import PerLoop

logger = logging.getLogger(__name__)

_MOST_OWED = 10_000  # Writes. This bounds their memory, by judgement.
_SECONDS_BETWEEN_TRIES = 0.5

# A write must be safe to repeat: a commit may have succeeded although its answer was lost.
Write = Callable[[], object]


class _Arrears:
    def __init__(self) -> None:
        self._owed: deque[tuple[Write, float]] = deque()
        self._catching_up: asyncio.Task[None] | None = None

    def add(self, write: Write) -> None:
        if len(self._owed) < _MOST_OWED:
            self._owed.append((write, time.monotonic() + HOLD_LIFETIME.total_seconds()))
        if not self._catching_up or self._catching_up.done():
            self._catching_up = asyncio.create_task(self._catch_up())

    async def close(self) -> None:
        if self._catching_up:
            self._catching_up.cancel()

    async def _catch_up(self) -> None:
        while self._owed:
            write, deadline = self._owed[0]
            if time.monotonic() > deadline or await _is_done_with(write):
                self._owed.popleft()
            else:
                await asyncio.sleep(_SECONDS_BETWEEN_TRIES)


async def _is_done_with(write: Write) -> bool:
    try:
        await in_database(write)
    except OUTAGES:
        return False
    except Exception:
        logger.exception("A call could not be ended, and is left to expire.")
    return True


_arrears = PerLoop(_Arrears, _Arrears.close)


def write_later(write: Write) -> None:
    _arrears.get().add(write)


async def write_now_or_later(write: Write) -> None:
    if not await _is_done_with(write):
        write_later(write)
