from typing import Self

from django.db import models
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.collection_limits import Limit, LimitField, covered_by

# It is sent with a `job_id`, and only saves time: the next sweep finds a job that no worker heard of.
job_queued = Signal()


class Status(models.TextChoices):
    QUEUED = "queued", _("Queued")
    RUNNING = "running", _("Running")
    COMPLETED = "completed", _("Completed")
    STOPPED = "stopped", _("Stopped early")
    FAILED = "failed", _("Failed")
    CANCELLED = "cancelled", _("Cancelled")


UNDER_WAY = (Status.QUEUED, Status.RUNNING)


class Job(models.Model):
    """A job belongs to an app of the corpus database, so it has ids where it would have foreign keys."""

    uid: "models.CharField[str, str]"  # Each kind declares it, with a prefix of its own.
    organisation_id = models.BigIntegerField(_("organisation"), db_index=True)
    key_id = models.BigIntegerField(_("API key"), null=True)  # None if it was started from the dashboard.
    member_id = models.BigIntegerField(null=True, editable=False)  # Who started it from the dashboard.
    # The job reaches no further, and only a caller who reaches at least as far may see it.
    caller_collections = LimitField(null=True, editable=False)
    created_at = models.DateTimeField(_("created"), default=timezone.now)

    # When a worker should next take it: at once if it is new, or when its holder's lease runs out.
    due_at = models.DateTimeField(null=True, db_index=True)
    holder = models.CharField(max_length=32, blank=True)

    status = models.CharField(_("status"), max_length=10, choices=Status.choices, default=Status.QUEUED)
    stop_reason = models.CharField(_("why it stopped"), max_length=30, blank=True)
    started_at = models.DateTimeField(_("started"), null=True)
    finished_at = models.DateTimeField(_("finished"), null=True, db_index=True)
    spent = models.PositiveBigIntegerField(default=0)  # Thousandths of a credit.

    # Any other reason leaves the job "stopped".
    status_after = {
        "finished": Status.COMPLETED,
        "cancelled": Status.CANCELLED,
        "internal_error": Status.FAILED,
    }

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.uid

    @classmethod
    def visible_to(cls, organisation_id: int, limit: Limit) -> models.QuerySet[Self]:
        """Return the organisation's jobs that a caller with this limit on collections may see and cancel."""
        within_reach = covered_by(limit, "caller_collections")
        return cls._default_manager.filter(within_reach, organisation_id=organisation_id)

    def announce(self) -> None:
        """Tell a worker that the job is due. Call this after the transaction that queued it."""
        job_queued.send_robust(type(self), job_id=self.pk)

    def end(self, reason: str) -> None:
        """Record why the job ended, unless it has ended already."""
        if self.status in UNDER_WAY:
            self.status = self.status_after.get(reason, Status.STOPPED)
            self.stop_reason, self.finished_at = reason, timezone.now()

    def cancel(self) -> None:
        """Allow no further step. The caller must have locked the row."""
        self.end("cancelled")
        if not self.holder:  # Otherwise a worker must still pay for its last step.
            self.due_at = None
        self.save()
