"""Records are changed in plain SQL, because the ORM would take longer than all the rest of an import."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.db import connections, transaction

from core.batches import in_batches
from core.routing import CORPUS
from papers.records import Collection
from papers.store.bodies import decoded
from papers.store.grouping import Member

MENTIONS = "mentions"  # The queue of works whose authors and source are yet to be derived.

# SQLite keeps each connection's last 128 statements, and one with thousands of values takes a megabyte.
_VALUES_A_QUERY = 250
_MEMBERS = "SELECT id, collection, identity, body, work, ceded FROM papers_storedrecord WHERE {} IN ({{}})"
_HOLDERS = 'SELECT "key", record_id FROM papers_key WHERE "key" IN ({{}}) LIMIT {}'


class Tables:
    @contextmanager
    def locked(self) -> Iterator[None]:
        """One process at a time changes records."""
        with transaction.atomic(using=CORPUS):
            self.numbers(0)
            yield

    def numbers(self, count: int) -> range:
        """Give out numbers that no record or work has ever had."""
        with connections[CORPUS].cursor() as cursor:
            cursor.execute(
                "INSERT INTO papers_numbering (id, last_record) VALUES (1, %s) ON CONFLICT (id) DO UPDATE "
                "SET last_record = papers_numbering.last_record + excluded.last_record RETURNING last_record",
                [count],
            )
            [(last,)] = cursor.fetchall()
        return range(last - count + 1, last + 1)

    def members(self, column: str, values: Sequence[object]) -> Iterator[Member]:
        for number, collection, identity, stored, *place in self.among(_MEMBERS.format(column), values):
            yield Member(number, collection, identity, decoded(stored), bytes(stored), *place)

    def holders(self, keys: Sequence[str], most: int) -> dict[str, list[int]]:
        """Return the records that have each key. Of a key that more than `most` have, only some are read."""
        limit, found = 4 * len(keys) + most, defaultdict(list)
        rows = list(self.among(_HOLDERS.format(limit), keys))
        if len(rows) >= limit and len(keys) > 1:
            middle = len(keys) // 2
            return self.holders(keys[:middle], most) | self.holders(keys[middle:], most)
        for key, number in rows:
            found[key].append(number)
        return found

    def queue(self, changes: Iterable[tuple[str, int]]) -> None:
        self.run("INSERT INTO papers_change (collection, document_id) VALUES (%s, %s)", changes)

    def changed(self, works: Iterable[tuple[str, int]]) -> None:
        """Queue each for its collection's index, and a paper for its authors and source too."""
        works = sorted(works)
        self.queue(
            [*works, *((MENTIONS, work) for collection, work in works if collection == Collection.PAPERS)]
        )

    def among(self, statement: str, values: Sequence[Any]) -> Iterator[tuple[Any, ...]]:
        """Run a query whose `{}` stands for the values."""
        for some in in_batches(values, _VALUES_A_QUERY):
            with connections[CORPUS].cursor() as cursor:
                cursor.execute(statement.format(", ".join(["%s"] * len(some))), some)
                yield from cursor.fetchall()

    def run(self, statement: str, rows: Iterable[tuple[Any, ...]]) -> None:
        if values := list(rows):
            with connections[CORPUS].cursor() as cursor:
                cursor.executemany(statement, values)
