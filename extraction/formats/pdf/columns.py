"""This module finds the reading order from where text stands, since a PDF may draw it in any order."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from extraction.formats.pdf.direction import is_right_to_left
from extraction.formats.pdf.glyphs import Run
from extraction.formats.sections import Written

MIN_COLUMN_EMS = 8  # Narrower text is a cell or a label, not a column. Chosen by judgement.

_NEAR = 20  # Points by which a gutter may be moved to the right. Chosen by judgement.


@dataclass(frozen=True, slots=True)
class PrintedLine:
    text: str
    left: float
    right: float
    y: float
    size: float
    has_cells: bool
    column_width: float
    table: Written | None = None


def lines_in_order(runs: list[Run]) -> list[PrintedLine]:
    level = [run for run in runs if run.is_level]
    turned = [run for run in runs if not run.is_level]
    if _is_vertical(level):
        return [_line([run], 0) for run in _down_the_page(runs)]
    # In a mirror, a right-to-left page is laid out like any other.
    if is_mirrored := is_right_to_left("".join(run.text for run in level)):
        width = min(run.left for run in level) + max(run.right for run in level)
        level = [replace(run, left=width - run.right, right=width - run.left) for run in level]
    blocks = list(_columns(level)) if level else []
    lines = [line for block in blocks for line in _lines(block, is_mirrored=is_mirrored)]
    return lines + [_line([run], 0) for run in turned]


def cell_lines(runs: list[Run]) -> list[PrintedLine]:
    rows = rows_of(runs) if all(run.is_level for run in runs) else [[run] for run in runs]
    return [_line(row, 0) for row in rows]


def rows_of(runs: list[Run]) -> list[list[Run]]:
    rows: list[list[Run]] = []
    for run in sorted(runs, key=lambda run: run.y):
        if rows and run.y - rows[-1][0].y < 0.55 * max(run.size, rows[-1][0].size):
            rows[-1].append(run)
        else:
            rows.append([run])
    return [sorted(row, key=lambda run: run.left) for row in rows]


def _is_vertical(runs: list[Run]) -> bool:
    """Each character of vertical Chinese is a run, or else a run is no wider than a character."""
    upright = (run for run in runs if run.right - run.left < 1.3 * run.size and not run.text.isascii())
    return 2 * sum(len(run.text) for run in upright) > sum(len(run.text) for run in runs)


def _down_the_page(runs: list[Run]) -> Iterator[Run]:
    for _, group in groupby(runs, key=lambda run: round(run.left / run.size)):
        first, *rest = group
        first.text += "".join(run.text for run in rest if not run.table)
        yield from (first, *(run for run in rest if run.table))


def _columns(runs: list[Run]) -> Iterator[list[Run]]:
    gutter = _gutter(runs)
    if gutter is None:
        yield runs
        return
    across: list[Run] = []
    for is_crossed, rows in groupby(
        rows_of(runs), key=lambda row: any(r.left < gutter < r.right for r in row)
    ):
        band = [run for row in rows for run in row]
        left, right = [run for run in band if run.left < gutter], [run for run in band if run.left >= gutter]
        if is_crossed or not _are_columns(left, right):
            across += band
            continue
        if across:
            yield across
        across = []
        yield from _columns(left)
        yield from _columns(right)
    if across:
        yield across


def _gutter(runs: list[Run]) -> float | None:
    """Return the x of the gap between two columns: just left of where most lines start beside other prose."""
    starts = Counter(
        round(run.left / 4) * 4
        for row in rows_of(runs)
        for before, run in pairwise(row)
        if _is_wide(before) or _is_wide(run)
    )
    edges = {edge for edge, _ in starts.most_common(6)}
    # Columns need not share their baselines.
    edges |= {edge for edge, _ in Counter(round(r.left / 4) * 4 for r in runs if _is_wide(r)).most_common(4)}
    wide = [run for run in runs if _is_wide(run)]

    def support(x: float) -> tuple[int, int]:
        left, right = sum(run.right <= x for run in wide), sum(run.left >= x for run in wide)
        return min(left, right), -sum(run.left < x < run.right for run in runs)

    best = max((edge - 3 for edge in sorted(edges)), key=support, default=None)
    if best is None or not support(best)[0]:
        return None
    # Lines elsewhere on the page can draw it a little way into the left column.
    near = [edge - 3 for edge in sorted(edges) if 0 <= edge - 3 - best < _NEAR and support(edge - 3)[0]]
    return max(near, key=lambda x: support(x)[1])


def _are_columns(left: list[Run], right: list[Run]) -> bool:
    """A table is read by rows. Its cells are short or uneven, where a column's lines mostly fill it."""
    if not left or not right or min(run.y for run in right) > max(run.y for run in left):
        return False
    if not all(any(map(_is_wide, side)) for side in (left, right)):
        return False
    return _is_prose(left) or _is_prose(right)


def _is_prose(runs: list[Run]) -> bool:
    runs = [run for run in runs if not run.table]
    widest = max((run.right - run.left for run in runs), default=0)
    full = [run for run in runs if _is_wide(run) and run.right - run.left > 0.8 * widest]
    wraps = sum(0 < b.y - a.y < 2.1 * a.size for a, b in pairwise(full))
    return wraps >= 2 and sum(len(run.text) for run in full) > 0.4 * sum(len(run.text) for run in runs)


def _is_wide(run: Run) -> bool:
    return run.right - run.left > MIN_COLUMN_EMS * run.size


def _lines(block: list[Run], *, is_mirrored: bool) -> Iterator[PrintedLine]:
    width = max(run.right for run in block) - min(run.left for run in block)
    for row in rows_of(block):
        if words := [run for run in row if not run.table]:
            yield _line(words, width, is_mirrored=is_mirrored)
        yield from (_line([run], width) for run in row if run.table)


def _line(row: list[Run], column_width: float, *, is_mirrored: bool = False) -> PrintedLine:
    main = max(row, key=lambda run: run.right - run.left)
    gaps = [(run.left - before.right) / main.size for before, run in pairwise(row)]
    parts = [row[0].text]
    for gap, (before, run) in zip(gaps, pairwise(row), strict=True):
        # Runs that overlap are two words, and so are two figures of which one stands higher.
        are_figures = parts[-1][-1].isdigit() and run.text[0].isdigit() and abs(run.y - before.y) > 1
        parts += [" " * (gap > 0.15 or gap < -1 or are_figures), run.text]
    is_backwards = len(row) > 1 and is_right_to_left("".join(parts)) != is_mirrored
    text = "".join(parts[::-1] if is_backwards else parts)
    has_cells = sum(gap > 1 for gap in gaps) > 1 or any(gap > 3 for gap in gaps)
    has_cells |= any(run.table or run.has_value for run in row)
    return PrintedLine(
        text, row[0].left, row[-1].right, main.y, main.size, has_cells, column_width, main.table
    )
