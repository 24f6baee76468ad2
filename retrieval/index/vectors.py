"""What every kind of vector index does. Any process may read one, and one at a time may write."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Keys = NDArray[np.int64]
Vector = NDArray[np.float32]


class NearestVectors(Protocol):
    def nearest(self, query: Vector, count: int, among: Keys | None = None) -> dict[int, float]:
        """Each key's cosine, best first."""


class Vectors(NearestVectors, Protocol):
    """Of unit length, by key. Open them again after writing."""

    @property
    def dimensions(self) -> int:
        """0 if there are none."""

    @property
    def keys(self) -> Keys: ...

    def append(self, keys: Sequence[int], vectors: NDArray[np.float32]) -> None:
        """Vectors of another length replace all that were there."""

    def keep_only(self, keys: Keys) -> None: ...
