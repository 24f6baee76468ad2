"""This module walks the objects that a page draws, to find the straight lines that may rule a table."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2
from pypdfium2 import raw

SNAP = 2.5  # Points within which lines count as meeting, or as one line. A double rule is 2 apart in TeX.

_THICKEST = 3.5  # Points. A thicker filled shape is shading.
_SHORTEST = 4  # Points. Word fills each crossing of two rules with a dot.
_MAX_SEGMENTS = 20_000  # Read on one page. More belong to a map or a plot.

Box = tuple[float, float, float, float]  # The least x and y, then the greatest.


class Rule(NamedTuple):
    at: float  # The y of a level rule, or the x of an upright one.
    start: float
    end: float


def drawn_lines(page: pypdfium2.PdfPage) -> list[Box]:
    """Return the boxes of the page's straight lines. On the way, make its text in missing fonts readable."""
    left, bottom, right, top = (ctypes.c_float() for _ in range(4))
    lines: list[Box] = []
    allowance = _MAX_SEGMENTS
    # These are PDFium's own calls: `get_objects` would add a third to the time of a page.
    objects = [raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page.raw))]
    layers = [(objects, pypdfium2.PdfMatrix())]
    for objects, matrix in layers:
        scale = max(map(abs, matrix.get()[:4]))
        for each in objects:
            if font := raw.FPDFTextObj_GetFont(each):
                if not raw.FPDFFont_GetIsEmbedded(font):
                    _outline_if_missing(each, left, bottom, right)
            elif (count := raw.FPDFPath_CountSegments(each)) > 0:
                raw.FPDFPageObj_GetBounds(each, left, bottom, right, top)
                width, height = right.value - left.value, top.value - bottom.value
                if max(width, height) * scale < _SHORTEST:
                    continue
                if count <= 5 and min(width, height) * scale <= _THICKEST:
                    lines.append(_moved((left.value, bottom.value, right.value, top.value), matrix))
                elif count <= allowance:
                    allowance -= count
                    lines += _straight_parts(each, count, matrix)
            elif (count := raw.FPDFFormObj_CountObjects(each)) > 0:
                inner = [raw.FPDFFormObj_GetObject(each, n) for n in range(count)]
                layers.append((inner, _matrix_of(each).multiply(matrix)))
    return lines


def _moved(box: Box, matrix: pypdfium2.PdfMatrix) -> Box:
    """Two corners are enough for a box that stays level, and take a third of the time of `on_rect`."""
    (x, y), (other_x, other_y) = matrix.on_point(box[0], box[1]), matrix.on_point(box[2], box[3])
    return min(x, other_x), min(y, other_y), max(x, other_x), max(y, other_y)


def _outline_if_missing(
    text: Any, left: ctypes.c_float, unused: ctypes.c_float, right: ctypes.c_float
) -> None:
    """PDFium skips text of no width, as a lone character is if neither file nor machine has its font."""
    raw.FPDFPageObj_GetBounds(text, left, unused, right, unused)
    if left.value != right.value:
        return
    raw.FPDFTextObj_SetTextRenderMode(text, raw.FPDF_TEXTRENDERMODE_STROKE)
    raw.FPDFPageObj_SetStrokeWidth(text, 1)
    raw.FPDFPageObj_Transform(text, 1, 0, 0, 1, 0, 0)  # This works its bounds out again.


def _matrix_of(drawn: Any) -> pypdfium2.PdfMatrix:
    raw.FPDFPageObj_GetMatrix(drawn, matrix := raw.FS_MATRIX())
    return pypdfium2.PdfMatrix.from_raw(matrix)


def _straight_parts(path: Any, count: int, outer: pypdfium2.PdfMatrix) -> Iterator[Box]:
    """Yield the level and upright sides of a stroked path, or the thin shapes of a filled one."""
    x, y, is_stroked = ctypes.c_float(), ctypes.c_float(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(path, ctypes.c_int(), is_stroked)
    if count <= 5 and not is_stroked:
        return
    matrix = _matrix_of(path).multiply(outer)
    shapes: list[list[tuple[float, float]]] = []
    for number in range(count):
        segment = raw.FPDFPath_GetPathSegment(path, number)
        if (kind := raw.FPDFPathSegment_GetType(segment)) == raw.FPDF_SEGMENT_BEZIERTO and (
            not is_stroked or number < 2 < count < 15
        ):
            return  # This is a letter's outline or a plot's dot.
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        if kind != raw.FPDF_SEGMENT_LINETO or not shapes:
            shapes.append([])
        shapes[-1].append(matrix.on_point(x.value, y.value))
    for points in [side for shape in shapes for side in pairwise(shape)] if is_stroked else shapes:
        xs, ys = zip(*points, strict=True)
        thickness, length = sorted((max(xs) - min(xs), max(ys) - min(ys)))
        if thickness <= (0.5 if is_stroked else _THICKEST) and length >= _SHORTEST:
            yield min(xs), min(ys), max(xs), max(ys)


def rules_of(lines: list[Box], upright: pypdfium2.PdfMatrix) -> tuple[list[Rule], list[Rule]]:
    """Return the level rules and the upright ones, with the pieces of each joined."""
    across, down = [], []
    for left, top, right, bottom in (_moved(line, upright) for line in lines):
        if right - left > bottom - top:
            across.append(Rule((top + bottom) / 2, left, right))
        else:
            down.append(Rule((left + right) / 2, top, bottom))
    return _joined(across), _joined(down)


def _joined(pieces: list[Rule]) -> list[Rule]:
    aligned: list[Rule] = []
    for piece in sorted(pieces):
        is_in_line = aligned and piece.at - aligned[-1].at <= SNAP
        aligned.append(Rule(aligned[-1].at, piece.start, piece.end) if is_in_line else piece)
    rules: list[Rule] = []
    for piece in sorted(aligned):
        if rules and piece.at == rules[-1].at and piece.start - rules[-1].end <= SNAP:
            rules[-1] = Rule(piece.at, rules[-1].start, max(piece.end, rules[-1].end))
        else:
            rules.append(piece)
    return rules
