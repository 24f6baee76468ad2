from django.db import models

from accounts.models import Organisation


class IdempotentCall(models.Model):
    """This row has the latest attempt under one `Idempotency-Key`, and its reply if that is still kept."""

    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    fingerprint = models.CharField(max_length=64)
    hold_id = models.BigIntegerField()
    request_id = models.CharField(max_length=40)
    paid = models.BooleanField(default=False)
    done_before = models.PositiveIntegerField(default=0)  # This counts settled attempts before the latest.
    reply = models.BinaryField(null=True)
    # With this running total of the organisation's reply bytes, one index look-up finds the replies to drop.
    bytes_so_far = models.BigIntegerField(null=True)
    created_at = models.DateTimeField(db_index=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["organisation", "key"], name="one_call_a_key")]
        indexes = [models.Index(fields=["organisation", "bytes_so_far"], name="replies_by_age")]

    def __str__(self) -> str:
        return self.request_id
