"""This module writes a workbook of any format sheet by sheet, each under its name."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field

import anydoc

from extraction.document import Document, Omission, Place
from extraction.formats.grids import check_size, sheet_blocks
from extraction.formats.office.writing import BlockWriter, on_the_line, spread
from extraction.formats.sections import PlacedBlocks, Written, document_of, heading, joined
from extraction.metadata.strings import tidy


@dataclass
class Sheet:
    """This is what anydoc does not report about a sheet."""

    name: str
    # Codes of omissions. With "hidden_sheets", none of it is read.
    left_out: set[str] = field(default_factory=set)
    below: list[Written] = field(default_factory=list)  # Its charts and notes.
    hidden_columns: Collection[int] = ()  # Those that anydoc has not removed.


def workbook(
    source: anydoc.Document, sheets: list[Sheet], restored: Callable[[str], str], others: Iterable[Omission]
) -> Document:
    writer, tables = BlockWriter(source), _tables_by_name(source)
    sections, cells = [], 0
    for sheet in sheets:
        if "hidden_sheets" in sheet.left_out:
            continue
        rows = []
        # anydoc names the sheets only if it has several.
        if named := tables.get(tidy(sheet.name)) or (tables.get("") if _has_cells(sheet) else None):
            table = named.pop(0)
            rows = [[restored(_text(slot.cell, writer)) for slot in row] for row in table.grid]
            check_size(cells := cells + sum(len(row) - row.count("") for row in rows))
            spread(rows, table)
            rows = _squared(rows, sheet.hidden_columns)
        if blocks := [*sheet_blocks(rows), *sheet.below]:
            sections.append(PlacedBlocks(Place("sheet", tidy(sheet.name)), [heading(sheet.name, 2), *blocks]))
    return document_of(sections, omissions=writer.omissions([*_omissions(sheets), *others]))


def _has_cells(sheet: Sheet) -> bool:
    return "damaged_parts" not in sheet.left_out


def _omissions(sheets: list[Sheet]) -> Iterator[Omission]:
    for code in sorted({code for sheet in sheets for code in sheet.left_out}):
        yield Omission(
            code, {"names": tidy(", ".join(each.name for each in sheets if code in each.left_out))}
        )


def _tables_by_name(source: anydoc.Document) -> dict[str, list[anydoc.Table]]:
    """Two sheets' names may differ only in their spaces."""
    tables, name = dict[str, list[anydoc.Table]](), ""
    for block in source.blocks:
        if table := block.table:
            tables.setdefault(name, []).append(table)
        else:
            name = tidy("".join(inline.text or "" for inline in block.content or ()))
    return tables


def _text(cell: anydoc.Cell | None, writer: BlockWriter) -> str:
    if not (cell and (blocks := cell.blocks)):
        return ""
    content = blocks[0].content
    # Nearly every cell is one plain run, for which the writer would take several times as long.
    if len(blocks) == 1 and content and len(content) == 1 and (text := content[0].text):
        return " ".join(on_the_line(text).split())
    return " ".join(joined(writer.blocks(blocks)).text.split())


def _squared(rows: list[list[str]], hidden: Collection[int]) -> list[list[str]]:
    width = max(map(len, rows), default=0)
    check_size(0, width * len(rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    return (
        [[cell for index, cell in enumerate(row) if index not in hidden] for row in rows] if hidden else rows
    )
