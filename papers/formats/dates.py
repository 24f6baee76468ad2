"""Dates as YYYY, YYYY-MM or YYYY-MM-DD: as much as is certain, however it was spelt."""

import re
import unicodedata
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import Any

from papers.formats.values import integer, line

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = re.compile(rf"(?<![a-z])({'|'.join(_MONTHS)})")
_ISO = re.compile(r"([12][0-9]{3})-?([01][0-9])-?([0-3][0-9])(?![0-9])")
_TIME = re.compile(r"t?\d{1,2}:\d\d.*")
_CLOCK = re.compile(r"\d\d:\d\d.*")
_YEAR = re.compile(r"(?<!\d)(?:1\d|20|21)\d\d(?!\d)")
_SMALL = re.compile(r"(?<!\d)\d{1,2}(?!\d)")
_AFTER_YEAR = re.compile(r" ?[-/.年,]? ?(\d\d?)(?![\d期卷(])(?: ?[-/.月] ?(\d\d?)(?!\d))?")


def from_parts(year: object, month: object = None, day: object = None) -> str:
    """The month may be a name. A part that is impossible is left out, with those after it."""
    parts = (integer(year) or 0, integer(month) or _month_in(line(month).lower()), integer(day) or 0)
    if not 1000 <= parts[0] < 2200:
        return ""
    try:
        return date(*parts).isoformat()
    except (ValueError, OverflowError):
        return f"{parts[0]}-{parts[1]:02}" if 1 <= parts[1] <= 12 else str(parts[0])


def date_in(value: object) -> str:
    """01/02/2024 could be in either month, and gives 2024."""
    return _date_in(line(value)[:100])


@lru_cache(20_000)
def _date_in(text: str) -> str:
    if found := _ISO.match(text):
        return from_parts(int(found[1]), int(found[2]), int(found[3]))
    text = _TIME.sub("", unicodedata.normalize("NFKC", text).lower())
    if not (year := _YEAR.search(text)):
        return ""
    if month := _month_in(text):
        return from_parts(year[0], month, next(iter(_SMALL.findall(text)), None))
    if before := [int(part) for part in _SMALL.findall(text[: year.start()])]:
        return from_parts(year[0], *_month_and_day(before))
    after = _AFTER_YEAR.match(text, year.end())
    return from_parts(year[0], *(after.groups() if after else ()))


def _month_in(text: str) -> int:
    found = _MONTH.search(text)
    return _MONTHS.index(found[1]) + 1 if found else 0


def _month_and_day(numbers: list[int]) -> list[int]:
    is_certain = len(numbers) == 1 or (len(numbers) == 2 and (max(numbers) > 12 or len(set(numbers)) == 1))
    return sorted(numbers) if is_certain else []


def published(stated: object, year: object = None) -> dict[str, Any]:
    """The two fields of a paper's date. A date in another year than the stated one is not the issue's."""
    if type(year) is not int:
        year = date_in(year)[:4]
    in_year = from_parts(year)
    day = date_in(stated) or date_in(f"{line(stated)} {in_year}")  # "SEP 22" has its year elsewhere.
    day = day if day.startswith(in_year) else in_year
    return {"publication_published_year": int(day[:4]), "publication_published_date": day} if day else {}


def timestamp(value: object) -> str:
    """In UTC and of one length, so that two compare as strings."""
    text = line(value)
    if stamp := _in_utc(text):
        return stamp
    day, clock = date_in(text), _CLOCK.search(text)
    return (clock and _in_utc(f"{day}T{clock[0]}")) or _in_utc(day)


def _in_utc(iso: str) -> str:
    try:
        moment = datetime.fromisoformat(iso)
        moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return ""
    return moment.isoformat(timespec="microseconds")
