"""A question may name a day or a month, which a text may write in another way. All text here is folded."""

import re
from collections.abc import Iterable, Iterator

from retrieval.chinese import has_han
from retrieval.dates import MONTH_PATTERN, REPUBLIC_EPOCH, with_iso_dates
from retrieval.judge.figures import FIGURES, figure_of

Day = tuple[int, ...]  # Year, month and day, with 0 for each that is not given.

_LAST_REPUBLIC_YEAR = 200
_PERIOD = re.compile(
    r"[之以][前后来]|[日号月][前后起至到]|截至|\b(?:before|after|since|until|between|by|from)\b"
)
# Such a cell speaks of other days than the one that it names.
_LASTS = re.compile(
    r"[之以][前后来]|[日号月\d] ?[前后起止]|生效|[施实]行|实施|有效|到期|更新|开始|结束"
    r"|\b(?:before|after|since|until|from|onwards?|effective|valid|expir\w+|updated|as of)\b"
)
_TO = r" ?(?:[-–—~〜至到]|to\b) ?"
_NUMBER = r"(?<![\d/.-])(\d\d?)"
# A period that names its month only once, and the same in full.
_SHORT_PERIODS = [
    (re.compile(rf"(?<!月){_NUMBER}{_TO}(\d\d?月)"), r"\1月至\2"),
    (re.compile(rf"(\d\d?月)(\d\d?)[日号]?{_TO}(\d\d?[日号])"), r"\1\2日至\1\3"),
    (re.compile(rf"{_NUMBER}{_TO}(\d\d?) ({MONTH_PATTERN})"), r"\1 \3 to \2 \3"),
    (re.compile(rf"({MONTH_PATTERN}) (\d\d?){_TO}(\d\d?)\b(?! {MONTH_PATTERN})"), r"\1 \2 to \1 \3"),
]
# Chinese puts the month first. In English, 3/8 may be either day, so it is not read.
_SLASHED = re.compile(r"(?<![\d/.])(0?[1-9]|1[0-2])/(0?[1-9]|[12]\d|3[01])(?![\d/]| ?[杯匙碗个片颗的吋英])")
_LONE_SLASHED = re.compile(rf"{_SLASHED.pattern} ?(?:\(\w{{1,3}}\))?")


def days_asked(question: str) -> set[Day]:
    """A day that only starts or ends a period is left out."""
    question = _SLASHED.sub(r"\1月\2日", question) if has_han(question) else question
    return set() if _PERIOD.search(question) else set(days_in(question))


def days_in(text: str) -> list[Day]:
    """Return the days in the order in which they are written."""
    text = with_iso_dates(text)
    for short, in_full in _SHORT_PERIODS:
        text = short.sub(in_full, text)
    return [day for _typed, day in _written(text)]


def is_of_other_days(cells: Iterable[tuple[str, str]], asked: set[Day]) -> bool:
    """Say whether each day asked is before or after all those of a row, since two may be a period's ends."""
    stated: list[Day] = []
    for at, (column, cell) in enumerate(cells):
        # Elsewhere, 4/5 may be a score.
        if (
            (at == 0 or "日期" in column)
            and has_han(column + cell)
            and (lone := _LONE_SLASHED.fullmatch(cell))
        ):
            cell = lone.expand(r"\1月\2日")
        if (days := days_in(cell)) and _LASTS.search(f"{column}: {cell}"):
            return False
        if len(days) == 2 and not days[0][0] and _order(*days) > 0:  # 12月1日至2月28日 runs through New Year.
            return all(_order(days[1], day) < 0 < _order(days[0], day) for day in asked)
        stated += days
    return all({_order(day, each) for each in stated} in ({-1}, {1}) for day in asked)


def spellings_of_days(question: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield each day as it is typed, with the ways in which tables write it after the year."""
    slashed = _SLASHED.finditer(question) if has_han(question) else ()
    for typed, (_year, month, day) in (
        *_written(question),
        *((match[0], (0, int(match[1]), int(match[2]))) for match in slashed),
    ):
        if day:
            padded = [f"{month:02}{mark}{day:02}" for mark in "-/."]
            yield typed, (*padded, f"{month}/{day}", f"{month}月{day}日")


def _written(text: str) -> Iterator[tuple[str, Day]]:
    for match in FIGURES.finditer(text):
        if (date := figure_of(match).date) and date[1]:
            year, month, day = date
            yield match[0], (year + REPUBLIC_EPOCH * (0 < year < _LAST_REPUBLIC_YEAR), month, day)


def _order(one: Day, other: Day) -> int:
    """Compare two days by the parts that both give."""
    gap = next((a - b for a, b in zip(one, other, strict=True) if a and b and a != b), 0)
    return (gap > 0) - (gap < 0)
