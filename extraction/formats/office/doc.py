"""This module reads .doc (MS-DOC). Alone, anydoc would show hidden and deleted text, and write 105 for 10⁵ and 第2條
for 第二條.

Everything in such a file is found by its offset, so each edit here keeps the length of what it changes.
"""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator

from extraction.content.scripts import shifted
from extraction.document import Document, Omission, Unreadable
from extraction.formats.office.compound import CompoundFile, packed
from extraction.formats.office.numerals import tagged
from extraction.formats.office.writing import flowing_document, parsed

_WORD_97 = 0xC0  # The least version in the file's header.
_IS_ENCRYPTED = 0x0100
_USES_TABLE_1 = 0x0200
# These offsets in the header hold where something starts in the table stream, and its length.
_CHARACTER_PAGES = 0x00FA
_PIECES = 0x01A2
_LISTS = 0x02E2
_LIST_OVERRIDES = 0x02EA
# These offsets hold how many characters a part has. An empty part may have a few paragraph marks.
_LEFT_OUT = {"running_heads": (0x54, 20), "comments": (0x5C, 0), "text_boxes": (0x64, 2)}
# A phonetic guide is a field that overstrikes its character: EQ \o\ad(\s\up 9(guide),character).
_OVERSTRUCK = re.compile(
    "\x13 ?EQ [^\x13-\x15]{0,300}\\\\o[^\x13-\x15]{0,300}[,;]([^\x13-\x15,;()]{1,50})\\) ?\x14?\x15"
)
_PAGE = 512  # Bytes.
# Properties of characters.
_DELETED = 0x0800
_STRUCK = 0x0837
_HIDDEN = 0x083C
_SHIFT = 0x2A48
_SYMBOL = 0x6A09  # The run is "(", and this has the sign that it stands for.
_OPERAND_BYTES = (1, 1, 2, 4, 2, 2, 0, 3)  # By a property's top three bits; 0 if a length comes first.


def read_doc(file: CompoundFile) -> Document:
    text = bytearray(file.stream("WordDocument"))
    version, flags = struct.unpack_from("<2xH6xH", text)
    if flags & _IS_ENCRYPTED or version < _WORD_97:
        raise Unreadable("locked_file" if flags & _IS_ENCRYPTED else "too_old")
    name = "1Table" if flags & _USES_TABLE_1 else "0Table"
    table = bytearray(file.stream(name))
    omissions = [Omission(code) for code, (start, empty) in _LEFT_OUT.items() if _long(text, start) > empty]
    omissions += [Omission("embedded")] * (file.has("ObjectPool") and _mentions(text, " EMBED "))
    try:
        _tag_numerals(text, table)
        omissions += [*_mend_characters(text, table), *_mend_fields(text)]
    except (struct.error, IndexError):
        raise Unreadable("damaged_file") from None
    streams = {"WordDocument": bytes(text), name: bytes(table)} | (
        {"Data": file.stream("Data")} if file.has("Data") else {}
    )
    return flowing_document(parsed(packed(streams), "doc"), omissions)


