import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Awaitable
from datetime import timedelta
from typing import Generic, TypeVar

from django.utils import timezone

from core.database import OUTAGES, in_corpus
from core.errors import ApiError
from core.jobs.leases import J, JobLease, LeaseLost, Stopped

logger = logging.getLogger(__name__)

T = TypeVar("T")

LONGEST_RUN = timedelta(hours=12)
HEARTBEAT_SECONDS = 2  # Also how soon a waiting job notices that it was cancelled.


class JobRun(ABC, Generic[J]):
    model: type[J]
    lease_type: type[JobLease[J]] = JobLease
    job: J

    def __init__(self, job_id: int) -> None:
        self.lease = self.lease_type(self.model, job_id)

    @abstractmethod
    async def work(self) -> str:
        """Do the steps that are not stored yet, and return the `stop_reason` or raise `Stopped`."""

    async def recover(self) -> None:
        """Mend what an interrupted step may have left. This is called before the work and after it."""

    async def check_may_continue(self) -> None:
        if self.job.started_at and timezone.now() > self.job.started_at + LONGEST_RUN:
            raise Stopped("timeout")

    async def complete(self) -> bool:
        """Run the job to its end if it is due, and return whether it was."""
        if job := await in_corpus(self.lease.claim):
            self.job = job
            await self.recover()
            reason = await self._outcome()
            await self.recover()
            await in_corpus(self.lease.finish, reason)
            if self.lease.most_running:
                await in_corpus(self.lease.announce_next, job.organisation_id)
        return job is not None

    async def heartbeat(self) -> None:
        await in_corpus(self.lease.renew)
        await self.check_may_continue()

    async def wait_for(self, work: Awaitable[T]) -> T:
        """Keep the lease during slow work. The work is cancelled if the job stops, so it must not write."""
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
                await self.heartbeat()
            return task.result()
        finally:
            task.cancel()
            await asyncio.wait([task])

    async def _outcome(self) -> str:
        try:
            await self.heartbeat()
            return await self.work()
        except Stopped as stopped:
            return stopped.reason
        except ApiError as refusal:
            return refusal.code
        except (LeaseLost, *OUTAGES):
            raise  # The job itself is sound, and goes on under the next lease.
        except Exception:
            logger.exception("The job %s failed", self.job)
            return "internal_error"
