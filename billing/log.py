"""These queries read an organisation's request log, newest first, as quickly at a million rows as at ten."""

from collections.abc import Iterable, Iterator

from django.db import connection
from django.db.models import QuerySet

from billing.models import RequestLog

NO_KEY = 0  # This stands for the calls made without a key.

# This hops from one status to the next along the index, where DISTINCT would read every row.
_STATUSES = """
    WITH RECURSIVE seen (status) AS (
        SELECT MIN(status) FROM billing_requestlog WHERE organisation_id = %s
        UNION ALL
        SELECT (SELECT MIN(status) FROM billing_requestlog WHERE organisation_id = %s AND status > seen.status)
        FROM seen WHERE status IS NOT NULL)
    SELECT status FROM seen WHERE status IS NOT NULL"""


def statuses_of(organisation_id: int) -> list[int]:
    """Return the HTTP statuses that occur in the organisation's log."""
    return _column(_STATUSES, [organisation_id, organisation_id])


def requests_of(organisation_id: int, key_id: int | None = None) -> QuerySet[RequestLog]:
    rows = RequestLog.objects.filter(organisation=organisation_id)
    return rows if key_id is None else rows.filter(key=None if key_id == NO_KEY else key_id)


def newest(
    rows: QuerySet[RequestLog], statuses: Iterable[int], before: int | None, count: int
) -> QuerySet[RequestLog]:
    """Return the newest rows. The indexes are ordered within a status, so this merges the newest of each."""
    rows = rows if before is None else rows.filter(pk__lt=before)
    parts = [
        rows.filter(status=status).order_by("-pk").values("id")[:count].query.sql_with_params()
        for status in statuses
    ]
    union = " UNION ALL ".join(f"SELECT id FROM ({sql}) AS part" for sql, _values in parts)
    values = [value for _sql, its_values in parts for value in its_values]
    ids = _column(f"{union} ORDER BY id DESC LIMIT %s", [*values, count]) if parts else []
    return RequestLog.objects.filter(pk__in=ids).order_by("-pk")


def in_batches(organisation_id: int, size: int) -> Iterator[list[int]]:
    """Yield the ids of all the organisation's rows, newest first."""
    rows, statuses, before = requests_of(organisation_id), statuses_of(organisation_id), None
    while ids := list(newest(rows, statuses, before, size).values_list("pk", flat=True)):
        yield ids
        before = ids[-1]


def _column(statement: str, values: list[object]) -> list[int]:
    with connection.cursor() as cursor:
        cursor.execute(statement, values)  # type: ignore[arg-type]
        return [row[0] for row in cursor.fetchall()]
