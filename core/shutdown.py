"""Idle streams and the readiness probe learn here that the server is stopping, which ASGI says only at the end."""

import asyncio
import signal
import threading
from collections.abc import Callable
from functools import partial
from types import FrameType

from core.resources import PerLoop


def _watch_signals() -> asyncio.Event:
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()

    def handle(servers_own: Callable[..., object], number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(stopped.set)
        servers_own(number, frame)

    if threading.current_thread() is threading.main_thread():
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(servers_own := signal.getsignal(number)):
                signal.signal(number, partial(handle, servers_own))
    return stopped


stopping = PerLoop(_watch_signals)
