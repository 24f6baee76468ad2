"""This module tells tables of data from tables that lay out a page, and writes the first kind."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from extraction.content.inline import Line
from extraction.content.outline import HEADINGS, PREFORMATTED, Box, Outline

_MAX_COLUMNS = 64
_MAX_CELL_BLOCKS = 8
_MAX_CELL_CHARACTERS = 500
# A merged cell is repeated in each place that it covers, so that every row can be read alone. A long one is not.
_MAX_REPEATED = 60
_MAX_PLACES_A_CELL = 8
_EMPTY = Line("", "")


@dataclass
class HtmlTable:
    box: Box
    rows: list[list[Box]] = field(default_factory=list)
    lays_out: bool = False

    @property
    def blocks(self) -> range:
        """These are the blocks of the cells. A caption comes before them."""
        return range(self.rows[0][0].first, self.rows[-1][-1].end)


def data_tables(outline: Outline) -> list[HtmlTable]:
    tables: dict[int, HtmlTable] = {}
    around: list[HtmlTable | None] = []
    for index, box in enumerate(outline.boxes):
        table = around[box.parent] if index else None
        if table:
            _add(table, box)
        if box.tag == "table":
            table = tables[index] = HtmlTable(box)
        around.append(table)
    for table in tables.values():
        table.rows = [row for row in table.rows if row]
    return [table for table in tables.values() if _holds_data(table, outline)]


def _add(table: HtmlTable, box: Box) -> None:
    if box.tag == "tr":
        table.rows.append([])
    elif box.tag in ("td", "th") and table.rows:
        table.rows[-1].append(box)
    elif box.tag in ("table", "form", "h1") or box.tag in PREFORMATTED:
        table.lays_out = True
    elif box.tag in HEADINGS and table.rows and table.rows[0]:
        table.lays_out |= table.rows[0][0].tag != "th"


def _holds_data(table: HtmlTable, outline: Outline) -> bool:
    if table.lays_out or table.box.attributes.get("role") in ("presentation", "none"):
        return False
    filled = [[cell for cell in row if cell.end > cell.first] for row in table.rows]
    cells = [cell for row in filled for cell in row]
    wide_rows = sum(len(row) > 1 for row in filled)
    if not wide_rows or len(filled) < 2 or max(map(len, table.rows)) > _MAX_COLUMNS:
        return False
    if sum(cell.end - cell.first for cell in cells) != len(table.blocks):
        return False  # Some text is in no cell.
    if sum(cell.tag == "th" for cell in cells) > 1:
        return True
    return wide_rows > 1 and all(_is_brief(cell, outline) for cell in cells)


def _is_brief(cell: Box, outline: Outline) -> bool:
    if cell.end - cell.first > _MAX_CELL_BLOCKS:
        return False
    blocks = outline.blocks[cell.first : cell.end]
    is_menu = len(blocks) > 1 and all(block.runs[0][2] is not None for block in blocks)
    return not is_menu and sum(len(block.text) for block in blocks) <= _MAX_CELL_CHARACTERS


def written(table: HtmlTable, line_of: Callable[[Box], Line]) -> Line:
    lines = [[line_of(cell) for cell in row] for row in table.rows]
    grid = [row for row in _grid(table, lines) if any(cell.text for cell in row.values())]
    columns = sorted({column for row in grid for column, cell in row.items() if cell.text})
    if not grid:
        return _EMPTY
    # A short row needs no padding, but the header sets the width.
    cells = [[row.get(c, _EMPTY).markdown.replace("|", "\\|") for c in columns] for row in grid]
    cells.insert(1, ["---"] * len(columns))
    text = [" ".join(cell.text for cell in row if cell.text) for row in lines]
    return Line("\n".join(f"| {' | '.join(row)} |" for row in cells), "\n".join(filter(None, text)))


def _grid(table: HtmlTable, lines: list[list[Line]]) -> Iterator[dict[int, Line]]:
    hanging: dict[int, tuple[int, Line]] = {}  # By column: the last row that a cell from above covers.
    repeats = _MAX_PLACES_A_CELL * sum(map(len, table.rows))
    for number, (cells, texts) in enumerate(zip(table.rows, lines, strict=True)):
        hanging = {column: held for column, held in hanging.items() if held[0] >= number}
        row = {column: line if repeats > 0 else _EMPTY for column, (_, line) in hanging.items()}
        repeats -= len(row)
        column = 0
        for cell, line in zip(cells, texts, strict=True):
            while column in row:
                column += 1
            copy = line if len(line.text) <= _MAX_REPEATED else _EMPTY
            width = max(min(_span(cell, "colspan") or 1, _MAX_COLUMNS - column), 1)
            last_row = number + (_span(cell, "rowspan") or len(lines)) - 1
            # A cell across the whole table is a title or a note, and is said once.
            beside = copy if len(cells) > 1 and width <= _MAX_PLACES_A_CELL else _EMPTY
            for place in range(column, column + width):
                row[place] = line if place == column else beside
                if last_row > number and place < _MAX_COLUMNS:
                    hanging[place] = (last_row, copy if place == column else beside)
        yield row


def _span(cell: Box, name: str) -> int:
    value = (cell.attributes.get(name) or "").strip()
    return int(value[:6]) if value.isdecimal() else 1
