"""A worker runs its jobs side by side on one event loop, in a thread of its own, since they mostly wait."""

import asyncio
import logging
import threading
from contextlib import suppress
from typing import Any

from django.utils import timezone

from core.jobs.leases import LeaseLost
from core.jobs.runs import JobRun
from core.resources import close_resources

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self, *kinds: type[JobRun[Any]]) -> None:
        self._kinds = {kind.model._meta.label: kind for kind in kinds}
        self._running: dict[tuple[str, int], asyncio.Task[None]] = {}
        self._loop = asyncio.SelectorEventLoop()
        threading.Thread(target=self._loop.run_forever, name="jobs", daemon=True).start()

    def take(self, label: str, job_id: int) -> None:
        """Start a job of the model with this label, if it is due, and return at once."""
        self._loop.call_soon_threadsafe(self._begin, (label, job_id))

    def sweep(self) -> None:
        """Take every job that is due, so that none depends on a message having arrived."""
        for label, kind in self._kinds.items():
            for job_id in kind.model.objects.filter(due_at__lte=timezone.now()).values_list("pk", flat=True):
                self.take(label, job_id)

    def close(self) -> None:
        """Stop, and leave the jobs as they are for another worker."""
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _close(self) -> None:
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)
        await close_resources()

    def _begin(self, key: tuple[str, int]) -> None:
        if key not in self._running:
            self._running[key] = task = self._loop.create_task(self._run(*key))
            task.add_done_callback(lambda _task: self._running.pop(key))

    async def _run(self, label: str, job_id: int) -> None:
        try:
            with suppress(LeaseLost):
                await self._kinds[label](job_id).complete()
        except Exception:
            logger.exception(
                "%s %s was interrupted, and will go on when its lease has run out", label, job_id
            )
