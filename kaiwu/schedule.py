"""Every worker keeps the schedule, so that it outlives any one of them, and one of them sends each job."""

import logging
import threading
from collections.abc import Callable
from typing import Any

from celery.beat import Scheduler
from django.db import Error, connections
from kombu.exceptions import OperationalError

from core.leases import Leaseholder

logger = logging.getLogger(__name__)

LEASE_PREFIX = "schedule-"
_SECONDS_FOR_CRONTAB = 45  # Under its shortest period, and over any difference between clocks.


class Chore:
    """A chore is scheduled work that is safe to repeat. Each has its own thread, so a slow one delays no other."""

    def __init__(self, work: Callable[[], object], schedule: object) -> None:
        self.work, self.schedule = work, schedule
        self._busy = threading.Lock()

    def start(self) -> None:
        """Start the work and return at once. A turn is skipped if the last one is still going."""
        if self._busy.acquire(blocking=False):
            threading.Thread(target=self._run, name="chore", daemon=True).start()

    def _run(self) -> None:
        try:
            self.work()
        except Exception:
            logger.exception("A scheduled job failed, and will be tried again at its next turn")
        finally:
            self._busy.release()
            connections.close_all()


class SharedScheduler(Scheduler):  # type: ignore[misc]
    """Every scheduled job is safe to repeat, so it keeps no state on disk."""

    producer = None  # Celery's own would wait for a broker that is down.

    def apply_entry(self, entry: Any, producer: None = None) -> None:
        every = getattr(entry.schedule, "seconds", None)
        turn = Leaseholder(LEASE_PREFIX + entry.name, 0.8 * every if every else _SECONDS_FOR_CRONTAB)
        try:
            if turn.take():
                self._send(self.app.tasks[entry.task], entry)
        except Error as error:
            logger.warning("The job %s waits for the database: %s", entry.name, error)
        finally:
            connections.close_all()

    @staticmethod
    def _send(task: Any, entry: Any) -> None:
        try:
            task.apply_async(entry.args, entry.kwargs, **entry.options)
        except (OperationalError, OSError):
            task.apply(entry.args, entry.kwargs)  # The broker is down, and jobs and resets need not be.
