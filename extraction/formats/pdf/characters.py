"""This module reads a page's characters from PDFium into one array, measured on the page as its text stands upright."""

import ctypes
import math
from collections import Counter
from collections.abc import Callable
from itertools import repeat
from typing import Any

import numpy as np
import pypdfium2
from numpy.typing import NDArray
from pypdfium2 import raw

# What parts a glyph from the one before it.
TOUCHING = 0
SPACE = 1
BREAK = 2

# Lengths are in points, and `top`, `bottom` and the baseline `y` are distances down the page.
GLYPH = np.dtype(
    [
        ("code", "u4"),
        ("index", "i4"),  # PDFium's own, or -1 for a character of a form's value.
        ("before", "u1"),
        ("is_ordered", "?"),  # Its line is right-to-left, and `before` already allows for wide gaps.
        ("cell", "i4"),  # The table cell that holds it, or 0.
        *((name, "f4") for name in ("left", "right", "top", "bottom", "y")),
    ],
    align=True,
)
Glyphs = NDArray[np.void]

_IS_BLANK = np.array([chr(code).isspace() for code in range(0x3002)])
_LINE_END_HYPHENS = (0x02, 0xFFFE)  # PDFium writes either of these.
_TURN_SAMPLES = 15  # Characters that vote on which way is up.


def _for_arrays(function: Any, outputs: int) -> Callable[..., int]:
    """Let a function of one character write straight into an array, which is several times faster."""
    signature = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_int, *[ctypes.c_void_p] * outputs)
    return ctypes.cast(function, signature)


_BOX = _for_arrays(raw.FPDFText_GetLooseCharBox, 1)
_ORIGIN = _for_arrays(raw.FPDFText_GetCharOrigin, 2)
_CODE = _for_arrays(raw.FPDFText_GetUnicode, 0)
_IS_UNMAPPED = _for_arrays(raw.FPDFText_HasUnicodeMapError, 0)


class Characters:
    def __init__(self, page: pypdfium2.PdfPage, text_page: pypdfium2.PdfTextPage) -> None:
        self._page, self._handle = text_page, text_page.raw
        self._address = ctypes.cast(self._handle, ctypes.c_void_p).value
        self._matrix = raw.FS_MATRIX()
        self.text = self._text()
        self._turn = 0
        step = len(self.text) // _TURN_SAMPLES + 1
        inked = (index for index in range(0, len(self.text), step) if not self.text[index].isspace())
        turns = Counter(round(self.setting(index)[1] / 90) * 90 % 360 for index in inked)
        self._turn = next((turn for turn, count in turns.items() if count > 0.6 * turns.total()), 0)
        left, bottom, right, top = page.get_bbox()
        self.upright = {
            0: pypdfium2.PdfMatrix(1, 0, 0, -1, 0, top),
            90: pypdfium2.PdfMatrix(0, 1, 1, 0, -bottom, -left),
            180: pypdfium2.PdfMatrix(-1, 0, 0, 1, right, -bottom),
            270: pypdfium2.PdfMatrix(0, -1, -1, 0, top, right),
        }[self._turn]
        self.left, _, self.right, self.height = self.upright.on_rect(left, bottom, right, top)

    def _text(self) -> str:
        """Return one character for each of PDFium's indices."""
        count = self._page.count_chars()
        text: str = self._page.get_text_range()
        if len(text) == count:
            return text
        return "".join([chr(code % 0x110000) for code in map(_CODE, repeat(self._address), range(count))])

    def glyphs(self) -> Glyphs:
        """Return the characters that are not white space, in PDFium's order."""
        codes = np.frombuffer(self.text.encode("utf-32-le", "surrogatepass"), "<u4")
        inked = np.flatnonzero(~_IS_BLANK[np.minimum(codes, len(_IS_BLANK) - 1)])
        glyphs = np.zeros(len(inked), GLYPH)
        glyphs["code"], glyphs["index"] = codes[inked], inked
        glyphs["before"][1:] = np.diff(inked) > 1
        glyphs["before"][codes[inked - 1] == ord("\n")] = BREAK
        for hyphen in _LINE_END_HYPHENS:
            glyphs["before"][1:][glyphs["code"][:-1] == hyphen] = BREAK
        boxes = np.zeros((len(inked), 4), "f4")
        sum(map(_BOX, repeat(self._address), inked.tolist(), _addresses(boxes)))
        across, down = zip(
            self.upright.on_point(*boxes.T[:2]), self.upright.on_point(*boxes.T[2:]), strict=True
        )
        glyphs["left"], glyphs["right"] = np.minimum(*across), np.maximum(*across)
        glyphs["top"], glyphs["bottom"] = np.minimum(*down), np.maximum(*down)
        glyphs["y"] = self._baselines(glyphs)
        return glyphs

    def _baselines(self, glyphs: Glyphs) -> NDArray[np.float64]:
        """Neighbours whose boxes are level share a baseline, so PDFium is asked about the first only."""
        is_first = np.ones(len(glyphs), bool)
        is_first[1:] = (np.diff(glyphs["top"]) != 0) | (np.diff(glyphs["bottom"]) != 0)
        indices = glyphs["index"][is_first].tolist()
        origins = np.zeros((2, len(indices)))
        sum(map(_ORIGIN, repeat(self._address), indices, *map(_addresses, origins)))
        baselines: NDArray[np.float64] = self.upright.on_point(*origins)[1]
        return np.asarray(baselines[np.cumsum(is_first) - 1])

    def are_unmapped(self, glyphs: Glyphs) -> NDArray[np.bool_]:
        """Tell which glyphs their font gives no character for. PDFium then passes on the font's own code."""
        found = map(_IS_UNMAPPED, repeat(self._address), glyphs["index"].tolist())
        return np.fromiter(found, np.bool_, len(glyphs))

    def setting(self, index: int) -> tuple[float, float]:
        """Return a character's size in points, and its slope in degrees from -180 to 180."""
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        size = raw.FPDFText_GetFontSize(self._handle, index)
        slope = math.degrees(math.atan2(matrix.b, matrix.a)) + 180 * (size < 0) - self._turn
        return abs(size) * math.hypot(matrix.c, matrix.d), (slope + 180) % 360 - 180

    def box(self, index: int) -> tuple[float, float, float, float]:
        left, bottom, right, top = self.upright.on_rect(*self._page.get_charbox(index, loose=True))
        return left, bottom, right, top

    def font(self, index: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return name.value


def _addresses(array: NDArray[Any]) -> range:
    return range(array.ctypes.data, array.ctypes.data + array.nbytes, array.strides[0] or 1)


def letters_of(glyphs: Glyphs) -> str:
    """Return one character for each glyph."""
    return glyphs["code"].tobytes().decode("utf-32-le", "surrogatepass")


def spaced_text(glyphs: Glyphs) -> str:
    codes = np.insert(glyphs["code"], np.flatnonzero(glyphs["before"]), ord(" "))
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


def steps(glyphs: Glyphs) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
    """Return the gap before each glyph but the first, and how far its baseline drops, in heights of a line."""
    heights = glyphs["bottom"] - glyphs["top"]
    em = np.maximum(np.maximum(heights[1:], heights[:-1]), 0.01)
    return (glyphs["left"][1:] - glyphs["right"][:-1]) / em, np.diff(glyphs["y"]) / em


def stretches(is_cut: NDArray[np.bool_]) -> list[tuple[int, int]]:
    """Return the start and end of each stretch, given whether each glyph but the first starts one."""
    cuts = (np.flatnonzero(is_cut) + 1).tolist()
    return list(zip([0, *cuts], [*cuts, len(is_cut) + 1], strict=True))
