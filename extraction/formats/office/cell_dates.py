"""This module shows a workbook's dates as their cells do. anydoc writes them as ISO dates, and Chinese ones as day
counts.

Before it reads a workbook, each date format is swapped for one that prints a tag and the bare number.
"""

import re
from datetime import datetime, timedelta
from functools import lru_cache

from babel.dates import get_day_names, get_month_names

from extraction.formats.office.numerals import chinese, digit_by_digit
from retrieval.dates import REPUBLIC_EPOCH

_TAG = "\ufdd5"  # A noncharacter.
_TAGGED = re.compile(f"(-?){_TAG}(\\d+):(-?[\\d.]+)")
_TOKEN = re.compile(
    r'"[^"]*"|[\\_*].|\[[^\]]*\]|上午/下午|am/pm|a/p|general|e[+-]|(?<=s)\.0+|a{3,}|([ymdhseg])\1*|.',
    re.I | re.S,
)

_SECONDS = {"h": 3600, "m": 60, "s": 1}
_MONTHS = {3: get_month_names("abbreviated", locale="en"), 4: get_month_names("wide", locale="en")}
_DAYS = {3: get_day_names("abbreviated", locale="en"), 4: get_day_names("wide", locale="en")}


def _by_id(codes: dict[str, tuple[int, ...]]) -> dict[int, str]:
    return {number: code for code, numbers in codes.items() for number in numbers}


