"""Whether this server does OCR, and what becomes of a scan that gets none."""

from functools import cache
from importlib.util import find_spec

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from extraction.document import Document, is_mostly_scanned
from extraction.failures import PageFailure
from extraction.formats import table

_PDF_NEEDS_OCR = _(
    "the PDF is a scan or its fonts cannot be decoded, and this server has no OCR; "
    "the operator can add it with `make run EXTRAS=ocr`"
)
_PICTURE_NEEDS_OCR = _(
    "it is a picture, and this server has no OCR; the operator can add it with `make run EXTRAS=ocr`"
)


def ocr_available() -> bool:
    return bool(settings.KAIWU_OCR) and ocr_installed()


@cache
def ocr_installed() -> bool:
    return find_spec("rapidocr") is not None


def refuse_if_scan(document: Document, body: bytes) -> None:
    """Raise `PageFailure` if next to nothing can be read of the file without OCR."""
    if not document.scanned_pages:
        return
    if table.format_of_content(body) is table.PICTURE:
        raise PageFailure("unsupported_type", None if ocr_available() else _PICTURE_NEEDS_OCR, type="image")
    if (
        is_mostly_scanned(len(document.scanned_pages), len(document.text_page_starts))
        or not document.text.strip()
    ):
        raise PageFailure("scanned_pdf", None if ocr_available() else _PDF_NEEDS_OCR)
