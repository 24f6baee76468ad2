import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from typing import Generic, TypeVar

T = TypeVar("T")

_open: dict[asyncio.AbstractEventLoop, AsyncExitStack] = {}


class PerLoop(Generic[T]):
    """The resource is made on first use in each loop, and closed by `close_resources`."""

    def __init__(self, make: Callable[[], T], close: Callable[[T], Awaitable[object]] | None = None) -> None:
        self._make, self._close = make, close
        self._made: dict[asyncio.AbstractEventLoop, T] = {}

    def get(self) -> T:
        loop = asyncio.get_running_loop()
        if loop not in self._made:
            self._made[loop] = resource = self._make()
            stack = _open.setdefault(loop, AsyncExitStack())
            stack.callback(self._made.pop, loop)
            if self._close:
                stack.push_async_callback(self._close, resource)
        return self._made[loop]


async def close_resources() -> None:
    if stack := _open.pop(asyncio.get_running_loop(), None):
        await stack.aclose()
