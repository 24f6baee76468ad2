"""Dates as pages write them. One that could be read in two ways is not read at all."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta

_REPUBLIC_EPOCH = 1911
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"\b(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_FORMS = [
    re.compile(form, re.I | re.A)
    for form in (
        rf"(?<![\d.]){_YEAR} ?(?P<mark>[-/.]) ?(?P<month>\d\d?) ?(?P=mark) ?{_DAY}(?:(?!\d)|(?=\d\d:))",
        rf"(?<!\d){_YEAR} ?[年년] ?(?P<month>\d\d?) ?[月월] ?{_DAY}(?!\d)",
        r"(?:(?:中[華华])?民[國国] ?|(?<!\d)(?=1\d\d))(?P<roc>\d{2,3}) ?年 ?(?P<month>\d\d?) ?月 ?(?P<day>\d\d?)(?!\d)",
        r"(?:民[國国] ?|(?<![\w./-])(?=1[0-4]\d|0[89]\d))(?P<roc>\d{2,3})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)"
        r"(?P<day>\d\d?)(?![-/.]?\d)",
        rf"(?P<month>{_MONTH})\.? ?{_DAY}(?: \d\d:\d\d:\d\d(?: [A-Z]{{3,4}})?)? ?,? ?{_YEAR}(?!\d)",
        rf"(?<!\d){_DAY}[ .-]{{1,2}}(?:of )?(?P<month>{_MONTH})[ .,-]{{1,3}}{_YEAR}(?!\d)",
        rf"(?<![\d./-])(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark){_YEAR}(?!\d)",
    )
]
_COULD_HOLD_A_DATE = re.compile(r"\d\d")
_NUMERALS = re.compile("[〇○零一二三四五六七八九十百]{1,5}(?=[年月日])")
_DIGITS = str.maketrans("〇○零一二三四五六七八九", "000123456789")
_COMPACT = re.compile(rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)(?:T?\d{{4,6}}\S*)?", re.A)
_IN_PATH = re.compile(
    r"(?:/|/t|[_-])(?P<year>(?:199|20\d)\d)[-/_]?(?P<month>[01]\d)[-/_]?(?P<day>[0-3]\d)(?=[/_.-]|$)", re.A
)


@dataclass(frozen=True)
class Mention:
    day: date | None  # None if it is ambiguous or impossible.
    before: str
    after: str


def mentions(text: str) -> Iterator[Mention]:
    """Each date in a line, with the words between it and its neighbours."""
    if not text.isascii():
        text = _NUMERALS.sub(_in_digits, unicodedata.normalize("NFKC", text))
    if not _COULD_HOLD_A_DATE.search(text):
        return
    found = sorted((match for form in _FORMS for match in form.finditer(text)), key=re.Match.start)
    end = 0
    for match in found:
        if match.start() >= end:
            yield Mention(_day(match), text[end : match.start()], text[match.end() :])
            end = match.end()


def parse_date(value: str) -> date | None:
    """A field that holds only a date, and perhaps a time. The day is the publisher's own, not UTC's."""
    if compact := _COMPACT.fullmatch(value):
        return _day(compact)
    return next((mention.day for mention in mentions(value)), None)


def date_in_path(path: str) -> date | None:
    match = _IN_PATH.search(path)
    return _day(match) if match else None


def _in_digits(numeral: re.Match[str]) -> str:
    text = numeral[0].translate(_DIGITS)
    if text.isdigit():
        return text
    places = re.findall(r"(\d?)([百十])|(\d)", text)
    return str(
        sum(int(ones or digit or 1) * {"百": 100, "十": 10, "": 1}[unit] for digit, unit, ones in places)
    )


def _day(match: re.Match[str]) -> date | None:
    parts = match.groupdict()
    year = int(parts["roc"]) + _REPUBLIC_EPOCH if "roc" in parts else int(parts["year"])
    if "first" in parts:
        month, day = sorted((int(parts["first"]), int(parts["second"])))
        return _possible(year, month, day) if day > 12 or day == month else None
    named = parts["month"][:3].lower()
    return _possible(year, int(named) if named.isdigit() else _MONTHS.index(named) + 1, int(parts["day"]))


def _possible(year: int, month: int, day: int) -> date | None:
    try:
        found = date(year, month, day)
    except ValueError:
        return None
    is_unset = found in (date(1900, 1, 1), date(1969, 12, 31), date(1970, 1, 1))
    return None if is_unset or found > datetime.now(UTC).date() + timedelta(days=1) else found
