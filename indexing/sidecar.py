"""This module indexes in a second process while an import is still reading, since each fills a core."""

import gc
import multiprocessing
import pickle
import signal
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING

import django

from core.memory import return_freed_memory

if TYPE_CHECKING:
    from indexing.shelf import Shelf

_PAUSE = 0.05  # Seconds.


@contextmanager
def indexing_meanwhile(shelves: Sequence["Shelf"], *, turn_seconds: float = 2) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    # Pickled apart, because their classes can be imported only once Django is set up.
    process = context.Process(target=_index, args=(pickle.dumps(shelves), turn_seconds, theirs))
    process.start()
    try:
        yield
    finally:
        ours.close()
        process.join()


def _index(pickled: bytes, turn_seconds: float, parent: Connection) -> None:
    """Index until the pipe closes, as it does however the parent ends. Being killed would leave the lease held."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    return_freed_memory()
    django.setup()
    from indexing.changes import WriterTurns, catch_up

    gc.set_threshold(100_000)  # Rows hold no cycles, so the collector would only walk them in vain.
    shelves, turns = pickle.loads(pickled), WriterTurns(turn_seconds, lambda _count: not parent.poll())
    while not parent.poll(_PAUSE):
        catch_up(shelves, 1, turns)
