import re
from datetime import UTC, datetime
from typing import Any

from papers.formats.values import integer, line
from retrieval import dates

_CLOCK = re.compile(r"\d\d:\d\d.*")


def from_parts(year: object, month: object = None, day: object = None) -> str:
    """The month may be a number or a name."""
    month_number = integer(month) or dates.month_number(line(month))
    return dates.from_parts(integer(year) or 0, month_number, integer(day) or 0)


def date_in(value: object) -> str:
    return dates.partial_date(line(value)[:100])


def published(stated: object, year: object = None) -> dict[str, Any]:
    """Return the two fields of a paper's date. A date in another year than the stated one is not the issue's."""
    if type(year) is not int:
        year = date_in(year)[:4]
    in_year = from_parts(year)
    day = date_in(stated) or date_in(f"{line(stated)} {in_year}")  # "SEP 22" has its year elsewhere.
    day = day if day.startswith(in_year) else in_year
    return {"publication_published_year": int(day[:4]), "publication_published_date": day} if day else {}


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
