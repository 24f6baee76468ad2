"""The backlog holds the keys of the passages that were lately indexed, so that the embedder need not look for them."""

from collections.abc import Iterable, Iterator

import numpy as np
from django.db.models import QuerySet

from indexing.models import PassageBatch
from retrieval.index.rows import PASSAGES, Row
from retrieval.index.vectors import Keys

_KEYS_A_BATCH = 1024
_KEY = np.dtype("<i8")


def shelves_with_backlog() -> set[str]:
    return set(PassageBatch.objects.values_list("shelf", flat=True).distinct())


def clear_backlogs() -> None:
    PassageBatch.objects.all().delete()


class Backlog:
    def __init__(self, shelf: str) -> None:
        self.shelf, self._noted = shelf, bytearray()

    def noting(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Pass the rows on, and remember their passages until `save`."""
        for row in rows:
            for key in str(row.get(PASSAGES, "")).split():
                self._noted += int(key).to_bytes(_KEY.itemsize, "little")
            yield row

    def save(self) -> None:
        """Call it only once the index has committed the rows."""
        size = _KEYS_A_BATCH * _KEY.itemsize
        parts = (bytes(self._noted[start : start + size]) for start in range(0, len(self._noted), size))
        PassageBatch.objects.bulk_create(PassageBatch(shelf=self.shelf, keys=part) for part in parts)

    def newest(self) -> tuple[int, Keys] | None:
        """Return the latest batch's number and its keys, latest first."""
        batch = self._batches().order_by("pk").last()
        return (batch.pk, np.frombuffer(batch.keys, _KEY)[::-1]) if batch else None

    def remove(self, number: int) -> None:
        self._batches().filter(pk=number).delete()

    def clear(self) -> None:
        self._batches().delete()

    def _batches(self) -> QuerySet[PassageBatch]:
        return PassageBatch.objects.filter(shelf=self.shelf)
