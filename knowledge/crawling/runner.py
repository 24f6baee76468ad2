"""Runs a worker's crawls side by side, on one event loop in a thread of its own.

A crawl mostly waits, so none holds up another, or the worker's other jobs.
"""

import asyncio
import logging
import threading
from contextlib import suppress

from django.utils import timezone

from core.database import in_corpus
from core.resources import close_resources
from knowledge.crawling import alerts
from knowledge.crawling.journal import Journal, LeaseLost
from knowledge.crawling.models import Crawl
from knowledge.crawling.run import Run

logger = logging.getLogger(__name__)


class Runner:
    def __init__(self) -> None:
        self._running: dict[int, asyncio.Task[None]] = {}
        self._loop = asyncio.SelectorEventLoop()
        threading.Thread(target=self._loop.run_forever, name="crawls", daemon=True).start()

    def take(self, crawl_id: int) -> None:
        """Returns at once. Nothing happens unless the crawl is due."""
        self._loop.call_soon_threadsafe(self._begin, crawl_id)

    def sweep(self) -> None:
        """Takes whatever is due, so that no crawl depends on a message having survived, and sends its mail."""
        for crawl_id in Crawl.objects.filter(due_at__lte=timezone.now()).values_list("pk", flat=True):
            self.take(crawl_id)
        alerts.send_due()

    def close(self) -> None:
        """Leaves its crawls as they are, for another worker."""
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)

    async def _close(self) -> None:
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)
        await close_resources()

    def _begin(self, crawl_id: int) -> None:
        if crawl_id not in self._running:
            self._running[crawl_id] = task = self._loop.create_task(_run(crawl_id))
            task.add_done_callback(lambda _task: self._running.pop(crawl_id))


async def _run(crawl_id: int) -> None:
    journal = Journal(crawl_id)
    try:
        with suppress(LeaseLost):
            if crawl := await in_corpus(journal.claim):
                await Run(crawl, journal).complete()
    except Exception:
        logger.exception("Crawl %s was interrupted, and will go on when its lease has run out", crawl_id)
