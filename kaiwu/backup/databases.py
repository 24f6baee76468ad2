from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any

from django.db import connections, transaction

from kaiwu.backup.schema import DatabaseTable, quoted

Rows = Iterable[Sequence[Any]]


class Database(ABC):
    def __init__(self, alias: str) -> None:
        self.alias, self.connection = alias, connections[alias]

    @abstractmethod
    def snapshot(self) -> AbstractContextManager[None]:
        """Reads in the block see one moment, and hold up no writer."""

    @abstractmethod
    def emptied(self, tables: list[DatabaseTable]) -> AbstractContextManager[None]:
        """Empty the tables in one transaction, with triggers off, since what they would add is in the backup."""

    @abstractmethod
    def read(self, table: DatabaseTable) -> Rows: ...

    @abstractmethod
    def fill(self, table: DatabaseTable, columns: list[str], rows: Rows) -> int: ...

    @abstractmethod
    def last_id(self, table: DatabaseTable) -> int: ...

    @abstractmethod
    def skip_ids(self, table: DatabaseTable, last_id: int) -> None:
        """Make the next row's id higher than `last_id`, and than any id that this database has given out."""

    def run(self, statement: str, *values: Any) -> list[tuple[Any, ...]]:
        with self.connection.cursor() as cursor:
            cursor.execute(statement, values or None)
            return list(cursor.fetchall()) if cursor.description else []


class _Sqlite(Database):
    @contextmanager
    def snapshot(self) -> Iterator[None]:
        self.run("BEGIN DEFERRED")
        try:
            self.run("SELECT COUNT(*) FROM sqlite_master")  # The first read fixes the moment.
            yield
        finally:
            self.run("ROLLBACK")

    @contextmanager
    def emptied(self, tables: list[DatabaseTable]) -> Iterator[None]:
        self.run("PRAGMA cache_size = -65536")
        with self.connection.constraint_checks_disabled(), transaction.atomic(self.alias):
            triggers = self.run("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'")
            for name, _definition in triggers:
                self.run(f"DROP TRIGGER {quoted([name])}")
            for table in tables:
                self.run(f"DELETE FROM {table.quoted}")
            yield
            for _name, definition in triggers:
                self.run(definition)
        self.run("PRAGMA wal_checkpoint(TRUNCATE)")

    def read(self, table: DatabaseTable) -> Rows:
        rows: Rows = self.connection.connection.execute(f"SELECT {quoted(table.fields)} FROM {table.quoted}")
        return rows

    def fill(self, table: DatabaseTable, columns: list[str], rows: Rows) -> int:
        insert = f"INSERT INTO {table.quoted} ({quoted(columns)}) VALUES ({', '.join('?' * len(columns))})"
        return max(int(self.connection.connection.executemany(insert, rows).rowcount), 0)

    def last_id(self, table: DatabaseTable) -> int:
        return int(self.run("SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s", table.name)[0][0] or 0)

    def skip_ids(self, table: DatabaseTable, last_id: int) -> None:
        last_id = max(last_id, self.last_id(table))
        self.run("DELETE FROM sqlite_sequence WHERE name = %s", table.name)
        self.run("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table.name, last_id)


class _Postgresql(Database):
    @contextmanager
    def snapshot(self) -> Iterator[None]:
        with transaction.atomic(self.alias):
            self.run("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield

    @contextmanager
    def emptied(self, tables: list[DatabaseTable]) -> Iterator[None]:
        names = quoted(table.name for table in tables)
        with transaction.atomic(self.alias):
            self.run(f"TRUNCATE {names} CASCADE")
            for table in tables:
                self.run(f"ALTER TABLE {table.quoted} DISABLE TRIGGER USER")
            yield
            for table in tables:
                self.run(f"ALTER TABLE {table.quoted} ENABLE TRIGGER USER")
        self.run(f"ANALYZE {names}")

    def read(self, table: DatabaseTable) -> Rows:
        with self.connection.connection.cursor() as cursor:
            yield from cursor.stream(f"SELECT {quoted(table.fields)} FROM {table.quoted}", size=25)

    def fill(self, table: DatabaseTable, columns: list[str], rows: Rows) -> int:
        with self.connection.connection.cursor() as cursor:
            with cursor.copy(f"COPY {table.quoted} ({quoted(columns)}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
            return int(cursor.rowcount)

    def last_id(self, table: DatabaseTable) -> int:
        asked = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))"
        return int(self.run(asked, table.quoted, table.counter)[0][0] or 0)

    def skip_ids(self, table: DatabaseTable, last_id: int) -> None:
        highest = self.run(f"SELECT MAX({quoted([str(table.counter)])}) FROM {table.quoted}")[0][0] or 0
        if last_id := max(last_id, highest, self.last_id(table)):
            self.run(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s)", table.quoted, table.counter, last_id
            )


def databases_of(tables: list[DatabaseTable]) -> dict[Database, list[DatabaseTable]]:
    """The corpus comes first, so that its earlier snapshot names no organisation that the other lacks."""
    kinds = {"sqlite": _Sqlite, "postgresql": _Postgresql}
    return {
        kinds[connections[alias].vendor](alias): [table for table in tables if table.alias == alias]
        for alias in sorted({table.alias for table in tables})
    }
