"""The network has two layers. The first reads a block; the second adds what the first made of its surroundings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from training.examples import Array, Example

FIRST_WIDTH = 48
SECOND_WIDTH = 16
NEIGHBOURS = (0, -1, 1)  # Itself, the one before and the one after.
MAX_DEVIATIONS = 5
OFFSET = 0.25  # Added to a feature before its logarithm is taken.

_PAGES_A_STEP = 4
_DROPOUT = 0.2
_DECAY = 0.2
_RATE = 3e-3
_WARM_UP = 50


class Scaling(NamedTuple):
    mean: Array
    spread: Array

    @classmethod
    def of(cls, examples: Sequence[Example]) -> "Scaling":
        sample = _squashed(np.concatenate([example.features[::3] for example in examples]))
        return cls(sample.mean(axis=0), sample.std(axis=0) + np.float32(0.05))

    def apply(self, features: Array) -> Array:
        scaled: Array = np.minimum((_squashed(features) - self.mean) / self.spread, MAX_DEVIATIONS, order="C")
        return scaled


def _squashed(features: Array) -> Array:
    return np.asarray(np.log(features + OFFSET), np.float32)


class Weights(NamedTuple):
    first: Array
    first_bias: Array
    second: Array  # Side by side, a part for each neighbour and each grouping.
    second_bias: Array
    last: Array
    last_bias: Array


class Lesson:
    """A lesson is a scaled example, with the sparse matrices that carry messages between its blocks."""

    def __init__(self, example: Example, scaling: Scaling) -> None:
        self.inputs, self._labels, self._weights = (
            scaling.apply(example.features),
            example.labels,
            example.weights,
        )
        count = len(self.inputs)
        blocks = np.arange(count)
        senders = np.array([*(blocks for _ in NEIGHBOURS), *example.groups])
        receivers = np.array(
            [*(np.clip(blocks + step, 0, count - 1) for step in NEIGHBOURS), *example.groups]
        )
        shares = np.concatenate((np.ones((len(NEIGHBOURS), count), np.float32), example.shares))
        self.parts = parts = len(senders)
        part = np.arange(parts)[:, None]
        places = ((senders + part * count).ravel(), (blocks * parts + part).ravel())
        self._pool = csr_matrix((shares.ravel(), places), shape=(count * parts, count * parts))
        places = (np.tile(blocks, parts), (receivers + part * count).ravel())
        self._spread = csr_matrix((np.ones(shares.size, np.float32), places), shape=(count, count * parts))
        self._unpool, self._unspread = self._pool.T, self._spread.T

    def forward(self, weights: Weights) -> tuple[Array, Array, Array]:
        """Return both layers' outputs, and each block's chance."""
        first = np.maximum(self.inputs @ weights.first + weights.first_bias, 0)
        messages = (first @ weights.second).reshape(-1, SECOND_WIDTH)
        second = np.maximum(self._spread @ (self._pool @ messages) + weights.second_bias, 0)
        return first, second, 1 / (1 + np.exp(-np.clip(second @ weights.last + weights.last_bias, -30, 30)))

    def gradient(self, weights: Weights, mask: Array) -> Weights:
        """Return the gradient of the weighted cross-entropy. `mask` drops features for the whole page."""
        first, second, chances = self.forward(weights._replace(first=weights.first * mask))
        at_last = (chances - self._labels) * self._weights
        at_second = at_last[:, None] * weights.last * (second > 0)
        at_messages = (self._unpool @ (self._unspread @ at_second)).reshape(len(first), -1)
        at_first = at_messages @ weights.second.T * (first > 0)
        return Weights(
            self.inputs.T @ at_first * mask,
            at_first.sum(axis=0),
            first.T @ at_messages,
            at_second.sum(axis=0),
            at_last @ second,
            at_last.sum(keepdims=True),
        )


def fit(lessons: Sequence[Lesson], frequencies: Sequence[float], *, steps: int, seed: int) -> Weights:
    """Fit one network with AdamW."""
    random = np.random.default_rng(seed)
    width = lessons[0].inputs.shape[1]
    weights = _initial(width, lessons[0].parts, random)
    means, squares = ([np.zeros_like(array) for array in weights] for _ in range(2))
    batches = random.choice(len(lessons), (steps, _PAGES_A_STEP), p=np.divide(frequencies, sum(frequencies)))
    for step, batch in enumerate(batches, 1):
        masks = ((random.random((len(batch), width, 1)) > _DROPOUT) / (1 - _DROPOUT)).astype(np.float32)
        gradients = [lessons[index].gradient(weights, mask) for index, mask in zip(batch, masks, strict=True)]
        rate = _RATE * min(step / _WARM_UP, 1) * (1 - step / steps)
        for array, mean, square, *parts in zip(weights, means, squares, *gradients, strict=True):
            gradient = sum(parts)
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient * gradient - square)
            array -= rate * (mean / (np.sqrt(square) + 1e-7) + _DECAY * array)
    return weights


def _initial(width: int, parts: int, random: np.random.Generator) -> Weights:
    def normal(inputs: int, *shape: int) -> Array:
        return random.normal(0, inputs**-0.5, shape).astype(np.float32)

    return Weights(
        normal(width, width, FIRST_WIDTH),
        np.zeros(FIRST_WIDTH, np.float32),
        normal(FIRST_WIDTH * parts, FIRST_WIDTH, SECOND_WIDTH * parts),
        np.zeros(SECOND_WIDTH, np.float32),
        normal(SECOND_WIDTH, SECOND_WIDTH),
        np.zeros(1, np.float32),
    )
