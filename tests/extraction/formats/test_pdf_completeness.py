"""The letters and digits of real PDFs each appear once. pdfminer, which shares no code with PDFium, counts them."""

import unicodedata
from collections import Counter, defaultdict

import pytest
from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTContainer
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage

from extraction.formats.pdf import read_pdf
from tests.support.data import SHARED, needs_shared

FOLDER = SHARED / "data/documents"
SAMPLES = sorted([*FOLDER.glob("pdf/*.pdf"), *FOLDER.glob("chinese-pdf/*.pdf")])
MARGIN = 0.1  # Of a page's height, where a running head may be dropped.
# Overlapping strokes stretch Arabic to fill a line, and PDFium keeps only some. This font names one as a letter.
STRETCHING_STROKES = {"right_to_left_02": "ـو"}


def letters(text):
    return Counter(filter(str.isalnum, unicodedata.normalize("NFKC", text)))


def characters(item):
    if isinstance(item, LTChar):
        yield item
    elif isinstance(item, LTContainer):
        for child in item:
            yield from characters(child)


def printed_pages(path):
    """Yield the letters of each page's body, and those of its margins."""
    device = PDFPageAggregator(resources := PDFResourceManager())
    with path.open("rb") as file:
        for source in PDFPage.get_pages(file):
            PDFPageInterpreter(resources, device).process_page(source)
            page, seen, body, margins = device.get_result(), defaultdict(list), [], []
            last_line = min((each.y0 for each in characters(page)), default=0)
            for each in characters(page):
                text, place = each.get_text(), complex(each.x0, each.y0)
                is_overprint = any(
                    abs(place - other) < 0.4 * min(each.width, each.height) for other in seen[text]
                )
                seen[text].append(place)
                if not is_overprint and not text.startswith("(cid:") and each.x1 > 0 and each.x0 < page.width:
                    is_page_number = text.isdigit() and each.y0 == last_line
                    is_body = MARGIN < each.y0 / page.height < 1 - MARGIN and not is_page_number
                    (body if is_body else margins).append(text)
            yield letters("".join(body)), letters("".join(margins))


@needs_shared
@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: path.stem)
def test_each_visible_character_appears_once(path):
    found = read_pdf(path.read_bytes())
    starts, faults = found.text_page_starts, {}
    pages = zip(starts, [*starts[1:], None], printed_pages(path), strict=True)
    for number, (start, end, (body, margins)) in enumerate(pages, 1):
        read = letters(found.text[start:end])
        lost, added = body - read, read - body - margins
        for stroke in STRETCHING_STROKES.get(path.stem, ""):
            del lost[stroke]
        if lost or added:
            faults[number] = {"lost": dict(lost), "added": dict(added)}
    assert faults == {}
