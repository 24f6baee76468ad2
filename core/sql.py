"""Every API call runs a few statements as plain SQL, for both databases, since the ORM is slower than they are."""

from datetime import datetime
from functools import cache, lru_cache
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


def one(statement: str, *values: Any) -> tuple[Any, ...] | None:
    """Run the statement and return its first row, if it has any."""
    connection = connections[DEFAULT_DB_ALIAS]
    if connection.connection is None:
        connection.ensure_connection()
    if connection.vendor == "sqlite":
        statement = _for_sqlite(statement)
        values = tuple([_as_text(value) if isinstance(value, datetime) else value for value in values])
    # This uses the driver's own connection, because Django's cursor costs as much as the statement.
    with connection.wrap_database_errors:
        cursor = connection.connection.execute(statement, values)
        rows = cursor.fetchall() if cursor.description else None
    return rows[0] if rows else None


@lru_cache(16)  # A transaction writes one moment several times.
def _as_text(moment: datetime) -> object:
    return connections[DEFAULT_DB_ALIAS].ops.adapt_datetimefield_value(moment)


@cache
def _for_sqlite(statement: str) -> str:
    # Its transactions already hold the one write lock.
    return statement.partition(" FOR UPDATE")[0].replace("%s", "?")
