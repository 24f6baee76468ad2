import asyncio
from contextlib import asynccontextmanager, suppress
from functools import partial
from itertools import count
from threading import Barrier, Event

import pytest

from core.machine import CORES
from inference import neural
from inference.queues import ModelQueue, Pace
from retrieval.models.local import Encoder
from retrieval.models.service import ModelUnavailable

ALICE, BOB = 1, 2


async def is_refused(calls, organisation, **how):
    """Ask for one more text. Unless it is refused, it joins the calls that are waiting."""
    call = asyncio.create_task(neural.rerank(organisation, "tea", [f"{len(calls):0200}"], 200, **how))
    await asyncio.sleep(0)
    if call.done():
        assert str(call.exception()) == "busy"
    else:
        calls.append(call)
    return call.done()


@asynccontextmanager
async def stalled_reranker(monkeypatch):
    go_on, calls = Event(), []
    monkeypatch.setattr(neural, "SECONDS", 60)
    monkeypatch.setattr(Encoder, "relevance", lambda *_: float(go_on.wait()))
    monkeypatch.setattr(Pace, "timed", lambda _self, work, _tokens: work())
    try:
        yield calls
    finally:
        go_on.set()
        await asyncio.gather(*calls)


async def test_as_work_piles_up_the_teacher_is_refused_before_the_student(
    local_models, resources, monkeypatch
):
    async with stalled_reranker(monkeypatch) as calls:
        for how in ({}, {"student": True}, {"essential": True}):
            assert not await is_refused(calls, ALICE, **how)
            while not await is_refused(calls, ALICE, **how):
                pass
        assert not await is_refused(calls, BOB, student=True)
    assert await neural.rerank(ALICE, "tea", ["The queue is empty again."], 200) == [1]


@pytest.mark.parametrize(("seconds_a_text", "accepted"), [(0.1, 20), (0.4, 5)])
async def test_a_slower_machine_accepts_less_work(resources, monkeypatch, seconds_a_text, accepted):
    queue, pace, go_on, waiting = ModelQueue(), Pace(1), Event(), []
    with monkeypatch.context() as clock:
        clock.setattr("inference.queues.perf_counter", count(step=seconds_a_text).__next__)
        for _ in range(1000):
            pace.timed(list, 100)
    with suppress(ModelUnavailable):
        while len(waiting) < 100:
            queue.require_room(ALICE, 2.95 / CORES)  # One organisation may have two thirds of it.
            waiting.append(queue.submit(ALICE, pace, 100, go_on.wait))
    go_on.set()
    await asyncio.gather(*waiting)
    assert len(waiting) == accepted


async def test_essential_work_goes_ahead_of_what_was_waiting(resources):
    queue, pace, done = ModelQueue(), Pace(1), []
    threads = [Event() for _ in range(CORES)]
    running = Barrier(CORES + 1)
    blockers = [queue.submit(ALICE, pace, 1, lambda own=own: (running.wait(), own.wait())) for own in threads]
    running.wait()
    queued = [
        queue.submit(ALICE, pace, 100, partial(done.append, name), essential=name == "answer")
        for name in ("ranking", "answer")
    ]
    queue.require_room(BOB, 150 / CORES, essential=True)
    with pytest.raises(ModelUnavailable):
        queue.require_room(ALICE, 150 / CORES, essential=True)
    threads[0].set()
    await asyncio.gather(*queued)
    for each in threads:
        each.set()
    await asyncio.gather(*blockers)
    assert done == ["answer", "ranking"]
