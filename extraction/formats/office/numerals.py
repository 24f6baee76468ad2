"""This module shows list numbers in their own numerals: 第二條, where anydoc would write 第2條.

anydoc counts correctly but knows no Chinese numerals. So before it reads a file, the start of each such list is raised
by a large offset that names the numerals, and `restored` turns the numbers that come out into what Word shows.
"""

import re
from collections.abc import Callable

_OFFSET = 1_987_000_000  # It fits the formats' 32 bits, and no real list is numbered so.
_NUMBERS_A_STYLE = 10_000
_TAGGED = re.compile(r"(?<!\d)19870(\d)(\d{4})(?!\d)")


def chinese(number: int, digits: str = "零一二三四五六七八九", units: str = "十百千") -> str:
    """Write a number below 10,000, such as 一百零五."""
    places = zip(f"{number:04}", [*units[::-1], ""], strict=True)
    written = "".join(digits[int(digit)] + (unit if digit != "0" else "") for digit, unit in places)
    return re.sub("零+", "零", written.strip("零")).replace("一十", "十", number < 20) or "零"


def digit_by_digit(number: int) -> str:
    return "".join("〇一二三四五六七八九"[int(digit)] for digit in str(number))


def _one_of(signs: str) -> Callable[[int], str]:
    return lambda number: signs[number - 1] if 0 < number <= len(signs) else str(number)


# Each style has its writer, and its names: in .docx, as a code in .doc and RTF (MSONFC), in ODF and in .pptx.
_STYLES: list[tuple[Callable[[int], str], str]] = [
    (
        chinese,
        "taiwaneseCountingThousand taiwaneseCounting chineseCountingThousand chineseCounting japaneseCounting "
        "11 33 35 37 39 一 ea1ChtPeriod ea1ChtPlain ea1ChsPeriod ea1ChsPlain ea1JpnChsDbPeriod ea1JpnKorPeriod",
    ),
    (lambda number: chinese(number, "零壹貳參肆伍陸柒捌玖", "拾佰仟"), "ideographLegalTraditional 34 壹貳"),
    (lambda number: chinese(number, "零壹贰叁肆伍陆柒捌玖", "拾佰仟"), "chineseLegalSimplified 38 壹贰"),
    (digit_by_digit, "ideographDigital taiwaneseDigital 10 36"),
    (_one_of("甲乙丙丁戊己庚辛壬癸"), "ideographTraditional 30 甲"),
    (_one_of("子丑寅卯辰巳午未申酉戌亥"), "ideographZodiac 31 子"),
    (_one_of("①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳"), "decimalEnclosedCircle decimalEnclosedCircleChinese 18 28 ①"),
    (lambda number: f"{number:02}", "decimalZero 22 01"),
]
_BY_NAME = {name: index for index, (_write, names) in enumerate(_STYLES) for name in names.split()}


def tagged(start: str | int, style: str | int) -> int | None:
    """Return the start to give anydoc for a list in this style, or None if it needs no help."""
    if (index := _BY_NAME.get(str(style))) is None or not re.fullmatch(r"\d{1,3}", str(start), re.A):
        return None
    return _OFFSET + index * _NUMBERS_A_STYLE + int(start)


def restored(label: str) -> str:
    return _TAGGED.sub(lambda tag: _STYLES[int(tag[1]) % len(_STYLES)][0](int(tag[2])), label)
