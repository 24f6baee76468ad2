"""This module writes rows over the old ones and then deletes what is left of those, so that no document is ever
absent.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from retrieval.index.opensearch.client import WRITE_SECONDS, ClusterRefused, described
from retrieval.index.opensearch.indexes import Alias
from retrieval.index.opensearch.mapping import TURN, source_of
from retrieval.index.opensearch.queries import among
from retrieval.index.rows import DOCUMENT, Fields, Row

_BYTES_A_REQUEST = 4_000_000
_PAUSES = (0, 0.5, 2)
_BULK = "_bulk?require_alias=true&timeout=20s&filter_path=items.*.status,items.*.error"
# With the turn as its version, a request that arrives late cannot undo a later turn's work.
_ACTION = b'{"index":{"_id":"%d-%d","version":%d,"version_type":"external_gte"}}\n%b\n'
_SUPERSEDED = 409


class OpenSearchWriter:
    """`turn` must be greater than that of every earlier writer."""

    def __init__(self, alias: Alias, fields: Fields, turn: int, on_commit: Callable[[], object]) -> None:
        self._alias, self._fields, self._turn, self._on_commit = alias, fields, turn, on_commit
        self._waiting, self._bytes = list[bytes](), 0
        self._removed: dict[str, list[int]] = {}

    def add(self, rows: Iterable[Row]) -> None:
        """All of a document's rows must come in one call."""
        places = Counter[object]()
        for row in rows:
            places[document := row[DOCUMENT]] += 1
            source = source_of(row, self._fields, self._turn)
            self._waiting.append(_ACTION % (document, places[document], self._turn, source))
            self._bytes += len(source)
            if self._bytes > _BYTES_A_REQUEST:
                self._flush()

    def remove(self, field: str, numbers: Sequence[int]) -> None:
        self._removed.setdefault(field, []).extend(numbers)

    def commit(self) -> None:
        self._flush()
        self._refresh()  # Deleting finds only what a search would.
        for field, numbers in self._removed.items():
            older = {"bool": {"filter": [among(field, numbers), {"range": {TURN: {"lt": self._turn}}}]}}
            self._alias.ask("_delete_by_query", {"query": older}, WRITE_SECONDS)
            self._refresh()  # Even if that deleted nothing: an attempt whose reply was lost may have.
        self._removed = {}
        self._on_commit()

    def _refresh(self) -> None:
        self._alias.ask("_refresh", seconds=WRITE_SECONDS)

    def _flush(self) -> None:
        """A bulk request answers 200 however many of its rows failed."""
        for pause in _PAUSES if self._waiting else ():
            time.sleep(pause)
            items = [
                each["index"]
                for each in self._alias.ask(_BULK, b"".join(self._waiting), WRITE_SECONDS)["items"]
            ]
            failed = [
                (row, item)
                for row, item in zip(self._waiting, items, strict=True)
                if "error" in item and item["status"] != _SUPERSEDED
            ]
            self._waiting, self._bytes = [row for row, _item in failed], 0
            if not any(item["status"] == 429 or item["status"] >= 500 for _row, item in failed):
                break
        if self._waiting:
            error = failed[0][1]["error"]
            with self._alias.watching():
                raise ClusterRefused(f"OpenSearch refused a row ({described(error)}).", [error["type"]])
