"""This package reads a PDF as paragraphs in reading order."""

import re
from contextlib import closing, suppress

import pypdfium2
from pypdfium2 import raw

from extraction.document import Document, Omission, Unreadable
from extraction.formats.pdf.columns import PrintedLine, lines_in_order
from extraction.formats.pdf.fonts import FontRepair
from extraction.formats.pdf.glyphs import Run
from extraction.formats.pdf.margins import without_running_heads
from extraction.formats.pdf.nonsense import UNKNOWN, is_nonsense
from extraction.formats.pdf.page import runs_of
from extraction.formats.pdf.paragraphs import Paragraph, body_size, headings_among, paragraphs_of
from extraction.metadata.published import labelled_date
from extraction.metadata.strings import letters, tidy
from retrieval.dates import mentions, parse_date
from retrieval.language import language_of

MAX_PAGES = 1000

# A scanner's stamp or a page number is not the page's text.
_SCAN_CHARACTERS = 40
_PLACEHOLDER = re.compile(
    r"(?:untitled|anonymous|unknown|admin|administrator|user|未命名|[无無][标標][题題])\W*\d*$", re.I
)
_FILE_NAME = re.compile(r"^Microsoft \w+ - |\.(?:docx?|pdf|dvi|tex|indd|pptx?|xlsx?|odt)$|PowerPoint", re.I)
_MARKUP = re.compile(r"^(?=[#>]|```|~~~)|(?=<[a-zA-Z/!])|(?<=\])(?=\()")


def read_pdf(body: bytes) -> Document:
    with closing(opened(body)) as pdf:
        runs, scanned = page_runs(pdf)
        pages = in_reading_order(runs)
        declared = {key: declared_value(pdf, key) for key in ("Title", "Author", "CreationDate")}
    damaged = partly_decoded(runs)
    paragraphs = paragraphs_of(pages)
    size = body_size(pages)
    headline = headline_of(paragraphs, size)
    text, text_starts = written(paragraphs, [""] * len(paragraphs), len(pages), escape=False)
    marks = [
        "# " if part is headline else "## " * is_heading
        for part, is_heading in zip(paragraphs, headings_among(paragraphs, size), strict=True)
    ]
    markdown, markdown_starts = written(paragraphs, marks, len(pages), escape=True)
    return Document(
        title=title_of(declared["Title"], headline, text),
        author=declared["Author"] or None,
        language=language_of(text),
        published=_published(pages[0] if pages else [], declared["CreationDate"]),
        markdown=markdown,
        text=text,
        markdown_page_starts=markdown_starts,
        text_page_starts=text_starts,
        scanned_pages=scanned,
        omissions=(Omission("undecoded", {"pages": ", ".join(map(str, damaged))}),) if damaged else (),
    )


def opened(body: bytes) -> pypdfium2.PdfDocument:
    try:
        pdf = pypdfium2.PdfDocument(body)
    except pypdfium2.PdfiumError as error:
        is_locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise Unreadable("locked_pdf" if is_locked else "unreadable") from None
    with suppress(pypdfium2.PdfiumError):  # The pages can still be read.
        pdf.init_forms()
    return pdf


def in_reading_order(pages: list[list[Run]]) -> list[list[PrintedLine]]:
    return [lines_in_order(runs) for runs in without_running_heads(pages)]


def page_runs(pdf: pypdfium2.PdfDocument) -> tuple[list[list[Run]], tuple[int, ...]]:
    """Return each page's runs, and the numbers, from 1, of the pages that only OCR can read.

    Those show a picture and next to no text, or their text decodes to nonsense.
    """
    if len(pdf) > MAX_PAGES:
        raise Unreadable("too_many_pages", limit=MAX_PAGES)
    pages, scanned, repair = [], [], FontRepair()
    for index in range(len(pdf)):
        with closing(pdf[index]) as page:
            pages.append(runs := runs_of(page, repair))
            if is_nonsense(" ".join(run.text for run in runs)):
                runs.clear()
                scanned.append(index + 1)
            elif sum(len(run.text) for run in runs) < _SCAN_CHARACTERS and _is_a_picture(page):
                scanned.append(index + 1)
    return pages, tuple(scanned)


def partly_decoded(pages: list[list[Run]]) -> list[int]:
    """Return the numbers, from 1, of the pages on which some characters are unknown."""
    return [number for number, runs in enumerate(pages, 1) if any(UNKNOWN in run.text for run in runs)]


def _is_a_picture(page: pypdfium2.PdfPage) -> bool:
    boxes = (image.get_bounds() for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area > 0.3 * page.get_width() * page.get_height())


def declared_value(pdf: pypdfium2.PdfDocument, key: str) -> str:
    try:
        value = tidy(pdf.get_metadata_value(key))
    except UnicodeDecodeError:
        return ""
    return "" if _PLACEHOLDER.match(value) or _FILE_NAME.search(value) else value


def headline_of(paragraphs: list[Paragraph], size: float) -> Paragraph | None:
    opening = [part for part in paragraphs[:12] if part.is_large(size) and part.pieces[0][0] == 0]
    return max(opening, key=lambda part: round(part.size), default=None)


def title_of(declared: str, headline: Paragraph | None, text: str) -> str | None:
    """A declared title that the opening does not repeat is often left over from a template."""
    if len(letters(declared)) < 2:  # One character is a stray, and nearly any opening would repeat it.
        declared = ""
    if headline and not (declared and letters(declared) in letters(text[:3000])):
        return tidy(headline.text)
    return declared or None


def _published(first_page: list[PrintedLine], created: str) -> str | None:
    texts = [line.text for line in first_page]
    alone = (
        mention.day
        for text in texts[:10]
        for mention in mentions(text)
        if not mention.before and mention.after in ("", "日")
    )
    day = labelled_date(texts) or next(alone, None) or parse_date(created.removeprefix("D:")[:8])
    return day.isoformat() if day else None


def written(
    paragraphs: list[Paragraph], marks: list[str], pages: int, *, escape: bool
) -> tuple[str, tuple[int, ...]]:
    """Return the whole text, and where each page starts in it, which may be inside a paragraph."""
    parts: list[str] = []
    starts: list[int] = []
    length = 0
    for paragraph, mark in zip(paragraphs, marks, strict=True):
        for index, (page, piece) in enumerate(paragraph.pieces):
            gap = "\n" * paragraph.breaks if parts and not index else ""
            starts += [length + len(gap)] * (page + 1 - len(starts))
            if escape:
                piece = paragraph.table.markdown if paragraph.table else _MARKUP.sub(r"\\", piece)
            parts.append(gap + mark * (not index) + piece)
            length += len(parts[-1])
    return "".join(parts), (*starts, *[length] * (pages - len(starts)))
