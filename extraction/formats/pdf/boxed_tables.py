"""This module finds the tables whose cells are boxed in by level and upright rules.

Charts, diagrams and the frames of pages are drawn with such rules too, so most of this tells them apart.
The shares here were chosen by judgement.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count, pairwise

import numpy as np
from numpy.typing import NDArray

from extraction.formats.pdf.cells import (
    FIGURE,
    CellPhrase,
    Grid,
    anchors,
    contents_of,
    glyphs_within,
    lines_of,
    phrases_of,
)
from extraction.formats.pdf.characters import TOUCHING, Glyphs, steps
from extraction.formats.pdf.drawing import SNAP, Rule

_MAX_CROSSINGS = 1_000_000  # Level rules times upright ones, on one page.
_MAX_SLOTS = 20_000  # Rows times columns. Graph paper has more.
_MIN_FILLED = 0.2  # Of the cells in the rows and columns that have any text.
_MAX_CELL_LINES = 25  # A box with more is a column of a page.
_TICK_BOX = 20  # Points high, at most.

Cells = dict[int, list[CellPhrase]]


def boxed_tables(glyphs: Glyphs, across: list[Rule], down: list[Rule]) -> Iterator[Grid]:
    """Yield the smallest first, so that a table comes before a frame around it."""
    if 0 < len(across) * len(down) <= _MAX_CROSSINGS:
        for level, upright in sorted(
            _networks(across, down), key=lambda pair: pair[0][-1].at - pair[0][0].at
        ):
            if (grid := _grid(glyphs, level, upright)) and not _is_diagram(grid, set(down) - set(upright)):
                yield grid


def _is_diagram(grid: Grid, loose: set[Rule]) -> bool:
    """A table's cells may hold tick boxes, but not many taller boxes."""
    left, top, right, bottom = grid.box
    inside = sum(
        left < x < right and top < start < end - _TICK_BOX and end < bottom for x, start, end in loose
    )
    return inside > max(2, 0.2 * len(grid.contents))


def _networks(across: list[Rule], down: list[Rule]) -> Iterator[tuple[list[Rule], list[Rule]]]:
    """Yield each set of rules that touch one another."""
    (y, left, right), (x, top, bottom) = np.array(across).T[:, :, None], np.array(down).T
    meets = (left - SNAP <= x) & (x <= right + SNAP) & (top - SNAP <= y) & (y <= bottom + SNAP)
    waiting = meets.any(axis=1)
    while waiting.any():
        level = np.array([waiting.argmax()])
        while len(reached := np.flatnonzero(meets[:, meets[level].any(axis=0)].any(axis=1))) > len(level):
            level = reached
        waiting[level] = False
        yield [across[n] for n in level], [down[n] for n in np.flatnonzero(meets[level].any(axis=0))]


def _grid(glyphs: Glyphs, across: list[Rule], down: list[Rule]) -> Grid | None:
    xs, ys = _edges(down, across), _edges(across, down)
    if min(len(xs), len(ys)) < 3 or len(xs) * len(ys) > _MAX_SLOTS:
        return None
    box = xs[0], ys[0], xs[-1], ys[-1]
    places = glyphs_within(glyphs, box)
    if len(places) < 3 or glyphs["cell"][places].any():
        return None
    above = _walls(across, ys, xs)
    slots = _merged(_walls(down, xs, ys).T, above)
    # The bars of a chart and the boxes of a diagram have short tops, and the space between them is no rectangle.
    leaks = (slots[1:] != slots[:-1]) & ~above[1:-1]
    widths = above @ np.diff(xs) / (xs[-1] - xs[0])
    if np.median(widths) < 0.4 or (widths > 0.9).sum() < 2 or leaks.mean() > 0.1:
        return None
    own = glyphs[places]
    x, y = anchors(own)
    held = slots[np.searchsorted(ys[1:-1], y), np.searchsorted(xs[1:-1], x)]
    is_in_word = (own["before"][1:] == TOUCHING) & (np.abs(steps(own)[0]) < 0.03)
    cut_words = (is_in_word & (np.diff(held) != 0)).sum()
    # A word that overflows its cell stays whole, in the cell where it starts.
    held = held[np.maximum.accumulate(np.arange(len(held)) * np.append(True, ~is_in_word))]
    is_cut = np.diff(held) != 0
    cells: Cells = defaultdict(list)
    for phrase in phrases_of(glyphs, places, is_cut):
        cells[int(held[places.searchsorted(phrase.places[0])])].append(phrase)
    if cut_words > 0.35 * len(cells) or not _is_table(slots, cells):
        return None
    rows = [row for row in slots.tolist() if not cells.keys().isdisjoint(row)]
    while len(set(rows[0])) == 1 and len(rows) > 2:  # A title in the table's frame goes above it.
        cells.pop(rows.pop(0)[0], None)
    top = min(phrase.y - phrase.height for phrases in cells.values() for phrase in phrases)
    header_rows = _count_header_rows(rows, cells)
    rows[header_rows:] = _unstacked(rows[header_rows:], cells, count(slots.size))
    return Grid((box[0], max(top, box[1]), box[2], box[3]), rows, contents_of(cells), header_rows)