def _tag_numerals(text: bytearray, table: bytearray) -> None:
    start, length = struct.unpack_from("<II", text, _LISTS)
    if not length:
        return
    entries = [start + 2 + 28 * index for index in range(struct.unpack_from("<H", table, start)[0])]
    position, styles = start + 2 + 28 * len(entries), {}
    for entry in entries:
        for level in range(1 if table[entry + 26] & 1 else 9):
            styles[_long(table, entry), level] = table[position + 4]
            position = _tag_level(table, position)
    start, length = struct.unpack_from("<II", text, _LIST_OVERRIDES)
    count = min(_long(table, start), length // 16) if length else 0
    position = start + 4 + 16 * count
    for entry in range(start + 4, start + 4 + 16 * count, 16):
        position += 4
        for _ in range(table[entry + 12]):
            flags = table[position + 4]
            _tag(table, position, styles.get((_long(table, entry), flags & 0x0F), 0))
            position = _tag_level(table, position + 8) if flags & 0x20 else position + 8


def _tag_level(table: bytearray, start: int) -> int:
    """Return where the next level starts."""
    _tag(table, start, table[start + 4])
    label = start + 28 + table[start + 24] + table[start + 25]
    return label + 2 + 2 * int(struct.unpack_from("<H", table, label)[0])


def _tag(table: bytearray, start: int, style: int) -> None:
    if number := tagged(_long(table, start), style):
        struct.pack_into("<I", table, start, number)


def _mend_characters(text: bytearray, table: bytearray) -> Iterator[Omission]:
    pieces = _pieces(text, table)
    for start, end, properties in _runs(text, table):
        encoding = pieces[max(bisect_right(pieces, (start, "~")) - 1, 0)][1]
        for position in properties:
            code, value = struct.unpack_from("<HB", text, position)
            if code in (_DELETED, _HIDDEN) and value in (1, 0x81):
                struct.pack_into("<HB", text, position, _STRUCK, 1)  # The writer drops struck text.
            elif code == _SYMBOL and encoding == "utf-16-le":
                text[start:end] = text[start:end].replace(b"(\0", text[position + 4 : position + 6])
            elif code == _SYMBOL:
                yield Omission("symbols")
            elif code == _SHIFT and value:
                run = text[start:end].decode(encoding, "replace")
                written = shifted(run, is_raised=value == 1, is_link=False)
                if (
                    len(written) == len(run)
                    and written.encode(encoding, "replace").decode(encoding) == written
                ):
                    text[start:end] = written.encode(encoding).ljust(end - start, b"\0")[: end - start]
                elif any(map(str.isalnum, run)):
                    yield Omission("shifted_text")


def _mend_fields(text: bytearray) -> Iterator[Omission]:
    if _mentions(text, "FORMCHECKBOX") or _mentions(text, "FORMDROPDOWN"):
        yield Omission("form_fields")
    units = "".join(map(chr, memoryview(text[: len(text) & ~1]).cast("H"))) if _mentions(text, "EQ ") else ""
    for field in _OVERSTRUCK.finditer(units):
        base = field[1].ljust(len(field[0]), "\u200b")  # anydoc drops zero-width spaces.
        text[2 * field.start() : 2 * field.end()] = base.encode("utf-16-le", "surrogatepass")
        yield Omission("phonetic_guides")


def _mentions(text: bytearray, word: str) -> bool:
    return word.encode() in text or word.encode("utf-16-le") in text


def _runs(text: bytearray, table: bytearray) -> Iterator[tuple[int, int, list[int]]]:
    """Yield where each formatted run's characters start and end, and where each of its properties is."""
    start, length = struct.unpack_from("<II", text, _CHARACTER_PAGES)
    count = max(length - 4, 0) // 8
    for number in dict.fromkeys(struct.unpack_from(f"<{count}I", table, start + 4 * count + 4)):
        page = (number & 0x3FFFFF) * _PAGE
        runs = text[page + _PAGE - 1]
        edges = struct.unpack_from(f"<{runs + 1}I", text, page)
        for index, offset in enumerate(text[page + 4 * runs + 4 : page + 5 * runs + 4]):
            if offset:
                yield edges[index], edges[index + 1], list(_properties(text, page + 2 * offset))


def _properties(text: bytearray, start: int) -> Iterator[int]:
    position, end = start + 1, start + 1 + text[start]
    while position + 3 <= end:
        yield position
        position += 2 + (_OPERAND_BYTES[text[position + 1] >> 5] or 1 + text[position + 2])


def _pieces(text: bytearray, table: bytearray) -> list[tuple[int, str]]:
    """Return where each piece of the text starts, with its encoding."""
    position = _long(text, _PIECES)
    while table[position] == 1:
        position += 3 + struct.unpack_from("<H", table, position + 1)[0]
    count = (_long(table, position + 1) - 4) // 12
    places = (_long(table, position + 11 + 4 * count + 8 * index) for index in range(count))
    return sorted(
        ((place & 0x3FFFFFFF) // 2, "cp1252") if place >> 30 else (place, "utf-16-le") for place in places
    )


def _long(data: bytearray, start: int) -> int:
    return int(struct.unpack_from("<I", data, start)[0])
