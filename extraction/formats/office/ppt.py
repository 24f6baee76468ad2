"""This module reads .ppt (MS-PPT).

anydoc runs its slides together and flattens its tables, and no edit can mend that.
"""

import struct
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from extraction.document import Document, Omission, Unreadable
from extraction.formats import grids
from extraction.formats.office.compound import CompoundFile
from extraction.formats.office.slides import presentation
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, on_the_line
from extraction.formats.sections import Written, heading, paragraph

# Types of record.
_SLIDE = 0x03EF
_SLIDE_ENTRY = 0x03F3
_SHOW_SETTINGS = 0x03F9
_OUTLINE_REFERENCE = 0x0F9E
_TEXT_HEADER = 0x0F9F
_WIDE_TEXT = 0x0FA0
_TEXT_STYLES = 0x0FA1
_NARROW_TEXT = 0x0FA8
_SLIDE_LIST = 0x0FF0
_EMBEDDED = 0x0FCC
_GROUP = 0xF003
_SHAPE = 0xF004
_TEXT_BOX = 0xF00D
_ANCHOR = 0xF00F
_MORE_PROPERTIES = 0xF122
_IS_TABLE = 0x039F  # A property of a group of shapes.
_TITLES = (0, 6)  # Types of text.
_ENCRYPTED = b"\xdf\xc4\xd1\xf3"
# The bytes that each bit of a style's mask adds to it. Tab stops, at bit 20, give their own length.
_PARAGRAPH_FIELDS = {0xF: 2, 0xE0000: 2, 0x20: 4} | {
    1 << bit: 2 for bit in (4, 6, 7, 8, 10, 11, 12, 13, 14, 15, 16, 21)
}
_CHARACTER_FIELDS = {0xFFFF: 2, 1 << 18: 4} | {1 << bit: 2 for bit in (16, 17, 19, 21, 22, 23)}
_HAS_TABS = 1 << 20
_IS_SHIFTED = 1 << 19


class _Record(NamedTuple):
    kind: int
    instance: int
    is_container: bool
    data: memoryview


def read_ppt(file: CompoundFile) -> Document:
    user, stream = file.stream("Current User"), memoryview(file.stream("PowerPoint Document"))
    if user[12:16] == _ENCRYPTED:
        raise Unreadable("locked_file")
    try:
        root, objects = _objects(stream, _long(user, 16))
        slides, hidden = _slides(root, objects)
    except (struct.error, LookupError, StopIteration, RecursionError):
        raise Unreadable("damaged_file") from None
    omissions = [Omission("pictures")] if file.has("Pictures") and file.stream("Pictures") else []
    lists = (each for each in _records(root.data) if each.is_container)
    if any(record.kind == _EMBEDDED for each in lists for record in _records(each.data)):
        omissions.append(Omission("embedded"))
    return presentation(slides, hidden, omissions)


def _objects(stream: memoryview, edit: int) -> tuple[_Record, dict[int, _Record]]:
    """Return the presentation, and every object by its id. Each save appends changes, and the latest wins."""
    objects: dict[int, _Record] = {}
    root = _long(next(_records(stream[edit:])).data, 16)
    while edit:
        save = next(_records(stream[edit:])).data
        directory, position = next(_records(stream[_long(save, 12) :])).data, 0
        while position < len(directory):
            count, first = divmod(_long(directory, position), 1 << 20)
            for number, start in enumerate(struct.unpack_from(f"<{count}I", directory, position + 4), first):
                objects.setdefault(number, next(_records(stream[start:])))
            position += 4 + 4 * count
        edit = earlier if (earlier := _long(save, 8)) < edit else 0
    return objects[root], objects


def _slides(root: _Record, objects: dict[int, _Record]) -> tuple[dict[int, list[Written]], list[int]]:
    notes = {_long(entry.data, 12): _long(entry.data, 0) for entry, _outline in _listed(root, 2)}
    slides, hidden = {}, []
    for number, (entry, outline) in enumerate(_listed(root, 0), 1):
        slide = objects[_long(entry.data, 0)]
        own = {record.kind: record.data for record in _records(slide.data)}
        if _SHOW_SETTINGS in own and own[_SHOW_SETTINGS][10] & 4:
            hidden.append(number)
        slides[number] = list(_blocks(slide, outline))
        if page := objects.get(notes.get(_long(own[_SLIDE], 16), 0)):
            slides[number] += [
                Written("> " + each.markdown.replace("\n", "\n> "), each.text) for each in _blocks(page, [])
            ]
    return slides, hidden


