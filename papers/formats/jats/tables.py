from collections.abc import Callable

from extraction.content.inline import Line
from extraction.content.outline import Box
from extraction.content.tables import HtmlTable, written
from papers.formats.jats.tree import Element

_MAX_PLACES_A_CELL = 50
_ORDER = {"thead": 0, "tfoot": 2}


def table_markdown(table: Element, line_of: Callable[[Element], Line]) -> str:
    rows = [cells for row in _rows(table) if (cells := row.xpath("td|th|entry"))]
    cells = [cell for row in rows for cell in row]
    lines = [line_of(cell) for cell in cells]
    numbers, columns = iter(range(len(cells))), _columns(table)
    boxes = [[Box("td", _spans(cell, columns), 0, next(numbers)) for cell in row] for row in rows]
    if len(rows) * max(map(len, rows), default=0) > _MAX_PLACES_A_CELL * len(cells):  # Nearly all padding.
        return "\n".join("| " + " | ".join(lines[box.first].markdown for box in row) for row in boxes)
    return written(HtmlTable(Box("table", {}, 0, 0), boxes), lambda box: lines[box.first]).markdown


def _rows(table: Element) -> list[Element]:
    rows = table.xpath("tr|*/tr|tgroup/*/row")
    return sorted(rows, key=lambda row: _ORDER.get(row.getparent().tag, 1))


def _columns(table: Element) -> dict[str, int]:
    return {column.get("colname"): number for number, column in enumerate(table.iter("colspec"))}


def _spans(cell: Element, columns: dict[str, int]) -> dict[str, str | None]:
    if cell.tag != "entry":
        return {"colspan": cell.get("colspan"), "rowspan": cell.get("rowspan")}
    first, last, more = (
        columns.get(cell.get("namest")),
        columns.get(cell.get("nameend")),
        cell.get("morerows", ""),
    )
    return {
        "colspan": None if first is None or last is None else str(last - first + 1),
        "rowspan": str(int(more[:6]) + 1) if more.isdecimal() else None,
    }
