"""Gathers a page's characters into runs: stretches of one line that no wide gap divides."""

import ctypes
import math
import re
import unicodedata
from contextlib import closing
from dataclasses import dataclass

import pypdfium2
from pypdfium2 import raw

from retrieval.visible import visible

# PDFium writes either of these for a hyphen that ends a line.
_WORD = re.compile("[^\\s\x02\ufffe]+[\x02\ufffe]?")
_GAP = 1.0  # In ems. Justified text stays under it, and a gutter does not.
_SAMPLES = 7  # Characters measured in a run whose sizes differ.
_LEVEL = 5.7  # Degrees. Text that slopes by less than 1 in 10 counts as horizontal.
_WATERMARK_SIZE = 14  # Points. Smaller text on a slant labels a chart or a column.
# Fonts draw 一 and the radical ⼀ with one glyph, and many PDFs then name the radical.
_SUPPLEMENT_RADICALS = dict(
    zip(
        "⺠⻁⻄⻅⻆⻉⻋⻑⻒⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻯⻰⻱⻳",
        "民虎西见角贝车長镸长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿竜龙龜龟",
        strict=True,
    )
)
_PLAIN_FORMS = str.maketrans(
    {
        chr(code): unicodedata.normalize("NFKC", chr(code))
        for code in (*range(0x2F00, 0x2FD6), *range(0xF900, 0xFB07))
    }
    | _SUPPLEMENT_RADICALS
    | {"\x02": "-", "\ufffe": "-", "\xad": "-", "\uf0b7": "•", "⼾": "戶"}
)
_TEX_LIGATURES = {0x0B: "\ufb00", 0x0C: "\ufb01", 0x0D: "\ufb02", 0x0E: "\ufb03", 0x0F: "\ufb04", 0x7B: "–"}


@dataclass(slots=True)
class Run:
    text: str
    left: float
    right: float
    y: float  # The baseline, as a distance down from the top of the page.
    size: float
    in_margin: bool
    is_level: bool


class FontRepair:
    """TeX's CJK package can label a Latin font as a block of Han, so that `CCL` reads `陃陃陌`."""

    _SUSPECT = re.compile(rb"([\x4e-\x9f])[A-Za-z](?:\1[A-Za-z]){2}")

    def __init__(self) -> None:
        self._fonts: dict[int, set[bytes]] = {}

    def applied(self, text: str, characters: "_Characters") -> str:
        for suspect in self._SUSPECT.finditer(text.encode("utf-16-be", "surrogatepass")):
            index, is_misaligned = divmod(suspect.start(), 2)
            if not is_misaligned and characters.is_narrow(index):
                self._fonts.setdefault(suspect[1][0], set()).add(characters.font(index))
        for block, fonts in self._fonts.items():
            letters = list(text)
            for found in re.finditer(f"[{chr(block << 8)}-{chr(block << 8 | 0x7F)}]", text):
                if characters.font(found.start()) in fonts:
                    code = ord(found[0]) & 0x7F
                    letters[found.start()] = _TEX_LIGATURES.get(code, chr(code))
            text = "".join(letters)
        return text


def runs_of(page: pypdfium2.PdfPage, repair: FontRepair) -> list[Run]:
    """Return the runs in the order drawn, without watermarks or what is off the page or too small to see."""
    left, bottom, right, top = page.get_bbox()
    runs = []
    _outline_missing_glyphs(page)
    with closing(page.get_textpage()) as text_page:
        characters = _Characters(text_page)
        text = repair.applied(characters.text(), characters)
        for start, end in _spans(text, characters):
            first, last = characters.box(start), characters.box(end - 1)
            size, y, angle = characters.setting(text, start, end)
            if size >= _WATERMARK_SIZE and 15 < angle % 90 < 75:
                continue
            shown = " ".join(
                visible(_with_surrogates_joined(text[start:end]).translate(_PLAIN_FORMS)).split()
            )
            if shown and size >= 1 and bottom <= y <= top and last[1] >= left and first[0] <= right:
                in_margin = min(top - y, y - bottom) < 0.2 * (top - bottom)
                runs.append(Run(shown, first[0], last[1], top - y, size, in_margin, angle < _LEVEL))
    return runs


