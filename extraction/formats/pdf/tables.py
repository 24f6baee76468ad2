"""This module marks the glyphs that tables hold, and then writes each table as one run."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain, count, pairwise
from statistics import median

from extraction.formats import grids
from extraction.formats.pdf.boxed_tables import boxed_tables
from extraction.formats.pdf.cells import FIGURE, Grid
from extraction.formats.pdf.characters import Glyphs, letters_of, spaced_text
from extraction.formats.pdf.columns import cell_lines
from extraction.formats.pdf.direction import is_right_to_left
from extraction.formats.pdf.drawing import Rule
from extraction.formats.pdf.glyphs import MARGIN, Run
from extraction.formats.pdf.open_tables import open_tables
from extraction.formats.pdf.paragraphs import cell_text
from extraction.formats.sections import escaped

_MAX_REPEATED = 80  # Characters. A longer merged cell is a note, and is said once.
_MANY_FIGURES = re.compile(r"(?:\d\.\d+\** ){3}")


def find_tables(glyphs: Glyphs, across: list[Rule], down: list[Rule]) -> list[Grid]:
    """Return the page's tables, with their cells numbered from 1 and each glyph's `cell` set to match."""
    if len(across) < 2:
        return []
    found, numbers = [], count(1)
    for grid in chain(boxed_tables(glyphs, across, down), open_tables(glyphs, across)):
        if _is_chart(grid, glyphs):
            continue
        renamed = {cell: next(numbers) for cell in grid.contents}
        for cell, places in grid.contents.items():
            glyphs["cell"][places] = renamed[cell]
        found.append(replace(grid, slots=[[renamed.get(cell, 0) for cell in row] for row in grid.slots]))
    return found


def _is_chart(grid: Grid, glyphs: Glyphs) -> bool:
    """A table's figures have one column each, and one to a cell. The labels of a chart do not."""
    wide = {
        cell for row in grid.slots for cell, beside in pairwise(row) if cell == beside
    } & grid.contents.keys()
    figures = sum(bool(FIGURE.fullmatch(letters_of(glyphs[grid.contents[cell]]))) for cell in wide)
    crowded = sum(
        bool(_MANY_FIGURES.search(spaced_text(glyphs[own])))
        for own in grid.contents.values()
        if len(own) > 15
    )
    return max(figures, 2 * crowded) > max(4, 0.35 * len(grid.contents))


def with_tables(runs: list[Run], tables: list[Grid], page_height: float) -> list[Run]:
    held = defaultdict(list)
    for run in runs:
        held[run.cell].append(run)
    kept = held.pop(0, [])
    for grid in tables:
        if cells := {cell: held[cell] for row in grid.slots for cell in row if cell in held}:
            table = grids.table(
                *_rows(grid, {cell: cell_text(cell_lines(own)) for cell, own in cells.items()})
            )
            size = median(own[0].size for own in cells.values())
            left, top, right, bottom = grid.box
            in_margin = bottom < MARGIN * page_height or top > (1 - MARGIN) * page_height
            kept.append(Run(table.text, left, right, top + size, size, in_margin, is_level=True, table=table))
    return kept


def _rows(grid: Grid, texts: dict[int, str]) -> tuple[list[list[str]], list[list[str]]]:
    """Return the rows as text, which has a merged cell once, and as Markdown, where each row can be read alone."""
    slots = [row[::-1] for row in grid.slots] if is_right_to_left("".join(texts.values())) else grid.slots
    unsaid = dict(texts)
    plain, marked = [], []
    for row in slots:
        plain.append(once := [unsaid.pop(cell, "") for cell in row])
        is_note = len(set(row)) == 1
        repeated = (texts.get(cell, "") for cell in row)
        marked.append(
            [
                a or (b if len(b) <= _MAX_REPEATED and not is_note else "")
                for a, b in zip(once, repeated, strict=True)
            ]
        )
    for rows in (plain, marked):  # Markdown has one row of headings.
        columns = zip(*rows[: grid.header_rows], strict=True)
        rows[: grid.header_rows] = [[" ".join(dict.fromkeys(filter(None, column))) for column in columns]]
    return plain, [[escaped(text) for text in row] for row in marked]
