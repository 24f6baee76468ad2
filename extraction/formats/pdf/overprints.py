"""This module mends text that was drawn out of turn: the second copy that makes fake bold, and scripts added later."""

import numpy as np
from numpy.typing import NDArray

from extraction.formats.pdf.characters import BREAK, SPACE, TOUCHING, Glyphs, steps, stretches

_OFFSET = 0.1  # In heights of a line: the most by which a copy is moved. Chosen by judgement.
_OFFSET_IN_WIDTHS = 0.45  # This keeps both of two narrow letters, as in "ll".
_LONGEST_MARK = 6  # Characters.


def without_copies(glyphs: Glyphs) -> Glyphs:
    """Drop each glyph that is drawn over the same character, however the copy was cut up or put off."""
    codes, x, y = glyphs["code"], glyphs["left"], glyphs["y"]
    heights, widths = glyphs["bottom"] - glyphs["top"], glyphs["right"] - glyphs["left"]
    reach = np.minimum(_OFFSET * np.maximum(heights, widths), _OFFSET_IN_WIDTHS * np.minimum(heights, widths))
    order = np.argsort(codes * 1e5 + y)
    is_new_line = (np.diff(codes[order]) != 0) | (np.diff(y[order]) > reach[order][1:])
    order = order[np.argsort(np.append(0, np.cumsum(is_new_line)) * 1e5 + x[order], kind="stable")]
    one, other = order[:-1], order[1:]
    distance = np.maximum(np.abs(x[one] - x[other]), np.abs(y[one] - y[other]))
    is_same = (codes[one] == codes[other]) & (distance < np.minimum(reach[one], reach[other]))
    # The letters of a ligature such as "ff" share one place.
    is_same &= (distance > 0) | (np.abs(glyphs["index"][one] - glyphs["index"][other]) > 2)
    if not is_same.any():
        return glyphs
    groups = np.empty_like(order)
    groups[order] = np.append(0, np.cumsum(~is_same))
    is_doubled = np.pad(np.bincount(groups)[groups] > 1, 1)
    # Where two different texts overlap, a single letter of a word may coincide by chance.
    is_word = (glyphs["before"] != TOUCHING) & np.append(glyphs["before"][1:] != TOUCHING, True)
    return _without(glyphs, ~_are_originals(glyphs, groups) & (is_doubled[:-2] | is_doubled[2:] | is_word))


def _are_originals(glyphs: Glyphs, groups: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Mark one original among the glyphs in each place: that of the longest unbroken text, or else the first."""
    gaps, drops = steps(glyphs)
    texts = np.append(0, np.cumsum((gaps < -0.2) | (gaps > 1) | (np.abs(drops) > 0.5)))
    ranked = np.argsort(-np.bincount(texts)[texts], kind="stable")
    is_original = np.zeros(len(glyphs), bool)
    is_original[ranked[np.unique(groups[ranked], return_index=True)[1]]] = True
    return is_original


def _without(glyphs: Glyphs, is_copy: NDArray[np.bool_]) -> Glyphs:
    """PDFium chose the space after a copy by the copy's place, so it is chosen again."""
    kept = glyphs[~is_copy]
    gaps, drops = steps(kept)
    is_seam = (np.diff(np.flatnonzero(~is_copy)) > 1) & (np.abs(drops) < 0.1) & (gaps > -0.2)
    kept["before"][1:][is_seam] = np.where(gaps[is_seam] > _OFFSET, SPACE, TOUCHING)
    return kept


def with_scripts_in_place(glyphs: Glyphs) -> Glyphs:
    """Move each small, lone mark to just after the character that it is raised or lowered beside."""
    gaps, drops = steps(glyphs)
    heights = glyphs["bottom"] - glyphs["top"]
    is_small = heights < 0.9 * np.median(heights)
    is_jump = (gaps < -0.5) | (gaps > 1) | (np.abs(drops) > 0.8)
    marks = [span for span in stretches(is_jump) if span[1] - span[0] <= _LONGEST_MARK and is_small[span[0]]]
    if not marks:
        return glyphs
    by_right = np.argsort(glyphs["right"])
    rights, turns = glyphs["right"][by_right], np.arange(len(glyphs), dtype=float)
    for start, end in marks:
        left, height = glyphs["left"][start], heights[start]
        low, high = rights.searchsorted((left - 0.25 * height, left + 0.25 * height))
        near = by_right[low:high]
        shifts = np.abs(glyphs["y"][near] - glyphs["y"][start]) / height
        for host in near[(shifts > 0.1) & (shifts < 0.8) & (heights[near] > 1.1 * height)][:1]:
            turns[start:end] = host + 0.5
            glyphs["before"][end : end + 1] = BREAK
            glyphs["before"][start] = TOUCHING
    return glyphs[np.argsort(turns, kind="stable")]
