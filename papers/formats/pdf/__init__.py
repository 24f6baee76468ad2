"""This package reads a paper in PDF: its text with page numbers, its pictures, and what its first page says of it."""

from contextlib import closing
from dataclasses import replace
from pathlib import PurePath
from typing import Any

import pypdfium2
from django.utils.translation import gettext as _

from extraction.document import Unreadable, is_mostly_scanned
from extraction.failures import MESSAGES
from extraction.formats.pdf import (
    declared_value,
    headline_of,
    in_reading_order,
    opened,
    page_runs,
    partly_decoded,
    title_of,
)
from extraction.formats.pdf.glyphs import Run
from extraction.formats.pdf.paragraphs import Paragraph, body_size, paragraphs_of
from papers.formats import names, values
from papers.formats.assembly import work
from papers.formats.jats.images import Gallery
from papers.formats.pdf.byline import authors_of
from papers.formats.pdf.front import date_of, summary_of
from papers.formats.pdf.ids import ARXIV_STAMP, cited_ids, own_doi
from papers.formats.pdf.layout import markdown_of
from papers.formats.pdf.pictures import PlacedPicture, pictures_of
from papers.formats.pdf.sections import marks_of
from papers.records import BadRecord, FullText, Origin, Record, UnreadableFile

_PROPERTIES = ("Title", "Author", "Subject", "Keywords", "doi", "WPS-ARTICLEDOI")


def read_pdf(body: bytes, name: str) -> Record:
    """`name` is the file's. PDFium must not be called from two threads at once."""
    gallery = Gallery()
    runs, pictures, declared, scanned = _contents(body, gallery)
    pages = in_reading_order(runs)
    if not (paragraphs := paragraphs_of(pages)):
        raise UnreadableFile(_("the PDF has no text to read"))
    size = body_size(pages)
    headline = headline_of(paragraphs, size)
    marks = marks_of(paragraphs, headline, size)
    markdown, starts = markdown_of(paragraphs, marks, pictures, len(pages))
    stated = {
        "title": title_of(declared["Title"], headline, markdown) or values.line(PurePath(name).stem),
        "author": names.authors(authors_of(declared["Author"], headline, runs[0])),
        **_own_ids(declared, paragraphs, runs),
        **summary_of(paragraphs, marks, declared["Keywords"]),
        **date_of(runs),
    }
    if isinstance(record := work(Origin.PDF, "", stated, references=cited_ids(paragraphs)), BadRecord):
        raise UnreadableFile(record.cause)
    images = {picture.name: gallery.images[picture.name] for picture in pictures}
    cited = tuple(found for found in record.references if found not in record.ids)
    return replace(record, references=cited, full_text=FullText(markdown, "pdf", starts, images, scanned))


def _contents(
    body: bytes, gallery: Gallery
) -> tuple[list[list[Run]], list[PlacedPicture], dict[str, str], tuple[int, ...]]:
    try:
        with closing(opened(body)) as pdf:
            runs, scanned = page_runs(pdf)
            if is_mostly_scanned(len(scanned), len(runs)):
                raise Unreadable("scanned_pdf")
            return (
                runs,
                pictures_of(pdf, runs, gallery),
                {key: declared_value(pdf, key) for key in _PROPERTIES},
                tuple(sorted({*scanned, *partly_decoded(runs)})),
            )
    except Unreadable as error:
        if error.code != "unreadable":
            raise UnreadableFile(str(MESSAGES[error.code]) % error.values) from None
    except pypdfium2.PdfiumError:
        pass
    raise UnreadableFile(_("the PDF is damaged or cut short"))


def _own_ids(declared: dict[str, str], paragraphs: list[Paragraph], runs: list[list[Run]]) -> dict[str, Any]:
    properties = " ".join(declared[key] for key in ("doi", "WPS-ARTICLEDOI", "Subject"))
    stamps = (found[1] for run in runs[0] if (found := ARXIV_STAMP.fullmatch(run.text)))
    return {"doi": own_doi(properties, paragraphs, runs), "arxiv_id": next(stamps, "")}