def _listed(root: _Record, instance: int) -> list[tuple[_Record, list[list[_Record]]]]:
    """Return the entry of each slide or page of notes, with the texts that the outline holds for it."""
    entries: list[tuple[_Record, list[list[_Record]]]] = []
    lists = (each for each in _records(root.data) if (each.kind, each.instance) == (_SLIDE_LIST, instance))
    for record in (record for each in lists for record in _records(each.data)):
        if record.kind == _SLIDE_ENTRY:
            entries.append((record, []))
        elif record.kind == _TEXT_HEADER:
            entries[-1][1].append([record])
        elif entries and entries[-1][1]:
            entries[-1][1][-1].append(record)
    return entries


def _blocks(parent: _Record, outline: list[list[_Record]]) -> Iterator[Written]:
    for record in _records(parent.data):
        if record.kind == _TEXT_BOX:
            is_title, text = _text(record, outline)
            if text.strip() not in ("", "*"):  # A star stands for a slide's number or date.
                yield heading(text, 2) if is_title else paragraph(text)
        elif record.kind == _GROUP and _is_table(record):
            yield _table(record)
        elif record.is_container:
            yield from _blocks(record, outline)


def _is_table(group: _Record) -> bool:
    for record in _records(next(_records(group.data)).data):
        properties = (
            struct.iter_unpack("<HI", record.data[: 6 * record.instance])
            if record.kind == _MORE_PROPERTIES
            else ()
        )
        if any(name == _IS_TABLE and value & 1 for name, value in properties):
            return True
    return False


def _table(group: _Record) -> Written:
    """A table is a group of boxes, whose corners give the rows and columns."""
    cells = {}
    for shape in (each for each in _records(group.data) if each.kind == _SHAPE):
        own = {record.kind: record for record in _records(shape.data)}
        if _TEXT_BOX in own and _ANCHOR in own:
            cells[struct.unpack_from("<ii", own[_ANCHOR].data)] = " ".join(
                _text(own[_TEXT_BOX], [])[1].split()
            )
    lefts, tops = (sorted({corner[axis] for corner in cells}) for axis in (0, 1))
    grids.check_size(len(cells), len(lefts) * len(tops))
    return grids.table([[cells.get((left, top), "") for left in lefts] for top in tops])


def _text(box: _Record, outline: list[list[_Record]]) -> tuple[bool, str]:
    """Return whether the box is a title, and its text."""
    own = {record.kind: record.data for record in _records(box.data)}
    if _OUTLINE_REFERENCE in own:
        own = {record.kind: record.data for record in outline[_long(own[_OUTLINE_REFERENCE], 0)]}
    units = bytes(own.get(_WIDE_TEXT, b"")) or bytes(own.get(_NARROW_TEXT, b"")).decode("latin-1").encode(
        "utf-16-le"
    )
    with suppress(struct.error):  # A text needs no styles.
        units = b"".join(_with_shifts_marked(units, own.get(_TEXT_STYLES, memoryview(b""))))
    is_title = _TEXT_HEADER in own and own[_TEXT_HEADER][0] in _TITLES
    return is_title, on_the_line(units.decode("utf-16-le", "replace"))


def _with_shifts_marked(units: bytes, styles: memoryview) -> Iterator[bytes]:
    """The styles of the paragraphs come first, and then those of the runs. Each gives its length in characters."""
    position = done = 0
    while done < len(units) + 2:
        count, mask = struct.unpack_from("<I2xI", styles, position)
        position += 10 + sum(size for bits, size in _PARAGRAPH_FIELDS.items() if mask & bits)
        if mask & _HAS_TABS:
            after = 2 * sum(bool(mask & bits) for bits in (1 << 16, 0xE0000, 1 << 21))
            position += 2 + 4 * struct.unpack_from("<H", styles, position - after)[0]
        done += 2 * count
    done = 0
    while done < len(units):
        count, mask = struct.unpack_from("<II", styles, position)
        position += 8 + sum(size for bits, size in _CHARACTER_FIELDS.items() if mask & bits)
        height = struct.unpack_from("<h", styles, position - 2)[0] if mask & _IS_SHIFTED else 0
        run = units[done : (done := done + 2 * count)]
        shift = RAISED if height > 0 else LOWERED
        yield shift.encode("utf-16-le") + run + LEVEL.encode("utf-16-le") if height else run


def _records(data: memoryview) -> Iterator[_Record]:
    position = 0
    while position + 8 <= len(data):
        options, kind, length = struct.unpack_from("<HHI", data, position)
        yield _Record(kind, options >> 4, options & 0xF == 0xF, data[position + 8 : position + 8 + length])
        position += 8 + length


def _long(data: bytes | memoryview, start: int) -> int:
    return int(struct.unpack_from("<I", data, start)[0])
