"""This module writes the warnings about the parts of a document that could not be read."""

from collections.abc import Sequence
from itertools import groupby

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill
from extraction.document import Document, Omission
from extraction.failures import PageFailure

_SCANNED = _(
    "These pages of the PDF are scans or pictures, or their fonts cannot be decoded, "
    "so text in them was not read: %(pages)s."
)
_LEFT_OUT = {
    "pictures": _("The file has pictures, and any text in them was not read."),
    "embedded": _("The file has embedded objects, which were not read."),
    "comments": _("The file's comments were left out."),
    "running_heads": _("The file's headers and footers were left out."),
    "hidden_text": _("Text that is hidden or struck out was left out."),
    "phonetic_guides": _("Phonetic guides above characters were left out."),
    "symbols": _("Some signs in a symbol font could not be read."),
    "undecoded": _(
        "Some characters on these pages are in a font that cannot be decoded, and are written as U+FFFD: %(pages)s."
    ),
    "user_defined": _(
        "These Big5 characters were read as Hong Kong's: %(characters)s. "
        "If the file has user-defined characters (造字), they are wrong."
    ),
    "text_boxes": _("The file's text boxes may not have been read. Save it as .docx to have them."),
    "shifted_text": _(
        "Some superscripts or subscripts are written as ordinary text. Save the file as .docx to keep them."
    ),
    "form_fields": _(
        "A form's tick boxes or drop-down lists were not read. Save the file as .docx to have them."
    ),
    "cut_short": _("The file is damaged or cut short, so part of it may be missing."),
    "damaged_parts": _("These sheets or slides are damaged, and were not read: %(names)s."),
    "hidden_slides": _("These slides are hidden, and were left out: %(names)s."),
    "hidden_sheets": _("These sheets are hidden, and were left out: %(names)s."),
    "hidden_cells": _("Hidden rows or columns of these sheets were left out: %(names)s."),
    "drawings": _("Pictures, charts, text boxes or notes in these sheets were not read: %(names)s."),
    "uncalculated": _(
        "Formulas in these sheets have no saved value, and are blank: %(names)s. Open the file and save it again."
    ),
}
_NOT_READ = _("%(file)s was not read: %(why)s")


def warnings_about(document: Document) -> list[Message]:
    return [*scan_warnings(document.scanned_pages), *map(omission_warning, document.omissions)]


def omission_warning(omission: Omission) -> Message:
    if omission.code not in _LEFT_OUT:
        return fill(_NOT_READ, file=omission.file, why=PageFailure(omission.code, **omission.values).message)
    warning = fill(_LEFT_OUT[omission.code], **omission.values)
    return fill("%(file)s: %(warning)s", file=omission.file, warning=warning) if omission.file else warning


def scan_warnings(scanned_pages: Sequence[int]) -> list[Message]:
    return [fill(_SCANNED, pages=_as_ranges(scanned_pages))] if scanned_pages else []


def _as_ranges(numbers: Sequence[int]) -> str:
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    ranges = ([number for _place, number in run] for _offset, run in runs)
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ranges)
