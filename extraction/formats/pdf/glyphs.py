"""This module gathers a page's glyphs into runs: stretches of one line that no wide gap divides."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from extraction.content.scripts import shifted
from extraction.formats.pdf.characters import BREAK, SPACE, Characters, Glyphs, spaced_text, steps, stretches
from extraction.formats.pdf.fonts import plain
from extraction.formats.sections import Written

MARGIN = 0.2  # The share of a page's height, at its head and at its foot, where running heads may stand.

_GAP = 1.0  # In ems. Justified text stays under it, and a gutter does not.
_SAMPLES = 7  # Characters measured in a run whose sizes differ.
_LEVEL = 5.7  # Degrees. Text that slopes by less than 1 in 10 counts as horizontal.
_WATERMARK_SIZE = 14  # Points. Smaller text on a slant labels a chart or a column.
# TeX and Word set scripts at about .7 of the size, raised by a third of an em or lowered by a seventh.
_SCRIPT_SIZE = 0.92  # The largest share of its host's size.
_RAISED = 0.2  # In ems. Smaller text that is only centred on the line stands lower.
_LOWERED = 0.07  # In ems.
_LONGEST_SCRIPT = 40  # Characters, enough for a list of citations.
_FRACTION = re.compile(" ?([⁰¹²³⁴-⁹]+⁄[\\d₀-₉]+)")


@dataclass(slots=True)
class Run:
    text: str
    left: float
    right: float
    y: float  # The baseline, as a distance down from the top of the page.
    size: float
    in_margin: bool
    is_level: bool
    cell: int = 0  # The table cell that holds it, if any.
    has_value: bool = False  # It starts with what was filled in a form.
    table: Written | None = None  # A whole table stands in the reading order as one run.


def runs_from(glyphs: Glyphs, characters: Characters) -> list[Run]:
    """Return the runs in the order drawn, without watermarks or what is off the page or too small to see."""
    runs: list[Run] = []
    follows_script = False
    for piece, is_cut_off, is_spaced in _pieces(glyphs, characters):
        last = runs[-1] if runs else None
        if not (last and last.is_level and piece.is_level and last.cell == piece.cell):
            runs.append(piece)
            follows_script = False
            continue
        gap = max(piece.left - last.right, last.left - piece.right) / max(last.size, piece.size)
        is_script = gap < 0.3 and _is_script(piece, last)
        goes_on = not is_cut_off or (follows_script and -0.5 < gap < _GAP)
        if is_script:
            _extend(last, piece, shifted(piece.text, is_raised=piece.y < last.y, is_link=False))
        elif -0.3 < gap < 0.6 and last.y < piece.y and last.size < piece.size and _is_script(last, piece):
            last.text = shifted(last.text, is_raised=True, is_link=False)
            last.y, last.size = piece.y, piece.size
            _extend(last, piece, " " * (gap > 0.15) + piece.text)
        elif goes_on and abs(piece.y - last.y) < 0.5 * max(last.size, piece.size):
            if len(piece.text) > len(last.text):
                last.y, last.size = piece.y, piece.size
            _extend(last, piece, " " * (is_spaced and gap > 0.12) + piece.text)
        else:
            runs.append(piece)
        follows_script = is_script
    return runs


def _extend(run: Run, piece: Run, text: str) -> None:
    run.text += text
    if "⁄" in run.text[-len(text) - 1 :]:  # A numerator is raised, but it is no exponent.
        run.text = _FRACTION.sub(
            lambda found: " " + unicodedata.normalize("NFKC", found[1]), run.text
        ).lstrip()
    run.left, run.right = min(run.left, piece.left), max(run.right, piece.right)


def _is_script(piece: Run, host: Run) -> bool:
    rise, share = (host.y - piece.y) / host.size, piece.size / host.size
    if share < _SCRIPT_SIZE:
        is_shifted = _RAISED < rise < 0.75 or _LOWERED < -rise < 0.45
        return is_shifted and share > 0.4 and len(piece.text) <= _LONGEST_SCRIPT
    # A typewriter raises a figure without shrinking it.
    touches = abs(piece.left - host.right) < 0.1 * host.size
    return touches and share < 1.02 and 0.25 < rise < 0.65 and piece.text.lstrip("-−").isdecimal()


def _pieces(glyphs: Glyphs, characters: Characters) -> Iterator[tuple[Run, bool, bool]]:
    """Yield each stretch on one baseline, whether a gap or a break comes before it, and whether a space does."""
    indices, baselines = glyphs["index"].tolist(), glyphs["y"].tolist()

    def setting(place: int) -> tuple[float, float, float]:
        if indices[place] < 0:
            return float(glyphs["bottom"][place] - glyphs["top"][place]), baselines[place], 0
        size, slope = characters.setting(indices[place])
        return size, baselines[place], abs(slope)

    gaps, drops = steps(glyphs)
    is_far = (np.abs(gaps) >= _GAP) | (np.abs(drops) > 0.6)
    before = glyphs["before"][1:]
    is_break = (before == BREAK) | ((before == SPACE) & is_far & ~glyphs["is_ordered"][1:])
    is_break |= np.diff(glyphs["cell"]) != 0
    is_cut = is_break.copy()
    for place in np.flatnonzero(~is_break & (np.abs(drops) > 0.04) & (gaps > -0.7)).tolist():
        (size, _, slope), (next_size, _, _) = setting(place), setting(place + 1)
        is_resized = min(size, next_size) < _SCRIPT_SIZE * max(size, next_size)
        is_cut[place] = slope < _LEVEL and (is_resized or 0.18 < abs(drops[place]) < 0.7)

    spans = stretches(is_cut)
    starts = [start for start, _ in spans]
    text, offsets = spaced_text(glyphs), np.arange(len(glyphs)) + np.cumsum(glyphs["before"] > 0)
    for (start, end), left, right, cell, space in zip(
        spans,
        np.minimum.reduceat(glyphs["left"], starts).tolist(),
        np.maximum.reduceat(glyphs["right"], starts).tolist(),
        glyphs["cell"][starts].tolist(),
        glyphs["before"][starts].tolist(),
        strict=True,
    ):
        found = sorted(map(setting, {start, (start + end) // 2, end - 1}))
        if found[0][0] != found[-1][0]:
            found = sorted(map(setting, range(start, end, max(1, (end - start) // _SAMPLES))))
        size, y, slope = found[len(found) // 2]
        is_watermark = size >= _WATERMARK_SIZE and 15 < slope % 90 < 75
        is_on_page = 0 <= y <= characters.height and right >= characters.left and left <= characters.right
        shown = plain(text[offsets[start] : offsets[end - 1] + 1])
        if shown and size >= 1 and is_on_page and not is_watermark:
            in_margin = min(y, characters.height - y) < MARGIN * characters.height
            run = Run(shown, left, right, y, size, in_margin, slope < _LEVEL, cell, indices[start] < 0)
            yield run, not start or bool(is_break[start - 1]), bool(space)
