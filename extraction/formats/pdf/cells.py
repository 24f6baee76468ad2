"""This module holds what the two finders of tables share: the phrases of a region, and the cells that they fall in."""

import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from extraction.formats.pdf.characters import BREAK, Glyphs, letters_of, steps, stretches
from extraction.formats.pdf.drawing import Box

FIGURE = re.compile(r"[-−–+±(<>≤≥~$¥￥€£]{0,2}\.?\d[\d.,:/±%)*∗†kKMB−–-]*")
_TWO_DECIMALS = re.compile(r"(?<=\.)\d+(?=\d\.\d)")

_PHRASE_GAP = 0.6  # In heights of a line. A space is narrower, even a typewriter's.
TIGHT_GAP = 0.33  # A space of ordinary type is narrower still. Only such a gap divides a crowded table.
SPACE_GAP = 0.12  # Letters of one word are closer.
_WATERMARK = 2.5  # Times the usual height of the text in a table.

Places = NDArray[np.intp]  # Positions in a page's array of glyphs.


class CellPhrase(NamedTuple):
    places: Places
    text: str
    left: float
    right: float
    y: float
    height: float


@dataclass
class Grid:
    box: Box
    slots: list[list[int]]  # The cell in each row and column. A merged cell is in several.
    contents: dict[int, Places]  # The glyphs of each cell that has any.
    header_rows: int


def glyphs_within(glyphs: Glyphs, box: Box) -> Places:
    x, y = anchors(glyphs)
    places = np.flatnonzero((box[0] < x) & (x < box[2]) & (box[1] < y) & (y < box[3]))
    heights = glyphs["bottom"][places] - glyphs["top"][places]
    return places[heights <= _WATERMARK * np.median(heights)] if len(places) else places


def anchors(glyphs: Glyphs) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the point that decides each glyph's cell. It is near the baseline, since fonts' boxes vary."""
    return (glyphs["left"] + glyphs["right"]) / 2, glyphs["y"] - 1.5


def phrases_of(
    glyphs: Glyphs, places: Places, is_cut: NDArray[np.bool_] | bool = False, gap: float = _PHRASE_GAP
) -> list[CellPhrase]:
    if not len(places):
        return []
    own = glyphs[places]
    gaps, drops = steps(own)
    is_digit = (own["code"] >= ord("0")) & (own["code"] <= ord("9"))
    is_wide = gaps > np.where(is_digit[1:] & is_digit[:-1], min(gap, TIGHT_GAP), gap)
    letters = letters_of(own)
    for found in _TWO_DECIMALS.finditer(letters):
        is_wide[found.start() : found.end()] |= gaps[found.start() : found.end()] > SPACE_GAP
    is_apart = np.where(own["is_ordered"][1:], own["before"][1:] == BREAK, is_wide | (gaps < -1.5))
    spans = stretches(is_apart | (np.abs(drops) > 0.7) | is_cut)
    starts = [start for start, _ in spans]
    measures = zip(
        np.minimum.reduceat(own["left"], starts).tolist(),
        np.maximum.reduceat(own["right"], starts).tolist(),
        own["y"][starts].tolist(),
        (own["bottom"] - own["top"])[starts].tolist(),
        strict=True,
    )
    return [
        CellPhrase(places[a:b], letters[a:b], *rest) for (a, b), rest in zip(spans, measures, strict=True)
    ]


def lines_of(phrases: list[CellPhrase]) -> list[list[CellPhrase]]:
    lines: list[list[CellPhrase]] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.y):
        if lines and phrase.y - lines[-1][0].y < 0.5 * min(phrase.height, lines[-1][0].height) + 1:
            lines[-1].append(phrase)
        else:
            lines.append([phrase])
    return [sorted(line, key=lambda phrase: phrase.left) for line in lines]


def contents_of(cells: dict[int, list[CellPhrase]]) -> dict[int, Places]:
    return {cell: np.concatenate([each.places for each in held]) for cell, held in cells.items() if held}
