import tracemalloc

import numpy as np
import pytest

from indexing.keys import are_among


@pytest.mark.parametrize(("count", "others"), [(0, 0), (5, 0), (0, 5), (1, 1), (70_000, 300), (300, 70_000)])
def test_it_finds_what_numpy_does(count, others):
    chance = np.random.default_rng(1)
    lists = chance.integers(0, 1000, count) << 53, chance.integers(100, 900, others) << 53
    assert np.array_equal(are_among(*lists), np.isin(*lists))


def test_it_takes_less_memory_than_the_lists():
    keys = np.random.default_rng(1).integers(0, 2**63, 500_000)
    tracemalloc.start()
    try:
        assert are_among(keys, keys[::-1]).all()
        assert tracemalloc.get_traced_memory()[1] < 2 * keys.nbytes
    finally:
        tracemalloc.stop()
