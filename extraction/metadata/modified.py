"""This module finds the day on which a page was last changed."""

from datetime import UTC, date, datetime

from extraction.metadata.declarations import Declarations
from extraction.metadata.printed import DateLabel, PrintedDates
from extraction.metadata.vicinity import Vicinity
from retrieval.dates import parse_date

_MODIFIED_META = (
    "article:modified_time",
    "og:updated_time",
    "datemodified",
    "dcterms.modified",
    "dc.date.modified",
    "lastmodifiedtime",
)
_FOOTERS = "footer, [class*=footer], [id*=footer]"  # A date there is the site's, if the page has its own.


def declared_modified(declared: Declarations) -> date | None:
    values = (*declared.stated("dateModified"), *declared.meta(*_MODIFIED_META))
    return next(filter(None, map(parse_date, values)), None)


def printed_modified(label: DateLabel, vicinity: Vicinity, printed: PrintedDates) -> date | None:
    if day := label.first_date([" ".join(vicinity.below())]):
        return day
    day = printed.only(label, outside=_FOOTERS)
    # Many sites print today's date with this label on every page.
    return day if day and day < datetime.now(UTC).date() else None
