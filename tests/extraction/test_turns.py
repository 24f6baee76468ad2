import asyncio
import random
from collections import Counter

import pytest

from extraction.turns import Turns


async def test_holders_alternate_however_long_their_queues():
    turns, order = Turns(each=1, total=1), []

    async def work(holder):
        async with turns.take(holder):
            order.append(holder)
            await asyncio.sleep(0)

    await asyncio.gather(*map(work, "aaaaabb"))
    assert "".join(order) == "aababaa"


@pytest.mark.parametrize("seed", range(10))
async def test_limits_hold_and_no_turn_is_lost_whoever_is_cancelled(seed):
    chance, turns, held = random.Random(seed), Turns(each=3, total=4, reserve=1), Counter()

    async def work(holder):
        async with turns.take(holder):
            held[holder] += 1
            try:
                assert held[holder] <= 3
                assert held.total() <= 5
                for _ in range(chance.randrange(4)):
                    await asyncio.sleep(0)
            finally:
                held[holder] -= 1

    tasks = [asyncio.create_task(work(chance.randrange(4))) for _ in range(200)]
    for task in chance.sample(tasks, 100):
        await asyncio.sleep(0)
        task.cancel()
    outcomes = await asyncio.wait_for(asyncio.gather(*tasks, return_exceptions=True), 5)
    assert not any(isinstance(outcome, Exception) for outcome in outcomes)
    async with asyncio.timeout(1), turns.take(0), turns.take(0), turns.take(0), turns.take(1), turns.take(2):
        pass
