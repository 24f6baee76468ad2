"""Plain SQL, for the few statements that every API call runs.

The ORM spends longer building such a statement than the database spends running it.
Statements must work on both SQLite and PostgreSQL.
"""

from datetime import datetime
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections


def one(statement: str, *values: Any) -> tuple[Any, ...] | None:
    """Runs the statement and returns its first row, if it has any."""
    connection = connections[DEFAULT_DB_ALIAS]
    adapt = connection.ops.adapt_datetimefield_value
    if connection.vendor == "sqlite":
        # Its transactions already hold the one write lock.
        statement = statement.partition(" FOR UPDATE")[0]
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(v) if isinstance(v, datetime) else v for v in values])
        rows = cursor.fetchall() if cursor.description else None
    return rows[0] if rows else None
