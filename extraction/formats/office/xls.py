"""This module reads .xls (MS-XLS) with its dates as displayed. Its records are a type, a length and that many bytes."""

import struct
from collections.abc import Iterator

from extraction.document import Document, Unreadable
from extraction.formats.office.cell_dates import CellDates
from extraction.formats.office.cell_signs import signed_formats
from extraction.formats.office.compound import CompoundFile, packed
from extraction.formats.office.sheets import Sheet, workbook
from extraction.formats.office.writing import parsed

_BOF = 0x0809
_EOF = 0x000A
_FILE_PASS = 0x002F
_DATE_1904 = 0x0022
_FONT = 0x0031
_FORMAT = 0x041E
_XF = 0x00E0
_BOUND_SHEET = 0x0085
_ROW = 0x0208
_COLUMNS = 0x007D
_DRAWING = 0x00EC  # Pictures, charts, text boxes and notes.
_EXCEL_97 = b"\x00\x06"  # The version in the first record.


def read_xls(file: CompoundFile) -> Document:
    if not file.has("Workbook") and file.has("Book"):
        raise Unreadable("too_old")
    stream = file.stream("Workbook")
    head = list(_records(stream, 0))
    if any(kind == _FILE_PASS for kind, _data in head):
        raise Unreadable("locked_file")
    if stream[4:6] != _EXCEL_97:
        raise Unreadable("too_old")
    custom = {
        _number(data, 0): _string(data, 4, _number(data, 2)) or "General"
        for kind, data in head
        if kind == _FORMAT
    }
    dates = CellDates(
        custom,
        next((_string(data, 15, data[14]) for kind, data in head if kind == _FONT), ""),
        counts_from_1904=(_DATE_1904, b"\1\0") in head,
    )
    sheets = [_sheet(stream, data) for kind, data in head if kind == _BOUND_SHEET]
    mended = packed(
        {"Workbook": _with_formats(stream, head, signed_formats(custom) | dates.tagging_formats())}
    )
    return workbook(parsed(mended, "xlsx"), sheets, dates.restored, ())


def _records(stream: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    """Yield the records of the workbook's head or of one sheet, and of the charts inside it."""
    depth = 0
    while start + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, start)
        yield kind, stream[start + 4 : start + 4 + length]
        start += 4 + length
        depth += (kind == _BOF) - (kind == _EOF)
        if depth <= 0:
            return
    raise Unreadable("damaged_file")


def _sheet(stream: bytes, entry: bytes) -> Sheet:
    sheet = Sheet(_string(entry, 7, entry[6]))
    if entry[4] & 3:
        sheet.left_out.add("hidden_sheets")
        return sheet
    for kind, data in _records(stream, int.from_bytes(entry[:4], "little")):
        if (kind == _ROW and _number(data, 12) & 0x20) or (kind == _COLUMNS and _number(data, 8) & 1):
            sheet.left_out.add("hidden_cells")
        elif kind == _DRAWING and len(data) > 80:  # A shorter one is only the empty frame for them.
            sheet.left_out.add("drawings")
    return sheet


def _with_formats(stream: bytes, head: list[tuple[int, bytes]], formats: dict[int, str]) -> bytes:
    """Add formats after the workbook's own, which they then override, and move each sheet's offset along."""
    codes = (
        struct.pack("<HHB", number, len(code), 1) + code.encode("utf-16-le")
        for number, code in formats.items()
    )
    added = b"".join(_record(_FORMAT, code) for code in codes)
    records = [
        _record(kind, struct.pack("<I", int.from_bytes(data[:4], "little") + len(added)) + data[4:])
        if kind == _BOUND_SHEET
        else _record(kind, data)
        for kind, data in head
    ]
    rest = stream[sum(map(len, records)) :]
    records.insert(next((index for index, (kind, _data) in enumerate(head) if kind == _XF), 1), added)
    return b"".join(records) + rest


def _record(kind: int, data: bytes) -> bytes:
    return struct.pack("<HH", kind, len(data)) + data


def _number(data: bytes, start: int) -> int:
    return int.from_bytes(data[start : start + 2], "little")


def _string(data: bytes, start: int, length: int) -> str:
    """A flag before the characters says whether each takes two bytes."""
    width = 1 + (_number(data, start) & 1)
    return data[start + 1 : start + 1 + length * width].decode(
        "utf-16-le" if width == 2 else "latin-1", "replace"
    )