# ECMA-376 part 1, 18.8.30. Formats 14 and 22 follow the reader's own computer, so they are written as ISO does.
_BUILT_IN = _by_id({"yyyy-mm-dd": (14, 30), "yyyy-mm-dd h:mm": (22,), "yyyy年m月d日": (31,)})
_BUILT_IN |= {15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm"}
_BUILT_IN |= {21: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0"}
_TAIWAN = _by_id(
    {
        "[$-404]e/m/d": (27, 36, 50, 57),
        "[$-404]e年m月d日": (28, 29, 51, 54, 58),
        "hh時mm分": (32,),
        "hh時mm分ss秒": (33,),
        "上午/下午hh時mm分": (34, 52, 55),
        "上午/下午hh時mm分ss秒": (35, 53, 56),
    }
)
_MAINLAND = _by_id(
    {
        "yyyy年m月": (27, 36, 50, 52, 57),
        "m月d日": (28, 29, 51, 53, 54, 58),
        "h时mm分": (32,),
        "h时mm分ss秒": (33,),
        "上午/下午h时mm分": (34, 55),
        "上午/下午h时mm分ss秒": (35, 56),
    }
)
_WHOLE = ""  # Stands for a format whose region is not known. All that the value holds is shown.
# A file does not name its region, but its default font gives it away.
_REGIONS = {
    "細明|標楷|正黑|MingLiU|JhengHei|DFKai": _TAIWAN,
    "宋体|等线|雅黑|黑体|SimSun|DengXian|YaHei": _MAINLAND,
}


class CellDates:
    def __init__(self, custom: dict[int, str], default_font: str, *, counts_from_1904: bool) -> None:
        regional = (codes for fonts, codes in _REGIONS.items() if re.search(fonts, default_font))
        codes = _BUILT_IN | next(regional, dict.fromkeys(_TAIWAN, _WHOLE)) | custom
        self._codes = {number: code for number, code in codes.items() if code == _WHOLE or is_date(code)}
        self._counts_from_1904 = counts_from_1904

    def tagging_formats(self) -> dict[int, str]:
        """Return the format to give anydoc in place of each date format, by its id."""
        return {number: f'"{_TAG}{number}:"General' for number in self._codes}

    def restored(self, cell: str) -> str:
        return _TAGGED.sub(self._shown, cell) if _TAG in cell else cell

    def _shown(self, tag: re.Match[str]) -> str:
        number = tag[1] + tag[3]
        return shown(number, self._codes.get(int(tag[2]), _WHOLE), counts_from_1904=self._counts_from_1904)


def is_date(code: str) -> bool:
    return any(map(_is_field, _tokens(code)))


def shown(number: str, code: str, *, counts_from_1904: bool = False) -> str:
    """Return the day count in the format, or as it is if no calendar has that day."""
    try:
        days = float(number)
        # Excel takes 1900 for a leap year, so its first two months are a day out.
        epoch = datetime(1904, 1, 1) if counts_from_1904 else datetime(1899, 12, 30 + (days < 60))  # noqa: DTZ001
        seconds = round(days * 86_400, 3 if ".0" in code else 0)
        moment = epoch + timedelta(seconds=seconds)
    except (ValueError, OverflowError):
        return number
    if days < 0:
        return number
    if days == 0 and re.search(r"[yed]", "".join(filter(_is_field, _tokens(code))), re.I):
        return ""  # A formula that refers to an empty cell gives this, which Excel shows as no real day.
    code = code or ("yyyy年m月d日 " * (days >= 1) + "h:mm:ss" * (days < 1 or days % 1 > 0))
    return "".join(_token_shown(token, moment, seconds, code) for token in _tokens(code)).strip()


def _is_field(token: str) -> bool:
    return bool(re.fullmatch(r"\[?(?:[ymdhsn]+|e+|a{3,})\]?", token, re.I))


@lru_cache(256)
def _tokens(code: str) -> list[str]:
    """Cut up the format's first section. An `m` after hours or before seconds means minutes, and becomes `n`."""
    tokens = [match[0] for match in _TOKEN.finditer(code[:255])]
    tokens = tokens[: tokens.index(";")] if ";" in tokens else tokens
    tokens = [
        token if token[0] in '"\\' else token.lower() if _is_field(token) else token for token in tokens
    ]
    fields = [index for index, token in enumerate(tokens) if _is_field(token)]
    kinds = ["", *(tokens[index].strip("[")[0] for index in fields), ""]
    for place, index in enumerate(fields):
        if tokens[index] in ("m", "mm") and (kinds[place] == "h" or kinds[place + 2] == "s"):
            tokens[index] = "n" * len(tokens[index])
    return tokens


def _token_shown(token: str, moment: datetime, seconds: float, code: str) -> str:
    first, is_taiwanese = token[0], "404]" in code or "zh-TW" in code
    if first == "[":
        return str(int(seconds // _SECONDS[token[1]])).zfill(len(token) - 2) if token[1] in _SECONDS else ""
    if first in '"\\_*':
        return {'"': token[1:-1], "\\": token[1:], "_": " "}.get(first, "")
    if "/" in token[1:]:
        return token.split("/")[moment.hour >= 12]
    if first == "." and token[1:]:
        return f".{moment.microsecond:06}"[: len(token)]
    if first in "gG":
        return ("中華民國" if len(token) > 2 else "民國") * is_taiwanese
    return _field(token, moment, code, is_taiwanese) if _is_field(token) else token


def _field(token: str, moment: datetime, code: str, is_taiwanese: bool) -> str:
    kind, width = token[0], min(len(token), 4)
    if kind == "a" or (kind == "d" and width > 2 and re.search(r"[48]04\]|zh-", code)):
        return ("星期" if width == 4 else "週" * is_taiwanese) + "一二三四五六日"[moment.weekday()]
    if kind in "md" and width > 2:
        return str(_MONTHS[width][moment.month] if kind == "m" else _DAYS[width][moment.weekday()])
    has_halves = re.search("上午|am/pm|a/p", code, re.I)
    value = {
        "y": moment.year if width > 2 else moment.year % 100,
        "e": moment.year - REPUBLIC_EPOCH * is_taiwanese,
        "m": moment.month,
        "d": moment.day,
        "h": (moment.hour - 1) % 12 + 1 if has_halves else moment.hour,
        "n": moment.minute,
        "s": moment.second,
    }[kind]
    if "[dbnum1]" in code.lower():
        return digit_by_digit(value) if value >= 100 else chinese(value)
    return str(value).zfill(2 if kind == "y" else min(width, 2))
