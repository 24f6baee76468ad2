"""Words the warnings about the parts of a document that could not be read."""

from collections.abc import Sequence
from itertools import groupby

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill

_SCANNED = _("These pages of the PDF are scans or pictures, and any text in them was not read: %(pages)s.")


def scan_warnings(scanned_pages: Sequence[int]) -> list[Message]:
    return [fill(_SCANNED, pages=_as_ranges(scanned_pages))] if scanned_pages else []


def _as_ranges(numbers: Sequence[int]) -> str:
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ranges = ([number for _place, number in run] for _offset, run in runs)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ranges)
