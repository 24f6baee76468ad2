"""Writes rows of cells as tables. A sheet may also have titles, notes and several tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from extraction.document import Unreadable
from extraction.formats.sections import Written, escaped, paragraph

# anydoc parses 2 million XML nodes of one sheet at most, and a cell takes three.
MAX_CELLS = 500_000
# Rows times columns. A few cells far apart would otherwise make a vast table of blanks.
MAX_GRID = 4_000_000

_FIGURE = re.compile(r"\W{0,2}(?:[A-Z]{2}\$)?\d")

Row = Sequence[str]


def check_size(cells: int, grid: int = 0) -> None:
    if cells > MAX_CELLS or grid > MAX_GRID:
        raise Unreadable("too_many_cells", limit=f"{MAX_CELLS:,}", grid=f"{MAX_GRID:,}")


def table(texts: Sequence[Row], markdowns: Sequence[Row] | None = None) -> Written:
    """Write rows of equal length, less those rows and columns that are empty. The first is the header."""
    columns = [index for index, column in enumerate(zip(*texts, strict=True)) if any(column)]
    markdown, text = [], []
    for cells, marked in zip(texts, markdowns or texts, strict=True):
        if any(cells):
            shown = [marked[index] if markdowns else escaped(marked[index]) for index in columns]
            markdown.append("| " + " | ".join([cell.replace("|", "\\|") for cell in shown]) + " |")
            text.append(" | ".join([cells[index] for index in columns]).strip())
    markdown.insert(1, "|" + " --- |" * len(columns))
    return Written("\n".join(markdown), "\n".join(text))


def sheet_blocks(rows: Sequence[Row]) -> Iterator[Written]:
    """Write rows of equal length as people lay them out: each table under its titles."""
    for band in _bands(rows):
        titles = _count_titles(band)
        yield from (paragraph(" ".join(filter(None, row))) for row in band[:titles])
        yield table(band[titles:])


def _bands(rows: Sequence[Row]) -> list[list[Row]]:
    """An empty row may end a table or only space it out, so the rows below it decide."""
    bands: list[list[Row]] = []
    columns = range(0)
    for is_filled, group in groupby(rows, any):
        if is_filled:
            block = list(group)
            own = _columns(block)
            if bands and own[0] in columns and own[-1] in columns and not _has_a_header(block):
                bands[-1] += block
            else:
                bands.append(block)
                columns = own
    return bands


def _columns(rows: Sequence[Row]) -> range:
    filled = [index for index, column in enumerate(zip(*rows, strict=True)) if any(column)]
    return range(filled[0], filled[-1] + 1)


def _has_a_header(rows: Sequence[Row]) -> bool:
    """A header has words where the next row has figures, and no figure of its own."""
    head, below, *_rest = [*rows[_count_titles(rows) :][:2], (), ()]
    has_figures_below = any(above and _FIGURE.match(cell) for above, cell in zip(head, below, strict=False))
    return has_figures_below and not any(map(_FIGURE.match, head))


def _count_titles(rows: Sequence[Row]) -> int:
    """A title fills one cell above a wider table. So does the header of two columns whose corner is blank."""
    columns = _columns(rows)
    if len(columns) == 1:
        return len(rows) if len(rows) == 1 else 0
    for count, row in enumerate(rows):
        if sum(map(bool, row)) > 1 or (len(columns) == 2 and row[columns[1]]):
            return count
    return len(rows)
