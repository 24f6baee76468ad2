"""This module turns the lines that OCR found on a page into paragraphs, with the PDF reader's rules for reading
order.
"""

import math

import numpy as np

from extraction.document import ScannedText, Unreadable
from extraction.formats.pdf import written
from extraction.formats.pdf.columns import lines_in_order
from extraction.formats.pdf.glyphs import Run
from extraction.formats.pdf.paragraphs import headings_among, paragraphs_of
from extraction.ocr.pixels import page_image
from extraction.ocr.recognition import ReadLine, read_lines, sides
from retrieval.visible import visible

_LEAST_CONFIDENCE = 0.5  # rapidocr's own default, under which a line is dropped.
_LEGIBLE = 0.8  # The least mean confidence of a page, with each line weighted by its length.
_BODY_POINTS = 10.0  # The PDF reader measures in points, so the page is scaled to give its text this size.
_EMS_A_BOX = 1.25  # The height of a line's box.
_SAME_SIZE = 1.35  # Boxes of one font differ by up to this factor, with the letters that are in them.


def read_scanned_page(body: bytes, number: int) -> ScannedText:
    lines = read_lines(page_image(body, number))
    if not lines:
        return ScannedText("", "")
    lengths = np.maximum(*sides(np.array([line.corners for line in lines])))
    if np.average([line.confidence for line in lines], weights=lengths) < _LEGIBLE:
        raise Unreadable("illegible")
    runs = _runs([line for line in lines if visible(line.text) and line.confidence >= _LEAST_CONFIDENCE])
    paragraphs = paragraphs_of([lines_in_order(runs)])
    marks = ["## " * is_heading for is_heading in headings_among(paragraphs, _BODY_POINTS)]
    markdown, _starts = written(paragraphs, marks, 1, escape=True)
    return ScannedText(markdown, written(paragraphs, [""] * len(marks), 1, escape=False)[0])


def _runs(lines: list[ReadLine]) -> list[Run]:
    boxes = _straightened(np.array([line.corners for line in lines]))
    widths, heights = sides(boxes)
    thicknesses = np.minimum(widths, heights)
    usual = np.median(np.repeat(thicknesses, [len(line.text) for line in lines]))
    scale = _BODY_POINTS * _EMS_A_BOX / usual
    runs = []
    for line, box, width, height in zip(lines, boxes * scale, widths, heights, strict=True):
        is_level = len(line.text) < 3 or width > height
        ratio = (height if is_level else width) / usual
        size = _BODY_POINTS * (1 if 1 / _SAME_SIZE < ratio < _SAME_SIZE else float(ratio))
        margin = min(size * (_EMS_A_BOX - 1) / 2, width * scale / 4)
        left, right = float(box[:, 0].min() + margin), float(box[:, 0].max() - margin)
        runs.append(
            Run(visible(line.text), left, right, float(box[:, 1].mean()), size, False, bool(is_level))
        )
    return runs


def _straightened(boxes: np.ndarray) -> np.ndarray:
    """A sheet is seldom scanned quite straight, and the ends of one row would then seem to be in two."""
    across, down = (boxes[:, 1] - boxes[:, 0]).sum(axis=0)
    angle = math.atan2(down, across)
    return np.asarray(
        boxes @ np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    )
