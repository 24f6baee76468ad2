"""This module reads .xlsx with its values as displayed, and adds the charts, text boxes and notes that anydoc drops."""

import re
from collections.abc import Iterator
from xml.parsers import expat

from extraction.document import Document, Omission, Unreadable
from extraction.formats import grids
from extraction.formats.office.cell_dates import CellDates
from extraction.formats.office.cell_signs import signed_formats
from extraction.formats.office.charts import chart_blocks, format_cached_values
from extraction.formats.office.package import Element, Package, attribute, link_id, text_of
from extraction.formats.office.sheets import Sheet, workbook
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, parsed
from extraction.formats.office.xlsx_unseen import HiddenCells, remove_struck_text
from extraction.formats.sections import Written, paragraph

# A sheet is too large to be worth parsing twice, so it is only searched.
_UNCALCULATED = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_SHIFTS = {"superscript": RAISED, "subscript": LOWERED}


def read_xlsx(body: bytes) -> Document:
    package = Package(body)
    main = package.main_part("xl/workbook.xml")
    book = package.required_xml(main)
    parts = package.related(main, "worksheet") | package.related(main, "chartsheet")
    contents = [package.parts.get(name, b"") for name in parts.values()]
    grids.check_size(sum(content.count(b"</c>") + content.count(b":c>") for content in contents))
    format_cached_values(package)
    sheets = [
        _sheet(package, entry, parts.get(link_id(entry))) for entry in book.iterfind("{*}sheets/{*}sheet")
    ]
    dates = _tag_dates(package, main, attribute(book.find("{*}workbookPr"), "date1904") in ("1", "true"))
    for name in package.related(main, "sharedStrings").values():
        if name in package.parts and not _is_well_formed(package.parts[name]):
            raise Unreadable("damaged_file")  # Every cell with words would come out blank.
        _mark_shifts(package, name)
    omissions = [*package.picture_omissions()]
    if remove_struck_text(package, main, list(parts.values())):
        omissions.append(Omission("hidden_text"))
    return workbook(parsed(package.packed(), "xlsx"), sheets, dates.restored, omissions)


def _sheet(package: Package, entry: Element, part: str | None) -> Sheet:
    sheet = Sheet(entry.get("name", ""))
    content = package.parts.get(part or "", b"")
    if entry.get("state") in ("hidden", "veryHidden"):
        sheet.left_out.add("hidden_sheets")
    elif part is None or not _is_well_formed(content):  # anydoc would pass over it in silence.
        sheet.left_out.add("damaged_parts")
        package.parts.pop(part or "", None)
    else:
        hidden = HiddenCells(content)
        sheet.below = [block for block in _drawings_and_notes(package, part, hidden) if block.text]
        if hidden.exist:
            sheet.left_out.add("hidden_cells")
        if _has_uncalculated(content):
            sheet.left_out.add("uncalculated")
        _mark_shifts(package, part)
    return sheet


def _has_uncalculated(content: bytes) -> bool:
    """A program that writes formulas may leave their values to Excel. A formula may also give an empty string."""
    ends = (match.start() for match in _UNCALCULATED.finditer(content))
    return any(
        b't="str"' not in content[content.rfind(b"<c ", max(end - 9000, 0), end) : end] for end in ends
    )


def _is_well_formed(content: bytes) -> bool:
    try:
        return b"<!ENTITY" not in content and bool(expat.ParserCreate().Parse(content, True))
    except expat.ExpatError:
        return False


def _tag_dates(package: Package, main: str, counts_from_1904: bool) -> CellDates:
    name = next(iter(package.related(main, "styles").values()), "xl/styles.xml")
    if name not in package.parts:
        return CellDates({}, "", counts_from_1904=counts_from_1904)
    styles = package.required_xml(name)
    formats = styles.findall("{*}numFmts/{*}numFmt")
    custom = {int(each.get("numFmtId")): each.get("formatCode") or "General" for each in formats}
    font = attribute(styles.find("{*}fonts/{*}font/{*}name"), "val")
    dates = CellDates(custom, font, counts_from_1904=counts_from_1904)
    # Of two formats with one id, anydoc takes the later.
    styles.append(added := styles.makeelement(styles.tag.replace("styleSheet", "numFmts")))
    for number, code in (signed_formats(custom) | dates.tagging_formats()).items():
        added.append(added.makeelement(added.tag.removesuffix("s"), numFmtId=str(number), formatCode=code))
    package.replace(name, styles)
    return dates


def _mark_shifts(package: Package, name: str) -> None:
    if b"vertAlign" not in package.parts.get(name, b""):
        return
    root = package.required_xml(name)
    for mark in root.iterfind(".//{*}r/{*}rPr/{*}vertAlign"):
        if (shift := _SHIFTS.get(mark.get("val"))) and (text := mark.getparent().getnext()) is not None:
            text.text = f"{shift}{text.text or ''}{LEVEL}"
    package.replace(name, root)


def _drawings_and_notes(package: Package, part: str, hidden: HiddenCells) -> Iterator[Written]:
    for name in package.related(part, "drawing").values():
        if (drawing := package.xml(name)) is not None:
            boxes = (
                shape
                for shape in drawing.iter("{*}sp")
                if next(shape.iterancestors("{*}Fallback"), None) is None
            )
            yield from (paragraph("\n".join(map(text_of, box.iter("{*}p")))) for box in boxes)
        for chart in map(package.xml, package.related(name, "chart").values()):
            yield from () if chart is None else chart_blocks(chart)
    # A thread is also saved as an old note, behind an apology to old versions of Excel.
    threads = [
        each
        for name in package.related(part, "threadedComment").values()
        for each in _children(package, name, "{*}threadedComment")
    ]
    in_threads = {each.get("ref") for each in threads}
    notes = [(each.get("ref", ""), text_of(each, "{*}text")) for each in threads]
    for name in package.related(part, "comments").values():
        olds = (each for each in _children(package, name, "{*}comment") if each.get("ref") not in in_threads)
        notes += ((each.get("ref", ""), text_of(each)) for each in olds)
    yield from (paragraph(f"{cell}: {text}") for cell, text in notes if not hidden.include(cell))


def _children(package: Package, name: str, tag: str) -> list[Element]:
    return [] if (root := package.xml(name)) is None else list(root.iter(tag))
