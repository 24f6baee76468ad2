from datetime import timedelta

from django.db.models import Model, QuerySet
from django.utils import timezone

from billing import idempotency
from billing.models import IdempotentCall, RequestLog

LOG_LIFETIME = timedelta(days=30)


def prune() -> None:
    now = timezone.now()
    _delete_in_batches(RequestLog.objects.filter(created_at__lt=now - LOG_LIFETIME))
    _delete_in_batches(IdempotentCall.objects.filter(created_at__lt=now - idempotency.LIFETIME))


def _delete_in_batches(rows: QuerySet[Model]) -> None:
    # The transactions are small, because SQLite's write lock is also the ledger's.
    while batch := list(rows.values_list("pk", flat=True)[:500]):
        rows.filter(pk__in=batch).delete()
