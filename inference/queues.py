"""This module runs a local model's work on its own threads, and refuses work that would wait too long."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter
from typing import TypeVar

from core.resources import PerLoop
from retrieval.models.service import ModelUnavailable

T = TypeVar("T")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_SHARE_OF_ONE_ORGANISATION = 2 / 3  # The rest of a queue stays free for the others. Chosen by judgement.
_WEIGHT_OF_NEWEST = 0.02  # A pace follows about the last 50 texts, so one stalled text moves it little.


@dataclass
class Pace:
    """This tracks how long a model takes by the clock, so a slow or busy machine accepts less work."""

    seconds_a_token: float

    def timed(self, work: Callable[[], T], tokens: int) -> T:
        started = perf_counter()
        result = work()
        seconds_a_token = (perf_counter() - started) / max(tokens, 1)
        self.seconds_a_token += _WEIGHT_OF_NEWEST * (seconds_a_token - self.seconds_a_token)
        return result


@dataclass(frozen=True)
class _Waiting:
    organisation_id: int
    pace: Pace
    tokens: int


class ModelQueue:
    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(CORES, thread_name_prefix="model")
        self._waiting = PerLoop[dict[object, _Waiting]](dict)

    def require_room(self, organisation_id: int, seconds: float) -> None:
        """Raise `ModelUnavailable` if this much work is waiting, or the organisation has its share of that."""
        everyone = own = 0.0
        for each in self._waiting.get().values():
            wait = each.tokens * each.pace.seconds_a_token / CORES
            everyone += wait
            own += wait * (each.organisation_id == organisation_id)
        if everyone >= seconds or own >= seconds * _SHARE_OF_ONE_ORGANISATION:
            raise ModelUnavailable("busy")

    def submit(
        self, organisation_id: int, pace: Pace, tokens: int, work: Callable[[], T]
    ) -> asyncio.Future[T]:
        """Queue the reading of one text. Cancelling the future takes it off the queue."""
        waiting = self._waiting.get()
        future = asyncio.get_running_loop().run_in_executor(self.threads, work)
        waiting[future] = _Waiting(organisation_id, pace, tokens)
        future.add_done_callback(waiting.pop)
        return future
