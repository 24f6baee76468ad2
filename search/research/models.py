import secrets
from typing import Any

from django.db import models

from core.jobs.models import Job, Status

UID_PREFIX = "research_"


def new_research_uid() -> str:
    return UID_PREFIX + secrets.token_hex(10)


class Research(Job):
    uid = models.CharField(max_length=29, unique=True, default=new_research_uid)
    # The request's body, with the native API's names. The worker parses it as the door did.
    asked: "models.JSONField[Any, Any]" = models.JSONField()
    is_literal = models.BooleanField(default=False)  # It came through a format that infers nothing.
    language = models.CharField(max_length=35)  # Of its notices: the one that the caller's request accepted.
    is_erased = models.BooleanField(default=False)  # It is hidden, and goes once its last step is paid for.

    status_after = Job.status_after | {"no_search_worked": Status.FAILED}


class StepKind(models.TextChoices):
    PLAN = "plan"
    SEARCH = "search"
    REVIEW = "review"
    WRITE = "write"


class ResearchStep(models.Model):
    research = models.ForeignKey(Research, models.CASCADE, related_name="steps", db_index=False)
    number = models.PositiveIntegerField()  # From 1.
    kind = models.CharField(max_length=10, choices=StepKind.choices)
    # The `Inquiry` objects that a plan or a review sets, or the one that a search carried out.
    inquiries: "models.JSONField[Any, Any]" = models.JSONField(default=list)
    # A `Section`. It is empty if the step failed, or read a document that has since been deleted.
    section: "models.JSONField[Any, Any]" = models.JSONField(default=dict)
    # The ids of the knowledge documents that it read, between spaces.
    documents = models.TextField(blank=True)
    notices: "models.JSONField[Any, Any]" = models.JSONField(default=list)
    error_code = models.CharField(max_length=30, blank=True)
    work: "models.JSONField[Any, Any]" = models.JSONField(default=dict)  # A count for each `Billable`.
    price = models.PositiveBigIntegerField(default=0)  # Thousandths of a credit.

    class Meta:
        ordering = ["number"]
        constraints = [
            models.UniqueConstraint(fields=["research", "number"], name="one_research_step_a_number")
        ]

    def __str__(self) -> str:
        return str(self.number)
