"""This module finds the tables that have level rules only, as most in papers do. White space divides their columns.

Such a table has rules of one width above it and below it, and usually under its headings.
The limits here were chosen by judgement.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise, takewhile
from statistics import median
from typing import NamedTuple

from extraction.formats.pdf.alignment import (
    Line,
    Row,
    Span,
    columns_under,
    covered_by,
    headings,
    parted,
    spans_of,
    table_columns,
)
from extraction.formats.pdf.cells import (
    FIGURE,
    Grid,
    Places,
    contents_of,
    glyphs_within,
    lines_of,
    phrases_of,
)
from extraction.formats.pdf.characters import Glyphs
from extraction.formats.pdf.drawing import SNAP, Rule

_NARROWEST = 60  # Points. A shorter rule underlines a word or divides a fraction.
_MAX_RULES = 500  # On one page. A chart's hatching has more.
_MAX_HEADER_LINES = 6
_MAX_BLANK = 4  # Heights of a line, between two lines of a table.
_PROSE = 14  # Heights of a line. A column whose usual phrase is wider holds sentences.
_CAPTION = re.compile(
    r"(?:Table|TABLE|Tab\.|Figure|Fig\.|Algorithm|Example|Listing|[续續附]?[表图圖])[A-Z]?[\dIVX]"
)


class _Band(NamedTuple):
    """This is the text between two rules."""

    top: Rule
    bottom: Rule
    lines: list[Line]


def open_tables(glyphs: Glyphs, across: list[Rule]) -> Iterator[Grid]:
    if len(across) > _MAX_RULES:
        return
    for rules in _of_one_width(across):
        bands = [_band(glyphs, top, bottom) for top, bottom in pairwise(rules)]
        for is_tabular, group in groupby(bands, _may_be_rows):
            filled = [band for band in group if band and band.lines] if is_tabular else []
            while filled and not _has_cells(filled[-1]):
                filled.pop()
            while filled and not _has_cells(filled[0]):
                filled.pop(0)
            if len(filled) > 1 and (grid := _grid(glyphs, filled, across)):
                yield grid
        for band in bands:
            if band and (halves := _head_and_body(glyphs, band)) and (grid := _grid(glyphs, halves, across)):
                yield grid


def _of_one_width(across: list[Rule]) -> list[list[Rule]]:
    sets: list[list[Rule]] = []
    for rule in (rule for rule in across if rule.end - rule.start >= _NARROWEST):
        for rules in sets:
            if max(abs(rules[0].start - rule.start), abs(rules[0].end - rule.end)) <= 2 * SNAP:
                rules.append(rule)
                break
        else:
            sets.append([rule])
    return sorted(
        (rules for rules in sets if len(rules) > 1), key=lambda rules: rules[0].start - rules[0].end
    )


def _band(glyphs: Glyphs, top: Rule, bottom: Rule) -> _Band | None:
    """Return nothing if another table lies between the rules."""
    places = glyphs_within(glyphs, (top.start - SNAP, top.at, top.end + SNAP, bottom.at))
    return None if glyphs["cell"][places].any() else _Band(top, bottom, lines_of(phrases_of(glyphs, places)))


def _may_be_rows(band: _Band | None) -> bool:
    if band is None:
        return False
    top, bottom, lines = band
    height = median(line[0].height for line in lines) if lines else SNAP
    levels = [top.at, *(line[0].y for line in lines), bottom.at]
    if any(b - a > _MAX_BLANK * height for a, b in pairwise(levels)):
        return False
    if len(lines) > 1 and len(lines[-1]) == 1 and lines[-1][0].height > 1.1 * lines[-2][0].height:
        return False  # The rule underlines the heading of the next section.
    if any(_CAPTION.match(line[0].text) and len(line) < 3 for line in lines):
        return False
    return (
        len(lines) < 2 or len(spans_of(lines)) > 1 or 2 * sum(len(line) > 1 for line in lines) >= len(lines)
    )


def _head_and_body(glyphs: Glyphs, band: _Band) -> list[_Band]:
    """Split a band with no rule under its headings, if it has a line of words over lines of figures."""
    lines = list(takewhile(lambda line: len(line) > 2, band.lines))
    has_figures = [any(FIGURE.fullmatch(phrase.text) for phrase in line) for line in lines]
    if (
        len(lines) < 4
        or has_figures[0]
        or not all(has_figures[1:])
        or glyphs["cell"][lines[0][0].places].any()
    ):
        return []
    if len(lines[0]) < max(map(len, lines)):
        return []
    end = band.bottom._replace(at=lines[-1][0].y)
    return [_Band(band.top, band.top, lines[:1]), _Band(band.top, end, lines[1:])]


def _has_cells(band: _Band) -> bool:
    return any(len(line) > 1 for line in band.lines)


def _grid(glyphs: Glyphs, bands: list[_Band], across: list[Rule]) -> Grid | None:
    head, *rest = bands
    is_worded = not any(FIGURE.fullmatch(phrase.text) for phrase in rest[0].lines[0])
    if (
        rest[1:]
        and len(rest[0].lines) == 1
        and is_worded
        and len(rest[0].lines[0]) > max(map(len, head.lines))
    ):
        head = _Band(head.top, rest[0].bottom, head.lines + rest.pop(0).lines)  # The headings have two tiers.
    body = [line for band in rest for line in band.lines]
    is_form = any(phrase.text.endswith((":", "：")) for phrase in head.lines[0])
    if len(head.lines) > _MAX_HEADER_LINES or is_form:
        return None
    columns = table_columns(body)
    for line in (head.lines[-1], *(line for line in body if len(line) > 1)):
        line[:] = [part for phrase in line for part in parted(glyphs, phrase, columns)]
    # A column may be blank all the way down, with only its heading to show it.
    blank = [phrase for phrase in head.lines[-1] if not covered_by(columns, phrase.left, phrase.right)]
    if len(head.lines[-1]) > len(columns):
        columns = sorted(columns + [(phrase.left, phrase.right) for phrase in blank])
    if not _is_table(head.lines, body, columns):
        return None
    inner = [rule for rule in across if head.top.at < rule.at < head.bottom.at]
    rows = [headings(line, columns, inner, is_last=line is head.lines[-1]) for line in head.lines]
    is_each_ruled = len(rest) > 2 and median(len(band.lines) for band in rest) < 4
    for band in rest:
        for line in band.lines:
            row = [
                (phrase, columns_under(phrase, columns)[: 1 if len(line) == 1 else None]) for phrase in line
            ]
            if line is not band.lines[0] and _wraps(row, rows[-1], is_each_ruled=is_each_ruled):
                rows[-1] += row
            else:
                rows.append(row)
    box = head.top.start, head.top.at, head.top.end, bands[-1].bottom.at
    return Grid(box, *_cells(rows, len(columns)), len(head.lines))


def _cells(rows: list[Row], width: int) -> tuple[list[list[int]], dict[int, Places]]:
    slots = [[number * width + column for column in range(width)] for number in range(len(rows))]
    cells = defaultdict(list)
    for slot_row, row in zip(slots, rows, strict=True):
        for phrase, covered in row:
            cells[cell := slot_row[covered[0]]].append(phrase)
            for column in covered:
                slot_row[column] = slot_row[column] if slot_row[column] in cells else cell
    return slots, contents_of(cells)


def _is_table(head: list[Line], body: list[Line], columns: list[Span]) -> bool:
    rows = [line for line in body if len(line) > 1]
    if len(columns) < 2 or len(rows) < 0.4 * len(body):
        return False
    phrases = [phrase for line in rows for phrase in line]
    places = [columns_under(phrase, columns) for phrase in phrases]
    # Two phrases in one cell, or one in two, mean that the columns are not real.
    shared = sum(len(line) - len({columns_under(phrase, columns)[0] for phrase in line}) for line in rows)
    if shared + sum(len(place) > 1 for place in places) > 0.15 * len(phrases):
        return False
    headed = {column for line in head for phrase in line for column in columns_under(phrase, columns)}
    if 2 * len(headed) < len(columns):
        return False
    if sum(bool(FIGURE.fullmatch(phrase.text)) for phrase in phrases) > 0.25 * len(phrases):
        return True
    is_prose = sum(phrase.right - phrase.left > _PROSE * phrase.height for phrase in phrases) > 0.3 * len(
        phrases
    )
    return len(rows) > 1 and not (is_prose and (len(columns) == 2 or len(headed) < len(columns)))


def _wraps(row: Row, above: Row, *, is_each_ruled: bool) -> bool:
    """Tell whether a line only carries on the cells of the row above it."""
    own, taken = ({place[0] for _, place in each} for each in (row, above))
    figures = {place[0] for phrase, place in row if FIGURE.fullmatch(phrase.text)}
    if is_each_ruled:
        return figures.isdisjoint(taken)
    goes_on = 0 not in own or row[0][0].text[0].islower()
    return not figures and own < taken and goes_on and (0 in own or len(own) <= len(taken) / 2)
