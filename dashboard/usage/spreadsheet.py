"""CSV downloads are streamed, and are safe to open in a spreadsheet."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from io import StringIO
from itertools import chain, islice

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from accounts.limits import too_often
from accounts.models import Organisation
from dashboard.access import membership_of
from dashboard.downloads import attachment
from dashboard.usage.labels import to_the_second
from dashboard.usage.paging import ROWS_A_BATCH

EXPORTS_A_MINUTE = 10
_NAME_CHARACTERS = 50  # This much of an organisation's name fits the 255 bytes of a file's name.

# A spreadsheet that splits at semicolons or tabs starts cells inside ours. East Asian ones take full-width signs.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ \u3000"]*+[=+\-@＝＋－＠])|^(?=\s)""")

Row = Sequence[object]


def download(request: HttpRequest, name: str, headings: Row, rows: Iterable[Row]) -> HttpResponseBase:
    if too_often(request, "export", EXPORTS_A_MINUTE, "m"):
        return render(request, "429.html", status=429)
    file_name = f"kaiwu-{name}-{_label(membership_of(request).organisation)}.csv"
    return attachment(file_name, "text/csv; charset=utf-8", _pieces(chain([headings], rows)))


def _label(organisation: Organisation) -> str:
    """Name the organisation for a file's name. The id tells apart two of the same name."""
    words = re.findall(r"\w+", organisation.name[:_NAME_CHARACTERS])
    return "-".join([*words, str(organisation.pk)])


def _pieces(rows: Iterator[Row]) -> Iterator[bytes]:
    yield codecs.BOM_UTF8  # Without it, Excel reads Chinese in the system's code page.
    while batch := list(islice(rows, ROWS_A_BATCH)):
        text = StringIO()
        csv.writer(text).writerows(map(_cell, row) for row in batch)
        yield text.getvalue().encode()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return to_the_second(value)
    return _FORMULA.sub("'", value) if isinstance(value, str) else value
