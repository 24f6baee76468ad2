import re
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from papers.formats.values import integer, line
from retrieval import dates

_DATES_KEPT = 20_000  # Over fifty years of days.
_CLOCK = re.compile(r"\d\d:\d\d.*")
_NUMERALS_OF_A_YEAR = re.compile("[〇○零一二三四五六七八九十百]+(?=[學学]年|$)")
# Unless it is marked as one, only a year of three digits is the Republic's: 98 may be 1998.
_REPUBLIC_YEAR = re.compile(
    r"(?:民[國国]?)([1-9]\d{0,2})(?!\d)|(?<!\d)(\d{2,3})(?=年?[學学]年)|^(1[0-2]\d)(?=$|[-/.年](?!\d{3}))"
)
_GAP = re.compile(r"(?<!\d) | (?!\d)")
_ACADEMIC_YEAR = re.compile("年?[學学]年")
_SECOND_TERM = re.compile("(?:第?[2二]|下)[學学]期")  # It runs from February to July of the next year.


def from_parts(year: object, month: object = None, day: object = None) -> str:
    """The month may be a number or a name."""
    month_number = integer(month) or dates.month_number(line(month))
    stated = integer(year) or 0
    stated = stated if stated >= 1000 else integer(_from_republic(line(year)[:100])[:4]) or 0
    return dates.from_parts(stated, month_number, integer(day) or 0)


def date_in(value: object) -> str:
    text = line(value)[:100]
    return dates.partial_date(text) or dates.partial_date(_from_republic(text))


def _from_republic(text: str) -> str:
    """Return the date from its year on, with that in the Western calendar, or "" if it has no Republic year."""
    text = _GAP.sub("", text).replace("元年", "1年")
    text = dates.with_plain_digits(_NUMERALS_OF_A_YEAR.sub(r"\g<0>年", text))
    if not (found := _REPUBLIC_YEAR.search(text)):
        return ""
    year, rest = int(found[found.lastindex or 0]) + dates.REPUBLIC_EPOCH, text[found.end() :]
    return str(year + bool(_SECOND_TERM.search(rest))) if _ACADEMIC_YEAR.match(rest) else f"{year}{rest}"


def published(stated: object, year: object = None) -> dict[str, Any]:
    """Return the two fields of a paper's date. A date in another year than the stated one is not the issue's."""
    if isinstance(year, str) and _ACADEMIC_YEAR.search(year) and date_in(stated):  # It spans two years.
        year = None
    if type(year) is not int:
        year = date_in(year)[:4]
    day = _day_in_year(line(stated)[:100], year)
    return {"publication_published_year": int(day[:4]), "publication_published_date": day} if day else {}


@lru_cache(_DATES_KEPT)
def _day_in_year(stated: str, year: int | str) -> str:
    in_year = from_parts(year)
    day = date_in(stated) or date_in(f"{stated} {in_year}")  # "SEP 22" has its year elsewhere.
    return day if day.startswith(in_year) else in_year


def timestamp(value: object) -> str:
    """Return the time in UTC and at one length, so that two compare as strings."""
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
