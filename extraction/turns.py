"""This module shares a limited resource so that nobody can crowd the others out."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import asynccontextmanager
from typing import TypeVar

T = TypeVar("T")


class Turns:
    """One holder has at most `each` turns and all have `total`. The next goes to whoever has fewest.

    `reserve` turns beyond the total are only for those who have none, so they need not wait for slow work.
    """

    def __init__(self, *, each: int, total: float = math.inf, reserve: int = 0) -> None:
        self._each, self._total, self._reserve = each, total, reserve
        self._taken = 0
        self._held: Counter[Hashable] = Counter()
        self._waiting: dict[Hashable, deque[asyncio.Future[None]]] = {}

    @asynccontextmanager
    async def take(self, holder: Hashable) -> AsyncIterator[None]:
        await self._acquire(holder)
        try:
            yield
        finally:
            self._release(holder)

    async def start(self, holder: Hashable, begin: Callable[[], asyncio.Future[T]]) -> asyncio.Future[T]:
        """Begin work that may outlive its caller. The turn lasts as long as the work does."""
        await self._acquire(holder)
        try:
            work = begin()
        except BaseException:
            self._release(holder)
            raise
        work.add_done_callback(lambda _: self._release(holder))
        return work

    async def _acquire(self, holder: Hashable) -> None:
        turn = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(holder, deque()).append(turn)
        self._hand_out()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():  # It was granted just as the caller left.
                self._release(holder)
            raise

    def _release(self, holder: Hashable) -> None:
        self._taken -= 1
        self._held[holder] -= 1
        if not self._held[holder]:
            del self._held[holder]
        self._hand_out()

    def _hand_out(self) -> None:
        while ready := [holder for holder in self._waiting if self._has_room(holder)]:
            holder = min(ready, key=self._held.__getitem__)
            queue = self._waiting.pop(holder)
            turn = queue.popleft()
            if queue:
                self._waiting[holder] = queue  # At the back, so that equals alternate.
            if not turn.cancelled():
                self._taken += 1
                self._held[holder] += 1
                turn.set_result(None)

    def _has_room(self, holder: Hashable) -> bool:
        held = self._held[holder]
        return held < self._each and self._taken < self._total + (0 if held else self._reserve)
