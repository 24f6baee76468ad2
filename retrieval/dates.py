"""This module reads dates as people write them, in English and Chinese. What could mean two days is never guessed."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

REPUBLIC_EPOCH = 1911  # Taiwan counts 1912 as year 1.
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH_PATTERN = (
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
        rf"(?P<month>{MONTH_PATTERN})\.? ?{_DAY}(?: \d\d:\d\d:\d\d(?: [A-Z]{{3,4}})?)? ?,? ?{_YEAR}(?!\d)",
        rf"(?<!\d){_DAY}[ .-]{{1,2}}(?:of )?(?P<month>{MONTH_PATTERN})[ .,-]{{1,3}}{_YEAR}(?!\d)",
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
# A field that is known to hold a date may be read more loosely than prose.
_MONTH_START = re.compile(rf"(?<![a-z])(?:{'|'.join(_MONTHS)})")
_ISO = re.compile(r"([12][0-9]{3})-?([01][0-9])-?([0-3][0-9])(?![0-9])")
_TIME = re.compile(r"t?\d{1,2}:\d\d.*")
_ANY_YEAR = re.compile(r"(?<!\d)(?:1\d|20|21)\d\d(?!\d)")
_SMALL_NUMBER = re.compile(r"(?<!\d)\d{1,2}(?!\d)")
_AFTER_YEAR = re.compile(r" ?[-/.年,]? ?(\d\d?)(?![\d期卷(])(?: ?[-/.月] ?(\d\d?)(?!\d))?")


@dataclass(frozen=True)
class DateMention:
    day: date | None  # None if it is ambiguous or impossible.
    before: str
    after: str


def mentions(text: str) -> Iterator[DateMention]:
    """Yield each date in a line, with the words between it and its neighbours."""
    if not text.isascii():
        text = with_plain_digits(text)
    if not _COULD_HOLD_A_DATE.search(text):
        return
    found = sorted((match for form in _FORMS for match in form.finditer(text)), key=re.Match.start)
    end = 0
    for match in found:
        if match.start() >= end:
            yield DateMention(_day(match), text[end : match.start()], text[match.end() :])
            end = match.end()


def with_iso_dates(text: str) -> str:
    """Write each whole date that is certain as YYYY-MM-DD, whether or not it has come yet."""

    def in_iso(match: re.Match[str]) -> str:
        iso = _iso(match)
        return f" {iso} " if len(iso) == len("YYYY-MM-DD") else match[0]

    for form in _FORMS:
        text = form.sub(in_iso, text)
    return text


def with_plain_digits(text: str) -> str:
    """Write full-width digits, and the Chinese numerals of a year, a month or a day, as 0 to 9."""
    return _NUMERALS.sub(_in_digits, unicodedata.normalize("NFKC", text))


def parse_date(value: str) -> date | None:
    """Return the day in a field that holds a date and perhaps a time, in the publisher's own time zone."""
    if compact := _COMPACT.fullmatch(value):
        return _day(compact)
    return next((mention.day for mention in mentions(value)), None)


def date_in_path(path: str) -> date | None:
    match = _IN_PATH.search(path)
    return _day(match) if match else None


@lru_cache(20_000)  # The records of one import share few dates.
def partial_date(field: str) -> str:
    """Return as much as is certain, as YYYY, YYYY-MM or YYYY-MM-DD. 01/02/2024 gives only 2024."""
    if found := _ISO.match(field):
        return from_parts(*map(int, found.groups()))
    text = _TIME.sub("", unicodedata.normalize("NFKC", field).lower())
    if not (year := _ANY_YEAR.search(text)):
        return ""
    if month := month_number(text):
        parts = [month, *map(int, _SMALL_NUMBER.findall(text)[:1])]
    elif before := _SMALL_NUMBER.findall(text[: year.start()]):
        parts = _month_and_day(before)
    else:
        after = _AFTER_YEAR.match(text, year.end())
        parts = [int(part) for part in after.groups("0")] if after else []
    return from_parts(int(year[0]), *parts)


def from_parts(year: int, month: int = 0, day: int = 0) -> str:
    """Return an ISO date that stops before the first part that is missing or impossible."""
    if not 1000 <= year < 2200:
        return ""
    try:
        return date(year, month, day).isoformat()
    except (ValueError, OverflowError):
        return f"{year}-{month:02}" if 1 <= month <= 12 else str(year)


def month_number(text: str) -> int:
    """Return the number of the first month that the text names in English, or 0."""
    found = _MONTH_START.search(text.lower())
    return _MONTHS.index(found[0]) + 1 if found else 0


def _month_and_day(digits: list[str]) -> list[int]:
    """Countries write the two in either order, so they are known only if one order is possible."""
    numbers = sorted(map(int, digits))
    return numbers if len(numbers) <= 2 and (numbers[-1] > 12 or numbers[0] == numbers[-1]) else []


def _in_digits(numeral: re.Match[str]) -> str:
    text = numeral[0].translate(_DIGITS)
    if text.isdigit():
        return text
    places = re.findall(r"(\d?)([百十])|(\d)", text)
    return str(
        sum(int(ones or digit or 1) * {"百": 100, "十": 10, "": 1}[unit] for digit, unit, ones in places)
    )


def _day(match: re.Match[str]) -> date | None:
    return _plausible(_iso(match))


def _iso(match: re.Match[str]) -> str:
    parts = match.groupdict()
    year = int(parts["roc"]) + REPUBLIC_EPOCH if "roc" in parts else int(parts["year"])
    if "first" in parts:
        return from_parts(year, *_month_and_day([parts["first"], parts["second"]]))
    return from_parts(year, month_number(parts["month"]) or int(parts["month"]), int(parts["day"]))


def _plausible(iso: str) -> date | None:
    """A day in the future is no date of publication, and nor is what software writes for "not set"."""
    if len(iso) < len("YYYY-MM-DD") or iso in ("1900-01-01", "1969-12-31", "1970-01-01"):
        return None
    day = date.fromisoformat(iso)
    return day if day <= datetime.now(UTC).date() + timedelta(days=1) else None
