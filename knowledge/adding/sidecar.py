"""Indexes in a second process while an import is still reading, since each fills a core."""

import multiprocessing
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.connection import Connection

import django

_PAUSE = 0.05


@contextmanager
def indexing_meanwhile(organisation_id: int) -> Iterator[None]:
    context = multiprocessing.get_context("spawn")
    theirs, ours = context.Pipe(duplex=False)
    process = context.Process(target=_index, args=(organisation_id, theirs))
    process.start()
    try:
        yield
    finally:
        ours.close()
        process.join()


def _index(organisation_id: int, parent: Connection) -> None:
    """Until the pipe closes, as it does however the parent ends. Ending in mid-turn would leave the lease held."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    django.setup()
    from knowledge.indexing import make_searchable

    while not parent.poll(_PAUSE):
        make_searchable(timeout=1, organisation_id=organisation_id)
