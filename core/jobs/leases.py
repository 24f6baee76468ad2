"""Every write to a running job goes through its lease, so no two workers both write."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Generic, TypeVar

from django.db import transaction
from django.utils import timezone

from core.jobs.models import Job, Status
from core.routing import CORPUS

J = TypeVar("J", bound=Job)

LEASE = timedelta(seconds=10)  # Five heartbeats, and how long a dead worker's job waits.


class LeaseLost(Exception):
    """Another worker has the job now, or it was deleted."""


class Stopped(Exception):
    """The job ends here, with this `stop_reason`."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason


class JobLease(Generic[J]):
    most_running: int | None = None  # Jobs of one organisation. Its others stay queued.

    def __init__(self, model: type[J], job_id: int) -> None:
        self._model = model
        self._row = model._default_manager.select_for_update().filter(pk=job_id)
        self._token = uuid.uuid4().hex

    def claim(self) -> J | None:
        """Take the job if it is due, because it is new or its worker has gone."""
        with transaction.atomic(using=CORPUS):
            now = timezone.now()
            job = self._row.filter(due_at__lte=now).first()
            if not (job and self._has_its_turn(job) and self.prepare(job)):
                return None
            if job.status == Status.QUEUED:
                job.status, job.started_at = Status.RUNNING, now
            job.holder, job.due_at = self._token, now + LEASE
            job.save()
        return job

    def announce_next(self, organisation_id: int) -> None:
        """Offer the turn that a job has given up to the organisation's oldest queued one."""
        queued = self._model._default_manager.filter(organisation_id=organisation_id, status=Status.QUEUED)
        for job in queued.order_by("pk")[:1]:
            job.announce()

    def _has_its_turn(self, job: J) -> bool:
        if self.most_running is None or job.status != Status.QUEUED:
            return True
        theirs = self._model._default_manager.filter(organisation_id=job.organisation_id)
        return theirs.filter(due_at__gt=timezone.now()).exclude(holder="").count() < self.most_running

    def renew(self) -> None:
        with self.running():
            pass

    def finish(self, reason: str) -> None:
        with self.held() as job:
            job.end(reason)
            job.holder, job.due_at = "", None
            self.tidy(job, reason)

    def prepare(self, job: J) -> bool:
        """A kind may change its job here as it is claimed, or return False to leave it waiting."""
        return True

    def tidy(self, job: J, reason: str) -> None:
        """A kind may clear up here, or schedule its next run, in the transaction that ends the job."""

    @contextmanager
    def held(self) -> Iterator[J]:
        """Open a transaction on the job's row, which renews the lease and is saved at the end."""
        with transaction.atomic(using=CORPUS):
            job = self._row.filter(holder=self._token).first()
            if not job:
                raise LeaseLost
            job.due_at = timezone.now() + LEASE
            yield job
            job.save()

    @contextmanager
    def running(self) -> Iterator[J]:
        """Do as `held` does, but raise `Stopped` if the job has been cancelled."""
        with self.held() as job:
            if job.status != Status.RUNNING:
                raise Stopped("cancelled")
            yield job
