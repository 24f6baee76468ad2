"""Kaiwu pushes nothing to clients, but some open the GET stream anyway, so it serves an idle one."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import suppress

from django.utils.translation import gettext_lazy as _

from core.api.views import event
from core.errors import ApiError, fill
from core.resources import PerLoop
from core.shutdown import stopping

SECONDS_OPEN = 30  # Both limits are by judgement.
STREAMS_AN_ORGANISATION = 100

_open: PerLoop[Counter[int]] = PerLoop(Counter)


def when_request_ends(action: Callable[[], object]) -> None:
    """Run the action when the request ends. A generator's `finally` misses a caller who left before it began."""
    request = asyncio.current_task()
    assert request
    request.add_done_callback(lambda _ended: action())


def idle_stream(organisation_id: int) -> AsyncIterator[bytes]:
    streams = _open.get()
    if streams[organisation_id] >= STREAMS_AN_ORGANISATION:
        # Clients take a 405 as "no stream here" and carry on, where a 429 is an error to them.
        problem = _("This organisation has %(limit)s streams open. Tools work without one.")
        raise ApiError("method_not_allowed", fill(problem, limit=STREAMS_AN_ORGANISATION))
    streams[organisation_id] += 1
    when_request_ends(lambda: streams.subtract([organisation_id]))
    return _ping_and_wait(stopping.get())


async def _ping_and_wait(stopped: asyncio.Event) -> AsyncIterator[bytes]:
    yield event("ping", {})
    with suppress(TimeoutError):
        async with asyncio.timeout(SECONDS_OPEN):
            await stopped.wait()
