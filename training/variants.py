"""Altered copies of a page teach the model what a thousand pages show too rarely."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extraction.content.outline import Outline
from extraction.content.terms import Floats


class Labelled(NamedTuple):
    outline: Outline
    labels: Floats
    tokens: Floats


def shortened(page: Labelled, tokens: float) -> Labelled:
    """Keep only the opening of the content, which is then outweighed by what surrounds it."""
    gold = page.tokens * (page.labels > 0.5)
    return only(page, (page.labels <= 0.5) | (np.cumsum(gold) - gold < tokens))


def only(page: Labelled, kept: NDArray[np.bool_]) -> Labelled:
    outline, moved = page.outline, [0, *np.cumsum(kept).tolist()]
    boxes = [replace(box, first=moved[box.first], end=moved[box.end]) for box in outline.boxes]
    blocks = [block for block, is_kept in zip(outline.blocks, kept, strict=True) if is_kept]
    pictures = [
        replace(picture, position=moved[picture.position])
        for picture in outline.pictures
        if kept[min(picture.position, len(kept) - 1)]
    ]
    return Labelled(Outline(boxes, blocks, pictures), page.labels[kept], page.tokens[kept])


def nameless(page: Labelled) -> Labelled:
    """Replace the classes with generated ones, which tell elements apart and mean nothing."""
    numbers: dict[str, int] = {}
    boxes = []
    for box in page.outline.boxes:
        first_class = "".join((box.attributes.get("class") or "").split()[:1])
        number = numbers.setdefault(first_class, len(numbers))
        boxes.append(replace(box, attributes={"class": f"{number}x"} if first_class else {}))
    blocks = [replace(block, inline_class="") for block in page.outline.blocks]
    return page._replace(outline=Outline(boxes, blocks, page.outline.pictures))
