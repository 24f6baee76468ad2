"""This module fills in vectors. It takes the backlog, newest first, and only now and then lists the whole shelf."""

import asyncio
import os
import time
from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from core.batches import in_batches
from core.leases import Leaseholder
from core.machine import CORES
from core.resources import close_resources
from indexing.keys import are_among
from indexing.shelf import Shelf
from indexing.stores import VectorStore
from inference import neural
from retrieval.index.text import TextIndex
from retrieval.index.vectors import Keys
from retrieval.models.catalog import EMBEDDER

if TYPE_CHECKING:
    from retrieval.models.local import Encoder

_LEASE_SECONDS = 30
_TURN_SECONDS = 5
_PASSAGES_A_CALL = 16
_MOST_UNUSED = 0.2  # Past this share of unused vectors, they are deleted.
_MOST_A_TURN = 2048  # Passages that a listing found.
_MOST_THREADS = 4  # Each takes a core that has nothing else to do.

# Only the model runs at the lowest priority. Its caller may hold a lock, and so must not be kept waiting.
_idle_time = ThreadPoolExecutor(
    min(CORES, _MOST_THREADS), thread_name_prefix="vectors", initializer=os.nice, initargs=(19,)
)


class Turn(Enum):
    COMPLETE = auto()
    WORKED = auto()
    BUSY = auto()  # Another process holds the lease, or the text index is behind.


def vector_progress(shelf: Shelf) -> tuple[int, int]:
    """Return how many of the indexed passages have a vector, and how many passages there are."""
    index, embedder = shelf.text_index(), neural.embedder_name()
    if not index:
        return 0, 0
    embedded = shelf.vectors(embedder or "").open().keys
    return int(are_among(index.passage_keys, embedded).sum()), len(index.passage_keys)


def vector_turn(shelf: Shelf) -> Turn:
    """Embed passages for a few seconds. Raises `ModelUnavailable`."""
    if not (embedder := neural.embedder_name()) or not shelf.text_index():
        return Turn.COMPLETE
    lease = Leaseholder(f"{shelf.kind}-vectors-{shelf.key}", _LEASE_SECONDS)
    try:
        return _Filler(shelf, shelf.vectors(embedder), lease).take_turn() if lease.take() else Turn.BUSY
    finally:
        lease.release()


@dataclass
class _Survey:
    """This is what a listing of the whole shelf found, and what has happened since."""

    missing: Keys  # The passages that had no vector, less those that have been embedded since.
    sections: int
    passages: int
    stamp: Hashable  # The vectors' stamp after this process last wrote to them.
    added: int = 0

    def is_stale(self, index: TextIndex, store: VectorStore) -> bool:
        """A survey is stale once vectors are lost or a share of the shelf has changed, so listing stays rare."""
        were_lost = store.stamp() != self.stamp or (self.passages and not store.open().dimensions)
        has_shrunk = index.size < (1 - _MOST_UNUSED) * self.sections
        return bool(were_lost or has_shrunk or self.added > _MOST_UNUSED * self.passages)


_surveys: dict[VectorStore, _Survey] = {}


class _Filler:
    def __init__(self, shelf: Shelf, store: VectorStore, lease: Leaseholder) -> None:
        self._shelf, self._store, self._lease, self._backlog = shelf, store, lease, shelf.backlog()
        self._deadline = time.monotonic() + _TURN_SECONDS

    def take_turn(self) -> Turn:
        # In this order, an empty queue and backlog show that this index has no passage that was not offered.
        index, is_changing = self._shelf.text_index(), self._shelf.changes().exists()
        if batch := self._backlog.newest():
            number, keys = batch
            if self._fill(keys) == len(keys):
                self._backlog.remove(number)
            return Turn.WORKED
        if is_changing or not index:  # A half-built index would make the other vectors look unused.
            return Turn.BUSY
        survey = _surveys.get(self._store)
        if not survey or (not len(survey.missing) and survey.is_stale(index, self._store)):
            survey = _surveys[self._store] = self._surveyed(index)
        if len(survey.missing):
            survey.missing = survey.missing[self._fill(survey.missing[:_MOST_A_TURN]) :]
            return Turn.WORKED
        self._store.mark_complete_for(str(index.version))
        return Turn.COMPLETE

    def _surveyed(self, index: TextIndex) -> _Survey:
        """List every passage to find those that the backlog missed, and drop the vectors that are of no use."""
        self._store.discard(only_others=True)
        vectors, wanted = self._store.open(), index.passage_keys
        missing = wanted[~are_among(wanted, vectors.keys)]
        if (~are_among(vectors.keys, wanted)).sum() > _MOST_UNUSED * len(vectors.keys):
            vectors.keep_only(wanted)
        return _Survey(missing, index.size, len(wanted), self._store.stamp())

    def _fill(self, keys: Keys) -> int:
        """Embed those that have no vector until time is up, and return how many of the keys were dealt with."""
        if not (index := self._shelf.text_index()):
            return len(keys)
        lacking = list(dict.fromkeys(self._store.open().lacking(keys).tolist()))
        for number, some in enumerate(in_batches(lacking, _PASSAGES_A_CALL)):
            is_late = number and time.monotonic() > self._deadline
            texts = (
                {} if is_late else index.texts_for_embedder(some)
            )  # OpenSearch gives them in its own order.
            if is_late or not self._add({key: texts[key] for key in some if key in texts}):
                return int(np.argmax(keys == some[0]))
        return len(keys)

    def _add(self, texts: dict[int, str]) -> bool:
        """Return False if the lease was lost, and so nothing was stored."""
        if not texts:
            return True
        vectors = _embed(self._shelf.tenant, list(texts.values()))
        if not self._lease.take():
            return False
        survey, stamp = _surveys.get(self._store), self._store.stamp()
        stored = self._store.open()
        stored.append(list(texts), vectors)
        if survey and survey.stamp == stamp and stored.dimensions == vectors.shape[1]:
            survey.stamp, survey.added = self._store.stamp(), survey.added + len(texts)
        else:  # The earlier vectors may be gone.
            _surveys.pop(self._store, None)
        return True


def _embed(organisation_id: int, texts: list[str]) -> NDArray[np.float32]:
    if settings.KAIWU_EMBEDDING:
        return asyncio.run(_embed_remotely(organisation_id, texts))
    return np.array(
        list(_idle_time.map(_encoder(EMBEDDER.folder_in(settings.KAIWU_MODELS_DIR)).embedding, texts))
    )


async def _embed_remotely(organisation_id: int, texts: list[str]) -> NDArray[np.float32]:
    try:
        return await neural.embed(organisation_id, texts)
    finally:
        await close_resources()


@cache
def _encoder(folder: Path) -> "Encoder":
    from retrieval.models.local import Encoder  # A worker with nothing to embed does not pay for the import.

    return Encoder(folder)
