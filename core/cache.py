import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

from cachetools import TLRUCache

T = TypeVar("T")
Key = tuple[int, Hashable]


class TenantCache(Generic[T]):
    """Nothing is shared between organisations: a hit would tell one what another had asked."""

    def __init__(self, max_bytes: int, *, size: Callable[[T], int], lifetime: Callable[[T], float]) -> None:
        self._size = size
        self._kept: TLRUCache[Key, T] = TLRUCache(
            max_bytes, lambda _key, value, now: now + lifetime(value), getsizeof=size
        )
        self._running: dict[Key, asyncio.Task[T]] = {}

    def get(self, organisation_id: int, key: Hashable) -> T | None:
        return self._kept.get((organisation_id, key))

    def put(self, organisation_id: int, key: Hashable, value: T) -> None:
        self._kept.pop((organisation_id, key), None)
        # One huge value must not push out everything else.
        if self._size(value) <= self._kept.maxsize / 8:
            self._kept[organisation_id, key] = value

    def load(
        self, organisation_id: int, key: Hashable, work: Callable[[], Coroutine[Any, Any, T]]
    ) -> asyncio.Task[T]:
        """Start the work, or join it if it is running, and keep its result unless it fails. The task is shared."""
        full_key = (organisation_id, key)
        if full_key not in self._running:
            self._running[full_key] = task = asyncio.create_task(work())
            task.add_done_callback(lambda done: self._keep(full_key, done))
        return self._running[full_key]

    async def close(self) -> None:
        running = list(self._running.values())
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)

    def _keep(self, key: Key, task: asyncio.Task[T]) -> None:
        del self._running[key]
        if not (task.cancelled() or task.exception()):
            self.put(*key, task.result())
