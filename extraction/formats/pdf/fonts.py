"""This module mends the characters that fonts are known to name wrongly."""

import re
import unicodedata

from extraction.formats.pdf.characters import Characters
from retrieval.visible import visible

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


class FontRepair:
    """TeX's CJK package can label a Latin font as a block of Han, so that `CCL` reads `陃陃陌`."""

    _SUSPECT = re.compile(rb"([\x4e-\x9f])[A-Za-z](?:\1[A-Za-z]){2}")

    def __init__(self) -> None:
        self._fonts: dict[int, set[bytes]] = {}

    def applied(self, characters: Characters) -> str:
        text = characters.text
        for suspect in self._SUSPECT.finditer(text.encode("utf-16-be", "surrogatepass")):
            index, is_misaligned = divmod(suspect.start(), 2)
            if is_misaligned or (font := characters.font(index)) in self._fonts.get(suspect[1][0], ()):
                continue
            if _is_narrow(characters, index):
                self._fonts.setdefault(suspect[1][0], set()).add(font)
        for block, fonts in self._fonts.items():
            letters = list(text)
            for found in re.finditer(f"[{chr(block << 8)}-{chr(block << 8 | 0x7F)}]", text):
                if characters.font(found.start()) in fonts:
                    code = ord(found[0]) & 0x7F
                    letters[found.start()] = _TEX_LIGATURES.get(code, chr(code))
            text = "".join(letters)
        return text


def _is_narrow(characters: Characters, index: int) -> bool:
    """Tell whether three characters on one line take much less room than three of Han would."""
    left, top, _, bottom = characters.box(index)
    _, last_top, right, last_bottom = characters.box(index + 2)
    is_level = top < (last_top + last_bottom) / 2 < bottom
    return is_level and 0 < right - left < 2.2 * characters.setting(index)[0]


def plain(text: str) -> str:
    if text.isascii() and text.isprintable():
        return text
    whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "ignore")  # This joins surrogates.
    return " ".join(visible(whole.translate(_PLAIN_FORMS)).split())
