"""This module writes rows of cells as tables. A sheet may also have titles, notes and several tables."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from extraction.document import Unreadable
from extraction.formats.sections import Written, escaped, paragraph

# anydoc parses 2 million XML nodes of one sheet at most, and a cell takes three.
MAX_CELLS = 500_000
# Rows times columns. A few cells far apart would otherwise make a vast table of blanks.
MAX_GRID = 4_000_000

_MAX_TITLE_LINES = 3  # A longer column above a table is a list of its own. Chosen by judgement.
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
    bands = _bands(rows)
    for band in bands:
        is_heading = band is not bands[-1] and len(band) <= _MAX_TITLE_LINES and len(_columns(band)) == 1
        titles = len(band) if is_heading else _count_titles(band)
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
    if len(body := rows[_count_titles(rows) :]) < 2:
        return False
    head, below = body[:2]
    has_figures_below = any(above and _FIGURE.match(cell) for above, cell in zip(head, below, strict=True))
    return has_figures_below and not any(map(_FIGURE.match, head))


def _count_titles(rows: Sequence[Row]) -> int:
    """A title fills one cell above a wider table. So does the header of two columns whose corner is blank."""
    columns = _columns(rows)
    if len(columns) == 1:
        return len(rows) if len(rows) == 1 else 0
    for count, row in enumerate(rows):
        filled = list(filter(None, row))
        if filled[0].endswith((":", "：")) and len(filled) < len(columns):  # Such as "Exported:, 2024-05-07".
            continue
        if len(filled) > 1 or (len(columns) == 2 and row[columns[1]]):
            return count
    return len(rows)
