import secrets
from typing import Any

from django.db import models

from core.jobs.models import Job, Status


def new_job_uid() -> str:
    return f"ocr_{secrets.token_hex(10)}"


class OcrJob(Job):
    """The job reads a file's scanned pages, and then adds the file to knowledge."""

    uid = models.CharField(max_length=26, unique=True, default=new_job_uid)
    name = models.TextField()  # The file's name, or its URL.
    size = models.PositiveBigIntegerField()  # Bytes of the file.
    digest = models.CharField(max_length=64)
    # The identity or the name key of the document that it will replace, if it may replace one.
    target = models.CharField(max_length=64, blank=True)
    numbers: "models.JSONField[Any, Any]" = models.JSONField()  # Of the pages that need OCR.
    pages_done = models.PositiveIntegerField(default=0)
    # What adding the file came to.
    result: "models.JSONField[Any, Any]" = models.JSONField(default=dict)

    status_after = Job.status_after | {"not_added": Status.FAILED}

    def end(self, reason: str) -> None:
        super().end(reason)
        OcrFile.objects.filter(job=self).delete()


class OcrFile(models.Model):
    """The file has a row of its own, because the job's is rewritten every few seconds."""

    job = models.OneToOneField(OcrJob, models.CASCADE, primary_key=True, related_name="file")
    # The fields of its `Draft`, but for the document.
    draft: "models.JSONField[Any, Any]" = models.JSONField()
    options: "models.JSONField[Any, Any]" = models.JSONField()  # The flags of its `Policy` and its `Item`.
    body = models.BinaryField()

    def __str__(self) -> str:
        return str(self.pk)


class OcrPage(models.Model):
    job = models.ForeignKey(OcrJob, models.CASCADE, related_name="pages", db_index=False)
    number = models.PositiveIntegerField()  # In the file, from 1.
    failure = models.CharField(max_length=30, blank=True)  # A code, if it could not be read.
    markdown = models.TextField(blank=True)
    text = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["job", "number"], name="one_ocr_page_a_number")]

    def __str__(self) -> str:
        return str(self.number)
