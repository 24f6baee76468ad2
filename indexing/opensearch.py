"""This module keeps text indexes in the OpenSearch at `KAIWU_OPENSEARCH_URL`.

The database names the one index that has followed each shelf's queue, so a stale one is never taken for it.
"""

import secrets
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from hashlib import sha256
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import F, QuerySet

from core import sql
from core.http import tls_context
from indexing.models import RemoteIndex
from retrieval.index.opensearch.client import Client
from retrieval.index.opensearch.indexes import Alias
from retrieval.index.opensearch.reading import OpenSearchIndex
from retrieval.index.opensearch.writing import OpenSearchWriter
from retrieval.index.rows import Fields
from retrieval.index.text import TextIndex, TextWriter, WriterBusy

_MOST_OPEN = 256

Stamp = tuple[str, int]


def client() -> Client:
    return _client(tuple(settings.KAIWU_OPENSEARCH_URL))


@cache
def _client(urls: tuple[str, ...]) -> Client:
    return Client(urls, tls_context() if any(url.startswith("https") for url in urls) else None)


@cache
def prefix() -> str:
    """A copy of the database gets another prefix, so that a trial installation cannot write to the real indexes."""
    if connection.vendor == "sqlite":
        identity: object = Path(connection.settings_dict["NAME"]).stat().st_ino
    else:
        # New servers number their databases and tables alike, so the server's own number is part of it.
        identity = sql.one(
            "SELECT system_identifier, oid, to_regclass(%s)::oid FROM pg_control_system(), pg_database "
            "WHERE datname = current_database()",
            RemoteIndex._meta.db_table,
        )
    return f"kaiwu-{sha256(str(identity).encode()).hexdigest()[:8]}-"


def stamps(kind: str, format: int) -> dict[str, Stamp | None]:
    """Return the stamp of each shelf of this kind, by its key."""
    rows = RemoteIndex.objects.filter(shelf__startswith=f"{kind}-").values_list("shelf", "alias", "committed")
    return {shelf.removeprefix(f"{kind}-"): _stamp(shelf, format, alias, turn) for shelf, alias, turn in rows}


def _stamp(shelf: str, format: int, alias: str, committed: int | None) -> Stamp | None:
    is_current = committed is not None and alias.startswith(f"{prefix()}{shelf}-v{format}-")
    return (alias, committed or 0) if is_current else None


@dataclass(frozen=True)
class TextInOpenSearch:
    shelf: str
    format: int
    fields: Fields

    def stamp(self) -> Stamp | None:
        row = sql.one("SELECT alias, committed FROM core_remoteindex WHERE shelf = %s", self.shelf)
        return _stamp(self.shelf, self.format, *row) if row else None

    def open(self) -> TextIndex | None:
        if not (stamp := self.stamp()):
            return None
        latest = _latest(client(), self.shelf)
        if not (index := latest.get(stamp)):
            latest.clear()
            latest[stamp] = index = OpenSearchIndex(self._alias(stamp[0]), self.fields, stamp)
        return index

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """Whatever can fail comes before the block, or each attempt would queue every document again."""
        alias = self._new_alias()
        with client().reporting():
            alias.create(self.fields)
        yield
        self._row(alias).update(committed=0)

    @contextmanager
    def writing(self) -> Iterator[TextWriter]:
        if not (stamp := self.stamp()):
            raise WriterBusy
        turn = self._next_turn(alias := self._alias(stamp[0]))
        yield OpenSearchWriter(alias, self.fields, turn, partial(self._note, alias, turn, committed=turn))

    @contextmanager
    def rebuilding(self) -> Iterator[TextWriter]:
        alias = self._alias(stamp[0]) if (stamp := self.stamp()) else self._new_alias()
        turn = self._next_turn(alias)
        yield OpenSearchWriter(
            alias.successor(self.fields), self.fields, turn, partial(self._note, alias, turn)
        )
        alias.switch()
        self._row(alias).update(committed=turn)

    def discard(self) -> None:
        mine = RemoteIndex.objects.filter(shelf=self.shelf)
        mine.update(committed=None)
        for name in mine.filter(alias__startswith=prefix()).values_list("alias", flat=True):
            with client().reporting():
                self._alias(name).delete()
        mine.delete()

    def _alias(self, name: str) -> Alias:
        return Alias(client(), name, lambda: RemoteIndex.objects.filter(alias=name).update(committed=None))

    def _new_alias(self) -> Alias:
        self.discard()
        name = f"{prefix()}{self.shelf}-v{self.format}-{secrets.token_hex(6)}"
        RemoteIndex.objects.update_or_create(shelf=self.shelf, defaults={"alias": name})
        return self._alias(name)

    def _row(self, alias: Alias) -> QuerySet[RemoteIndex]:
        return RemoteIndex.objects.filter(shelf=self.shelf, alias=alias.name)

    def _next_turn(self, alias: Alias) -> int:
        # Turns go up by two, because deleting a row raises its version by one.
        statement = (
            "UPDATE core_remoteindex SET turn = turn + 2 WHERE shelf = %s AND alias = %s RETURNING turn"
        )
        if not (row := sql.one(statement, self.shelf, alias.name)):
            raise WriterBusy
        return int(row[0])

    def _note(self, alias: Alias, turn: int, **values: int) -> None:
        """Update the index's row. Raises `WriterBusy` if the turn outlasted its lease and another writer began."""
        if not self._row(alias).filter(turn=turn).update(turn=F("turn"), **values):
            raise WriterBusy


@lru_cache(_MOST_OPEN)
def _latest(_client: Client, _shelf: str) -> dict[Hashable, TextIndex]:
    return {}
