"""The worker's share of indexing. It has threads of its own, so that no job waits for it, nor it for a job."""

import logging
import threading
import time
from collections.abc import Callable, Iterable

from django.db import connections

from core import neural
from knowledge.indexing.changes import take_turn
from knowledge.indexing.embedding import fill_vectors
from knowledge.indexing.files import indexed_organisations, text_folder, vectors_path
from knowledge.models import Change, Storage
from retrieval.index.text import stamp_of

logger = logging.getLogger(__name__)

_IDLE_SECONDS, _SECONDS_AFTER_FAILURE = 1, 30


def start_indexing() -> None:
    vectors = _VectorTurns()
    for rounds in (_Rounds(_behind_in_text, take_turn), _Rounds(vectors.due, vectors.take)):
        threading.Thread(target=rounds.run, daemon=True).start()


class _Rounds:
    """Gives each organisation that is due a turn, over and over. One whose turn fails sits out for a while."""

    def __init__(self, due: Callable[[], Iterable[int]], turn: Callable[[int], bool]) -> None:
        self._due, self._turn = due, turn
        self._resting_until: dict[int, float] = {}

    def run(self) -> None:
        while True:
            try:
                worked = sum(map(self._attempt, self._due()))
            except Exception:
                worked = _report_failure()
            if not worked:
                time.sleep(_IDLE_SECONDS)

    def _attempt(self, organisation_id: int) -> bool:
        try:
            return time.monotonic() > self._resting_until.get(organisation_id, 0) and self._turn(
                organisation_id
            )
        except Exception:
            self._resting_until[organisation_id] = time.monotonic() + _SECONDS_AFTER_FAILURE
            return _report_failure()


def _report_failure() -> bool:
    logger.exception("Indexing failed, and will be tried again.")
    connections.close_all()
    return False


def _behind_in_text() -> set[int]:
    stocked = Storage.objects.filter(documents__gt=0).values_list("pk", flat=True)
    missing = {organisation_id for organisation_id in stocked if not stamp_of(text_folder(organisation_id))}
    return missing.union(Change.objects.values_list("organisation_id", flat=True).distinct())


class _VectorTurns:
    """Remembers the state of each index's files when it was complete, to leave it alone until they change."""

    def __init__(self) -> None:
        self._complete: dict[int, object] = {}

    def due(self) -> list[int]:
        candidates = indexed_organisations() if neural.embedder_name() else []
        return [each for each in candidates if self._complete.get(each) != _state_of(each)]

    def take(self, organisation_id: int) -> bool:
        before = _state_of(organisation_id)
        if fill_vectors(organisation_id):
            self._complete[organisation_id] = before
        return _state_of(organisation_id) != before


def _state_of(organisation_id: int) -> object:
    path = vectors_path(organisation_id, neural.embedder_name() or "")
    return stamp_of(text_folder(organisation_id)), path.exists() and path.stat().st_size
