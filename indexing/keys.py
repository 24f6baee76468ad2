import numpy as np
from numpy.typing import NDArray

from retrieval.index.vectors import Keys

_KEYS_A_STEP = 65_536


def are_among(keys: Keys, others: Keys) -> NDArray[np.bool_]:
    """Return what `np.isin` does, which would take several times the memory of both lists."""
    found, ordered = np.zeros(len(keys), np.bool_), np.sort(others)
    for start in range(0, len(keys) if len(ordered) else 0, _KEYS_A_STEP):
        places = start + np.argsort(keys[start : start + _KEYS_A_STEP])  # In order, look-ups hit the cache.
        step = keys[places]
        found[places] = ordered.take(ordered.searchsorted(step), mode="clip") == step
    return found
