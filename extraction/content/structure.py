"""A page's boxes are held as arrays, so that sums over ancestors and look-alikes need no loop."""

import numpy as np
from numpy.typing import NDArray

from extraction.content.names import names_of
from extraction.content.outline import Outline
from extraction.content.terms import Floats, Integers
from extraction.content.vocabulary import words

# Blocks of other tags get the number after the last.
TAGS = sorted(
    words("p pre blockquote dd td th dt li h6 h5 h4 h3 h2 h1 div section article figcaption tr ul ol")
)
_TAG_NUMBERS = {tag: number for number, tag in enumerate(TAGS)}
_TAG_HASHES = np.random.default_rng(0).integers(1 << 40, size=len(TAGS) + 1)


class Structure:
    """Wrappers that hold the same blocks count as one container, which is known by the outermost."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        boxes = outline.boxes
        self.first = np.array([box.first for box in boxes])
        self.end = np.array([box.end for box in boxes])
        self.box_of = np.array([block.box for block in outline.blocks])
        self.tags = np.array([_TAG_NUMBERS.get(box.tag, len(TAGS)) for box in boxes])
        self.names = names_of(outline)
        parent, shape = np.array([box.parent for box in boxes]), self.names.shapes
        is_wrapped = (self.first == self.first[parent]) & (self.end == self.end[parent])
        self.container = _last(np.where(is_wrapped, parent, np.arange(len(boxes))))
        self.above = self.container[parent[self.container]]
        self.depth = _down_from_body(1 - is_wrapped, parent)
        # Boxes share a `path` if the tags above them are the same. They are `kin` if their own and their
        # parents' first classes are the same too. A `brood` is siblings with one tag and first class.
        self.path = _numbered(_down_from_body(_TAG_HASHES[self.tags] * (np.arange(len(boxes)) > 0), parent))
        self.kin = _numbered((self.path * len(boxes) + shape) * len(boxes) + shape[parent])
        self.brood = _numbered(parent * len(boxes) + np.where(self.end > self.first, shape, len(boxes) - 1))
        own = self.container[self.box_of]
        # The smallest container that holds more than the block itself.
        self.home = np.where(self.end[own] - self.first[own] > 1, own, self.above[own])

    def totals(self, values: Floats) -> Floats:
        """Return for each box the sum over its blocks."""
        sums = np.concatenate(([0], np.cumsum(values)))
        return np.asarray(sums[self.end] - sums[self.first], np.float64)

    def nearest(self, is_wanted: NDArray[np.bool_]) -> Integers:
        """Return, for each row of wanted boxes, each block's nearest container among them, or else the body."""
        rows = np.arange(len(is_wanted))[:, None] * len(self.above)
        pointers = np.where(is_wanted, np.arange(len(self.above)), self.above) + rows
        found: Integers = _last(pointers.ravel())[self.home + rows] - rows
        return found

    def nearest_named(self, values: Floats, families: int) -> Floats:
        """Return, for each family and block, the value of the nearest ancestor of that family, or 0."""
        rows, bits = np.zeros((families, len(self.box_of))), 1 << np.arange(families)
        named = np.flatnonzero(self.names.families)
        places, family_of = np.divmod(np.flatnonzero(self.names.families[named, None] & bits), families)
        boxes = named[places]
        columns = (family_of, self.first[boxes], self.end[boxes], values[boxes])
        for family, first, end, value in zip(*(column.tolist() for column in columns), strict=True):
            rows[family, first:end] = value
        rows[self.names.inline_families & bits[:, None] > 0] = 1
        return rows


def _last(pointers: Integers) -> Integers:
    """Follow the pointers to their ends. Each round doubles the stride."""
    while ((further := pointers[pointers]) != pointers).any():
        pointers = further
    return pointers


def _down_from_body(values: Integers, parent: Integers) -> Integers:
    """Return for each box the sum over itself and its ancestors. The body's own value must be 0."""
    while parent.any():
        values, parent = values + values[parent], parent[parent]
    return values


def _numbered(keys: Integers) -> Integers:
    """Equal keys get equal numbers, below the count of keys."""
    return np.searchsorted(np.sort(keys), keys)