def _outline_missing_glyphs(page: pypdfium2.PdfPage) -> None:
    """PDFium skips text of no width, as a lone character is if neither file nor machine has its font."""
    left, right, unused = (ctypes.c_float() for _ in range(3))
    objects = [raw.FPDFPage_GetObject(page.raw, n) for n in range(raw.FPDFPage_CountObjects(page.raw))]
    for each in objects:  # PDFium's own calls: `get_objects` would add a third to the time of a page.
        if not (font := raw.FPDFTextObj_GetFont(each)):
            objects += [raw.FPDFFormObj_GetObject(each, n) for n in range(raw.FPDFFormObj_CountObjects(each))]
        elif not raw.FPDFFont_GetIsEmbedded(font):
            raw.FPDFPageObj_GetBounds(each, left, unused, right, unused)
            if left.value == right.value:
                raw.FPDFTextObj_SetTextRenderMode(each, raw.FPDF_TEXTRENDERMODE_STROKE)
                raw.FPDFPageObj_SetStrokeWidth(each, 1)
                raw.FPDFPageObj_Transform(each, 1, 0, 0, 1, 0, 0)  # This works its bounds out again.


def _spans(text: str, characters: "_Characters") -> list[list[int]]:
    spans: list[list[int]] = []
    last = (0.0, 0.0, 0.0, 0.0)
    for word in _WORD.finditer(text):
        start, end = word.span()
        left, _, bottom, top = characters.box(start)
        em = max(top - bottom, last[3] - last[2])
        is_level_with_last = bottom < (last[2] + last[3]) / 2 < top or last[2] < (bottom + top) / 2 < last[3]
        if spans and is_level_with_last and -em < left - last[1] < _GAP * em and text[start - 1] != "\n":
            spans[-1][1] = end
        else:
            spans.append([start, end])
        last = characters.box(end - 1)
    return spans


def _spread(text: str, start: int, end: int) -> list[int]:
    """Pick a few places in a run. None is a space, which PDFium may have made up and given no size."""
    places = [place for place in range(start, end) if not text[place].isspace()]
    return places[:: max(1, len(places) // _SAMPLES)]


def _with_surrogates_joined(text: str) -> str:
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")


class _Characters:
    """This calls PDFium directly and reuses its buffers, because each word takes several calls."""

    def __init__(self, text_page: pypdfium2.PdfTextPage) -> None:
        self._page, self._handle = text_page, text_page.raw
        self._box, self._matrix = raw.FS_RECTF(), raw.FS_MATRIX()
        self._x, self._y = ctypes.c_double(), ctypes.c_double()

    def text(self) -> str:
        """Return one character for each of PDFium's indices."""
        count = self._page.count_chars()
        text: str = self._page.get_text_range()
        if len(text) == count:
            return text
        return "".join(
            chr(min(raw.FPDFText_GetUnicode(self._handle, index), 0x10FFFF)) for index in range(count)
        )

    def box(self, index: int) -> tuple[float, float, float, float]:
        box = self._box
        raw.FPDFText_GetLooseCharBox(self._handle, index, box)
        return box.left, box.right, box.bottom, box.top

    def setting(self, text: str, start: int, end: int) -> tuple[float, float, float]:
        """Return a run's size, baseline and degrees from level. A median is not misled by footnote marks."""
        found = sorted(map(self._setting, (start, (start + end) // 2, end - 1)))
        if found[0][0] != found[2][0]:
            found = sorted(map(self._setting, _spread(text, start, end)))
        return found[len(found) // 2]

    def is_narrow(self, index: int) -> bool:
        width = self.box(index + 2)[1] - self.box(index)[0]
        return (
            0 < width < 2.2 * self._setting(index)[0]
            and self._setting(index)[1] == self._setting(index + 2)[1]
        )

    def font(self, index: int) -> bytes:
        name = ctypes.create_string_buffer(128)
        raw.FPDFText_GetFontInfo(self._handle, index, name, len(name), None)
        return name.value

    def _setting(self, index: int) -> tuple[float, float, float]:
        matrix = self._matrix
        raw.FPDFText_GetMatrix(self._handle, index, matrix)
        raw.FPDFText_GetCharOrigin(self._handle, index, self._x, self._y)
        size = abs(raw.FPDFText_GetFontSize(self._handle, index)) * math.hypot(matrix.c, matrix.d)
        return size, self._y.value, abs(math.degrees(math.atan2(matrix.b, matrix.a)))
