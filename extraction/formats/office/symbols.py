"""Symbol fonts draw ticks, boxes and Greek letters at the codes of ordinary letters. This gives what they show."""

import re

_PRIVATE_PAGE = 0xF000  # Word may store such a code in this part of the private use area.
_CIRCLED = "①②③④⑤⑥⑦⑧⑨⑩"

_FONTS = {
    "wingdings": dict(zip("¨opqrþýxüûnl¡¤§\x9fØàèßçáâJL(u«", "☐☐☐☐☐☑☒☒✓✗■●○◉▪•➢→→←←↑↓☺☹☎◆★", strict=True))
    | dict(zip(map(chr, range(0x81, 0x8B)), _CIRCLED, strict=True)),
    "wingdings 2": dict(zip("OPQRST£¢\x98\x99", "✗✓☒☑☒☒☐■●○", strict=True))
    | dict(zip("jklmnopqrs", _CIRCLED, strict=True)),
    "symbol": {sign: sign for sign in "0123456789!#%&()+,./:;<=>?[]_{|}°±"}
    | dict(zip("abcdefghijklmnopqrstuwxyz", "αβχδεφγηιϕκλμνοπθρστυωξψζ", strict=True))
    | dict(zip("ABCDEFGHIKLMNOPQRSTUWXYZ", "ΑΒΧΔΕΦΓΗΙΚΛΜΝΟΠΘΡΣΤΥΩΞΨΖ", strict=True))
    | dict(zip("-*£³´¸¹»¥®¬·Öå¢²ÒÓÔ", "−∗≤≥×÷≠≈∞→←•√∑′″®©™", strict=True)),
}


# Where the font is not known, these codes are still plain: Symbol has only rare signs at them.
_WITHOUT_FONT = {chr(_PRIVATE_PAGE + ord(code)): _FONTS["wingdings"][code] for code in "¨þýüûàèØ§"} | {
    "\uf0b7": "•"
}
_PRIVATE = re.compile("[\uf020-\uf0ff]")


def without_private_codes(text: str) -> str:
    """Return the text with each private code as its likely sign, or else as U+FFFD."""
    return (
        text if text.isprintable() else _PRIVATE.sub(lambda code: _WITHOUT_FONT.get(code[0], "\ufffd"), text)
    )


def is_symbol_font(font: str) -> bool:
    return font.lower() in (*_FONTS, "wingdings 3", "webdings")


def shown(text: str, font: str) -> str:
    """Return what the font shows for the text, with U+FFFD for a sign that is not known here."""
    signs = {" ": " "} | _FONTS.get(font.lower(), {})
    codes = (chr(ord(code) - _PRIVATE_PAGE) if "\uf000" <= code <= "\uf0ff" else code for code in text)
    return "".join(signs.get(code, "\ufffd" if code <= "\xff" else code) for code in codes)
