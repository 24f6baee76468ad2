"""This module fills in vectors. What is left to do is whatever the text index has and the vectors lack."""

import asyncio
import os
import time
from concurrent.futures import ThreadPoolExecutor
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from core.leases import Leaseholder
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
_WORK_FOR_LISTING = 10  # A turn lasts at least this many times as long as listing the index took.

# Only the model runs at the lowest priority. Its caller may hold a lock, and so must not be kept waiting.
_idle_time = ThreadPoolExecutor(1, thread_name_prefix="vectors", initializer=os.nice, initargs=(19,))


class Turn(Enum):
    COMPLETE = auto()
    WORKED = auto()
    BUSY = auto()  # Another process holds the lease.


def vector_progress(shelf: Shelf) -> tuple[int, int]:
    """Return how many of the indexed passages have a vector, and how many passages there are."""
    index, embedder = shelf.text_index(), neural.embedder_name()
    if not index:
        return 0, 0
    embedded = shelf.vectors(embedder or "").open().keys
    return int(are_among(index.passage_keys, embedded).sum()), len(index.passage_keys)


def vector_turn(shelf: Shelf) -> Turn:
    """Embed passages for a few seconds. Raises `ModelUnavailable`."""
    index, embedder = shelf.text_index(), neural.embedder_name()
    if not (index and embedder):
        return Turn.COMPLETE
    lease = Leaseholder(f"{shelf.kind}-vectors-{shelf.key}", _LEASE_SECONDS)
    try:
        return _fill(shelf.tenant, index, shelf.vectors(embedder), lease) if lease.take() else Turn.BUSY
    finally:
        lease.release()


def _fill(organisation_id: int, index: TextIndex, store: VectorStore, lease: Leaseholder) -> Turn:
    started, missing = time.monotonic(), _tidied(index, store)
    deadline = time.monotonic() + max(_TURN_SECONDS, _WORK_FOR_LISTING * (time.monotonic() - started))
    if not len(missing):
        store.mark_complete_for(str(index.version))
        return Turn.COMPLETE
    outcome = Turn.BUSY
    for start in range(0, len(missing), _PASSAGES_A_CALL):
        if texts := index.texts_for_embedder(missing[start : start + _PASSAGES_A_CALL].tolist()):
            vectors = _embed(organisation_id, list(texts.values()))
            if not lease.take():
                return Turn.BUSY
            store.open().append(list(texts), vectors)
            outcome = Turn.WORKED
        if time.monotonic() > deadline:
            break
    return outcome


def _tidied(index: TextIndex, store: VectorStore) -> Keys:
    """Drop the vectors that are of no use, and return the keys of the passages that lack one."""
    store.discard(only_others=True)
    vectors, wanted = store.open(), index.passage_keys
    missing = wanted[~are_among(wanted, vectors.keys)]
    if (~are_among(vectors.keys, wanted)).sum() > _MOST_UNUSED * len(vectors.keys):
        vectors.keep_only(wanted)
    return missing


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
