"""This module finds the lines of text in an image and reads them, whichever way up the page is.

Vertical Chinese needs no case of its own. Turned a quarter to the left, its columns become lines that run from left
to right and follow each other downwards, and the model reads characters that lie on their side.
"""

import math
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import rapidocr
from numpy.typing import NDArray
from PIL import Image
from rapidocr.utils.process_img import get_rotate_crop_image

from extraction.ocr.pixels import resized

Pixels = NDArray[np.uint8]
Corners = NDArray[np.float32]  # Of one box or of many: x and y, clockwise from the top left.

# Lines are found on a smaller copy, since that step's time and memory grow with the area.
_DETECTION_PIXELS = 1_600_000
_MOST_ENLARGED = 2  # Times, for a small picture.
_BORDER = 32  # Pixels added around the copy, since the detector misses text that touches the edge.
_TALL = 1.5  # Height over width. rapidocr turns a crop that is this tall to the left.
_LINES_TRIED = 4  # For telling whether the page is upside down.
_SURE = 0.97  # A confidence that upside-down text does not reach.


@dataclass(frozen=True)
class ReadLine:
    text: str
    confidence: float
    corners: Corners  # On the page as it was turned for reading.


def read_lines(image: Image.Image) -> list[ReadLine]:
    page, boxes = np.asarray(image)[:, :, ::-1], _detect(image)
    if not len(boxes):
        return []
    widths, heights = sides(boxes)
    if heights[heights > _TALL * widths].sum() > widths[widths > _TALL * heights].sum():
        page, boxes = _turned_left(page, boxes)
    if _is_upside_down(_crops(page, boxes[np.argsort(-sides(boxes)[0])[:_LINES_TRIED]])):
        page, boxes = _turned_left(*_turned_left(page, boxes))
    lines = []
    for box, crop, width, height in zip(boxes, _crops(page, boxes), *sides(boxes), strict=True):
        # A tall box may be a narrow digit, or a label that runs up or down.
        ways = [crop, np.rot90(crop, 2), np.rot90(crop, -1)] if height >= _TALL * width else [crop]
        lines.append(ReadLine(*max(map(_recognise, ways), key=lambda found: found[1]), box))
    return lines


def sides(boxes: Corners) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the boxes' widths and heights."""
    width, height = (np.linalg.norm(boxes[:, corner] - boxes[:, 0], axis=1) for corner in (1, 3))
    return width, height


@cache
def _engine() -> rapidocr.RapidOCR:
    models = Path(rapidocr.__file__).parent / "models"
    return rapidocr.RapidOCR(
        params={
            # Given no path, it would download a model that is missing.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_side_len": _BORDER,  # So that it enlarges nothing itself.
            "Det.max_candidates": 100_000,  # It would silently drop all lines after the first 1,000.
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


def _detect(image: Image.Image) -> Corners:
    scale = min(_MOST_ENLARGED, math.sqrt(_DETECTION_PIXELS / (image.width * image.height)))
    small = np.asarray(resized(image, scale))[:, :, ::-1]
    bordered = np.pad(small, [(_BORDER, _BORDER), (_BORDER, _BORDER), (0, 0)], mode="median")
    detected: Any = _engine()(bordered, use_det=True, use_cls=False, use_rec=False)
    found = detected.boxes
    boxes = (
        np.zeros((0, 4, 2), np.float32) if found is None else ((found - _BORDER) / scale).astype(np.float32)
    )
    return boxes[np.minimum(*sides(boxes)) >= 2]


def _turned_left(page: Pixels, boxes: Corners) -> tuple[Pixels, Corners]:
    turned = np.stack([boxes[..., 1], page.shape[1] - boxes[..., 0]], axis=-1)
    return np.rot90(page), np.roll(turned, -1, axis=1)


def _crops(page: Pixels, boxes: Corners) -> list[Pixels]:
    page = np.ascontiguousarray(page)
    return [get_rotate_crop_image(page, np.ascontiguousarray(box)) for box in boxes]


def _is_upside_down(crops: list[Pixels]) -> bool:
    """rapidocr's own classifier decides line by line, and turns some upright lines into nonsense."""
    upright = np.mean([_recognise(crop)[1] for crop in crops])
    return bool(upright < _SURE and np.mean([_recognise(np.rot90(crop, 2))[1] for crop in crops]) > upright)


def _recognise(crop: Pixels) -> tuple[str, float]:
    found: Any = _engine().recognize_txt([np.ascontiguousarray(crop)])
    return found.txts[0].strip(), float(found.scores[0])