def _edges(rules: list[Rule], crossing: list[Rule]) -> list[float]:
    """A table may be open at its sides, where the crossing rules then end."""
    edges = sorted({rule.at for rule in rules})
    start, end = min(rule.start for rule in crossing), max(rule.end for rule in crossing)
    return [start] * (start < edges[0] - 2 * SNAP) + edges + [end] * (end > edges[-1] + 2 * SNAP)


def _walls(rules: list[Rule], edges: list[float], crossing: list[float]) -> NDArray[np.bool_]:
    """Tell, for each edge and each slot along it, whether a rule is drawn there."""
    middles = (np.array(crossing[1:]) + crossing[:-1]) / 2
    walls = np.zeros((len(edges), len(middles)), bool)
    for rule in rules:
        walls[edges.index(rule.at)] |= (rule.start < middles) & (middles < rule.end)
    return walls


def _merged(at_left: NDArray[np.bool_], above: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Number the cells. A slot belongs with the one to its left, or above it, if no rule parts them."""
    slots = np.zeros((len(at_left), above.shape[1]), np.intp)
    spans: dict[tuple[int, int], int] = {}
    for row, walls in enumerate(at_left):
        starts = [0, *(np.flatnonzero(walls[1:-1]) + 1).tolist(), slots.shape[1]]
        spans = {
            span: spans[span]
            if span in spans and not above[row, slice(*span)].any()
            else row * slots.shape[1] + span[0]
            for span in pairwise(starts)
        }
        for (start, end), cell in spans.items():
            slots[row, start:end] = cell
    return slots


def _is_table(slots: NDArray[np.intp], cells: Cells) -> bool:
    rows = {cell // slots.shape[1] for cell in cells}
    columns = {cell % slots.shape[1] for cell in cells}
    side_by_side = sum(len(cells.keys() & set(row)) > 1 for row in slots[sorted(rows)].tolist())
    if len(rows) < 2 or len(cells) < 3 or side_by_side < 0.4 * len(rows):
        return False
    if len(cells) < _MIN_FILLED * len(np.unique(slots[np.ix_(sorted(rows), sorted(columns))])):
        return False
    # The top of a chart is empty, and a table has its headings there or in its first column.
    edges = (set(slots[0].tolist()), set(slots[1].tolist()), set(slots[:, 0].tolist()))
    if all(len(cells.keys() & edge) < max(2, len(edge) / 2) for edge in edges):
        return False
    stacks = [lines_of(phrases) for phrases in cells.values()]
    if any(len(stack) > _MAX_CELL_LINES for stack in stacks) and not any(map(_is_figures, stacks)):
        return False
    # Columns with no rule between them are left to the finder of open tables.
    crowded = sum(sum(bool(FIGURE.fullmatch(each.text)) for each in line) > 1 for s in stacks for line in s)
    return crowded < max(2, 0.1 * sum(map(len, stacks)))


def _is_figures(lines: list[list[CellPhrase]]) -> bool:
    return len(lines) > 1 and sum(bool(FIGURE.fullmatch(line[0].text)) for line in lines) > 0.7 * len(lines)


def _count_header_rows(rows: list[list[int]], cells: Cells) -> int:
    """A heading over several columns has their own headings under it, and a corner that is tall or blank."""
    depth = 1
    while depth < min(len(rows) - 1, 4):
        upper, lower = rows[depth - 1], rows[depth]
        is_divided = any(
            a == b and a in cells and c != d
            for (a, b), (c, d) in zip(pairwise(upper), pairwise(lower), strict=True)
        )
        has_corner = not set(rows[0]).isdisjoint(lower) or not (rows[0][0] in cells and lower[0] in cells)
        if not (is_divided and has_corner):
            break
        depth += 1
    return depth


def _unstacked(rows: list[list[int]], cells: Cells, numbers: Iterator[int]) -> list[list[int]]:
    """Part the rows that have no rule between them, which shows in figures that stand one above another."""
    heights = Counter(cell for row in rows for cell in set(row))
    parted = []
    for row in rows:
        stacks = {cell: lines_of(cells[cell]) for cell in row if cell in cells and heights[cell] == 1}
        tall = {cell: stack for cell, stack in stacks.items() if len(stack) > 1}
        depths = {len(stack) for stack in stacks.values()}
        is_whole_body = len(rows) == 1 and len(depths) == 1 and min(depths) > 2
        figures = [stack for stack in tall.values() if _is_figures(stack)]
        if len(tall) < 2 or not (is_whole_body or (figures and (row[0] in tall or len(figures) > 1))):
            parted.append(row)
            continue
        lines = lines_of([phrase for cell in tall for phrase in cells[cell]])
        owners = {id(phrase): cell for cell in tall for phrase in cells.pop(cell)}
        # A lone line that is level with one row belongs to it, unless it labels them all from the left.
        for cell in stacks.keys() - tall.keys() - {row[0]}:
            for phrase in cells.pop(cell):
                owners[id(phrase)] = cell
                min(lines, key=lambda line: abs(line[0].y - phrase.y)).append(phrase)
        for line in lines:
            renamed = {cell: next(numbers) for cell in set(owners.values())}
            for phrase in line:
                cells[renamed[owners[id(phrase)]]].append(phrase)
            parted.append([renamed.get(cell, cell) for cell in row])
    return parted
