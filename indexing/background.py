"""The worker indexes on threads of its own, so that indexing and jobs never wait for each other."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from django.db import connections

from indexing.backlog import clear_backlogs, shelves_with_backlog
from indexing.changes import take_turn
from indexing.embedding import Turn, vector_turn
from indexing.shelf import Shelf
from inference import neural
from retrieval.index.failures import IndexUnavailable

logger = logging.getLogger(__name__)

S = TypeVar("S", bound=Shelf)

_IDLE_SECONDS = 1
_SECONDS_IN_AN_OUTAGE = 3
_SECONDS_AFTER_FAILURE = 30


def start_indexing(kinds: Sequence[type[Shelf]]) -> None:
    vectors = _VectorTurns(kinds)
    start_rounds(lambda: [shelf for kind in kinds for shelf in kind.behind()], take_turn)
    start_rounds(vectors.due, vectors.take)


def start_rounds(due: Callable[[], Iterable[S]], turn: Callable[[S], bool]) -> None:
    threading.Thread(target=_Rounds(due, turn).run, daemon=True).start()


class _Rounds(Generic[S]):
    """Each shelf that is due gets a turn, over and over. A shelf whose turn fails sits out for a while."""

    def __init__(self, due: Callable[[], Iterable[S]], turn: Callable[[S], bool]) -> None:
        self._due, self._turn = due, turn
        self._resting_until: dict[Shelf, float] = {}

    def run(self) -> None:
        while True:
            try:
                worked = sum(map(self._attempt, self._due()))
            except Exception:
                worked = _report_failure()
            if not worked:
                time.sleep(_IDLE_SECONDS)

    def _attempt(self, shelf: S) -> bool:
        try:
            return time.monotonic() > self._resting_until.get(shelf, 0) and self._turn(shelf)
        except IndexUnavailable:  # It has been logged.
            self._resting_until[shelf] = time.monotonic() + _SECONDS_IN_AN_OUTAGE
            return False
        except Exception:
            self._resting_until[shelf] = time.monotonic() + _SECONDS_AFTER_FAILURE
            return _report_failure()


def _report_failure() -> bool:
    logger.exception("Indexing failed, and will be tried again.")
    connections.close_all()
    return False


class _VectorTurns:
    """This remembers each index's state when its vectors were complete, and leaves it alone until that changes."""

    def __init__(self, kinds: Sequence[type[Shelf]]) -> None:
        self._kinds = kinds
        self._states: dict[Shelf, object] = {}
        self._complete: dict[Shelf, object] = {}

    def due(self) -> list[Shelf]:
        if not (embedder := neural.embedder_name()):
            if shelves_with_backlog():  # An embedder that comes later begins by listing each shelf.
                clear_backlogs()
            return []
        self._states = {
            shelf: (stamps.get(str(shelf.key)), shelf.vectors(embedder).stamp())
            for kind in self._kinds
            for stamps in [kind.stamps()]
            for shelf in kind.to_embed()
        }
        # A rebuilt index appears before its backlog does, so it may have been taken for complete too soon.
        waiting = shelves_with_backlog()
        return [
            shelf
            for shelf, state in self._states.items()
            if self._complete.get(shelf) != state or shelf.backlog().shelf in waiting
        ]

    def take(self, shelf: Shelf) -> bool:
        if (turn := vector_turn(shelf)) is Turn.COMPLETE:
            self._complete[shelf] = self._states[shelf]
        return turn is Turn.WORKED
