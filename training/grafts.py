"""A graft puts another page's comments or teasers after a short article, which they outweigh."""

from dataclasses import replace

import numpy as np

from extraction.content.outline import Box, Outline
from training.variants import Labelled, only, shortened

_MIN_TOKENS = 120
_MIN_BLOCKS = 6


def distraction_in(page: Labelled) -> Labelled | None:
    """Return the box with the most prose that is not content, as a page of its own."""
    outline = page.outline
    is_prose = [len(block.text.encode()) > 90 and block.runs[0][2] is None for block in outline.blocks]
    prose, gold, every = (np.cumsum([0, *(page.tokens * share)]) for share in (is_prose, page.labels, 1))

    def worth(box: Box) -> float:
        is_not_content = gold[box.end] - gold[box.first] < 0.05 * (every[box.end] - every[box.first])
        return float(prose[box.end] - prose[box.first]) * (
            is_not_content and box.end - box.first >= _MIN_BLOCKS
        )

    root = int(np.argmax([worth(box) for box in outline.boxes]))
    best = outline.boxes[root]
    inside = np.isin(np.arange(len(outline.blocks)), range(best.first, best.end))
    return _rooted(only(page, inside), root) if worth(best) > _MIN_TOKENS else None


def _rooted(page: Labelled, root: int) -> Labelled:
    boxes = [replace(page.outline.boxes[root], parent=-1)]
    for box in page.outline.boxes[root + 1 :]:
        if box.parent < root:
            break
        boxes.append(replace(box, parent=box.parent - root))
    blocks = [replace(block, box=block.box - root) for block in page.outline.blocks]
    return Labelled(Outline(boxes, blocks, page.outline.pictures), page.labels * 0, page.tokens)


def grafted(page: Labelled, graft: Labelled, random: np.random.Generator) -> Labelled:
    page = shortened(page, random.uniform(80, 700))
    boxes, blocks, pictures = page.outline.boxes, page.outline.blocks, page.outline.pictures
    sibling = boxes[_around_content(page, extra_levels=int(random.integers(3)))]
    at, added, offset = sibling.end, len(graft.labels), len(boxes)
    ancestors = _ancestors(boxes, sibling)
    moved = [
        replace(
            box,
            first=box.first + added * (box.first >= at),
            end=box.end + added * (box.first >= at or index in ancestors),
        )
        for index, box in enumerate(boxes)
    ]
    for box in graft.outline.boxes:
        parent = sibling.parent if box.parent < 0 else box.parent + offset
        moved.append(replace(box, parent=parent, first=box.first + at, end=box.end + at))
    outline = Outline(
        moved,
        [
            *blocks[:at],
            *(replace(block, box=block.box + offset) for block in graft.outline.blocks),
            *blocks[at:],
        ],
        [
            replace(picture, position=picture.position + added * (picture.position >= at))
            for picture in pictures
        ]
        + [replace(picture, position=picture.position + at) for picture in graft.outline.pictures],
    )
    return Labelled(
        outline, np.insert(page.labels, at, graft.labels), np.insert(page.tokens, at, graft.tokens)
    )


def _around_content(page: Labelled, extra_levels: int) -> int:
    boxes, gold = page.outline.boxes, np.cumsum(page.labels * page.tokens)
    first, last = np.searchsorted(gold, [0.2 * gold[-1], 0.98 * gold[-1]])
    index = page.outline.blocks[int(last)].box
    while boxes[index].first > first:
        index = boxes[index].parent
    for _ in range(extra_levels):
        index = boxes[index].parent
    return index


def _ancestors(boxes: list[Box], box: Box) -> set[int]:
    found = {0}
    while box.parent:
        found.add(box.parent)
        box = boxes[box.parent]
    return found
