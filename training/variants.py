"""Altered copies of a page, which teach the model what a thousand pages show too rarely."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extraction.content.outline import Outline
from extraction.content.terms import Floats

Mask = NDArray[np.bool_]


class Variant(NamedTuple):
    outline: Outline
    kept: Mask  # The blocks of the original that it still has.
    frequency: float


def variants_of(
    outline: Outline, labels: Floats, tokens: Floats, kind: str, random: np.random.Generator
) -> Iterator[Variant]:
    """The page itself comes first."""
    is_gold, everything = labels > 0.5, np.ones(len(labels), bool)
    yield Variant(outline, everything, 1)
    yield Variant(_nameless(outline), everything, 0.3)
    if kind in ("article", "forum"):
        # A short text, outweighed by what surrounds it.
        short = ~is_gold | (np.cumsum(tokens * is_gold) - tokens * is_gold < random.uniform(40, 250))
        yield Variant(_only(outline, short), short, 0.4)


def _only(outline: Outline, kept: Mask) -> Outline:
    moved = [0, *np.cumsum(kept).tolist()]
    boxes = [replace(box, first=moved[box.first], end=moved[box.end]) for box in outline.boxes]
    pictures = [
        replace(picture, position=moved[picture.position])
        for picture in outline.pictures
        if picture.position == len(kept) or kept[picture.position]
    ]
    return Outline(boxes, [block for block, keep in zip(outline.blocks, kept, strict=True) if keep], pictures)


def _nameless(outline: Outline) -> Outline:
    """As from a site whose classes are generated: they tell elements apart, and mean nothing."""
    numbers: dict[str, int] = {}
    boxes = []
    for box in outline.boxes:
        first_class = "".join((box.attributes.get("class") or "").split()[:1])
        code = str(numbers.setdefault(first_class, len(numbers))).translate(
            str.maketrans("0123456789", "qxzjvkwyfu")
        )
        boxes.append(replace(box, attributes={"class": code}))
    return Outline(boxes, [replace(block, inline_class="") for block in outline.blocks], outline.pictures)
