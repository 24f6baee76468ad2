"""The model needs about 15 kB for each block, so a very long page is judged by a sample of its blocks."""

from dataclasses import replace

import numpy as np

from extraction.content.outline import Box, Outline
from extraction.content.selection import Selection
from extraction.content.structure import Structure
from extraction.content.terms import Mask

MAX_BLOCKS = 3000  # A page with more is sampled.
_ENDS = 500  # Blocks at each end of the page, where its template is, that are all judged.
_MIDDLE = 750  # Blocks that are judged of all those between.
_STRETCH = 50  # Blocks that are sampled together, so that most have their real neighbours.
_FIRST_OF_A_KIND = 20  # Blocks of each template that are judged wherever they are.
_KEPT_SHARE = 0.25  # If this much of a template's sample is kept, so is the rest. It leans to keeping.


class Sample:
    def __init__(self, outline: Outline) -> None:
        structure = Structure(outline)
        self._kin = structure.kin[structure.box_of]
        index = np.arange(count := len(self._kin))
        order = np.argsort(self._kin, kind="stable")
        stride = count // _MIDDLE + 1
        self.judged: Mask = (index < _ENDS) | (index >= count - _ENDS) | (index // _STRETCH % stride == 0)
        self.judged[order[index - np.searchsorted(self._kin[order], self._kin[order]) < _FIRST_OF_A_KIND]] = (
            True
        )
        self.outline = only(outline, self.judged)

    def ranges(self, ranges: list[range]) -> list[range]:
        """Return what is left in the sample of each range of blocks."""
        moved = [0, *np.cumsum(self.judged).tolist()]
        return [left for blocks in ranges if (left := range(moved[blocks.start], moved[blocks.stop]))]

    def spread(self, selection: Selection, tables: list[range]) -> Selection:
        """Give each block that was not judged the fate of those that the same template made."""
        kin, places = self._kin[self.judged], np.flatnonzero(self.judged)
        kept = (np.bincount(kin, selection.kept) >= _KEPT_SHARE * np.bincount(kin))[self._kin]
        kept[self.judged] = selection.kept
        for table in tables:
            kept[table.start : table.stop] = kept[table.start : table.stop].any()
        return Selection(kept, {int(places[start]) for start in selection.post_starts}, selection.confidence)


def only(outline: Outline, wanted: Mask) -> Outline:
    """Return the outline of a page that has only the wanted blocks, and the boxes that hold any."""
    moved = [0, *np.cumsum(wanted).tolist()]
    numbers: dict[int, int] = {}
    boxes: list[Box] = []
    for index, box in enumerate(outline.boxes):
        if not index or moved[box.end] > moved[box.first]:
            numbers[index] = len(boxes)
            boxes.append(Box(box.tag, box.attributes, numbers[box.parent], moved[box.first], moved[box.end]))
    blocks = [
        replace(block, box=numbers[block.box])
        for block, is_wanted in zip(outline.blocks, wanted.tolist(), strict=True)
        if is_wanted
    ]
    pictures = [
        replace(picture, position=moved[picture.position], box=numbers.get(picture.box, 0))
        for picture in outline.pictures
        if wanted[min(picture.position, len(wanted) - 1)]
    ]
    return Outline(boxes, blocks, pictures)
