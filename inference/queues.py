"""This module runs a local model's work on its own threads, and refuses work that would wait too long."""

import asyncio
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from queue import PriorityQueue
from time import perf_counter
from typing import Any, TypeVar

from core.machine import CORES
from core.resources import PerLoop
from retrieval.models.service import ModelUnavailable

T = TypeVar("T")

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
    essential: bool


class ModelQueue:
    """Essential work goes ahead of the rest, so it waits only for other essential work."""

    def __init__(self) -> None:
        self.threads = ThreadPoolExecutor(CORES, thread_name_prefix="model")
        self._waiting = PerLoop[dict[object, _Waiting]](dict)
        self._turns: PriorityQueue[tuple[bool, int, Future[Any], Callable[[], Any]]] = PriorityQueue()
        self._arrivals = count()

    def require_room(self, organisation_id: int, seconds: float, *, essential: bool = False) -> None:
        """Raise `ModelUnavailable` if this much work is waiting, or the organisation has its share of that."""
        waiting = self._waiting.get().values()
        if essential and not any(
            each.essential and each.organisation_id == organisation_id for each in waiting
        ):
            return  # Work that has a fallback must not shut it out.
        everyone = own = 0.0
        for each in waiting:
            wait = each.tokens * each.pace.seconds_a_token / CORES
            everyone += wait
            own += wait * (each.organisation_id == organisation_id)
        if everyone >= seconds or own >= seconds * _SHARE_OF_ONE_ORGANISATION:
            raise ModelUnavailable("busy")

    def submit(
        self, organisation_id: int, pace: Pace, tokens: int, work: Callable[[], T], *, essential: bool = False
    ) -> asyncio.Future[T]:
        """Queue the reading of one text. Cancelling the future takes it off the queue."""
        waiting = self._waiting.get()
        outcome = Future[T]()
        self._turns.put((not essential, next(self._arrivals), outcome, work))
        self.threads.submit(self._take_turn)
        future = asyncio.wrap_future(outcome)
        waiting[future] = _Waiting(organisation_id, pace, tokens, essential)
        future.add_done_callback(waiting.pop)
        return future

    def _take_turn(self) -> None:
        *_, outcome, work = self._turns.get_nowait()
        if outcome.set_running_or_notify_cancel():
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
