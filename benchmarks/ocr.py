"""This measures the accuracy and cost of OCR, on scans made from real PDFs. It takes about four minutes of one core."""

import re
import resource
import time
import unicodedata
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from io import BytesIO
from pathlib import Path
from statistics import fmean

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter

from benchmarks.support.report import Row, Table, require
from extraction.document import Unreadable
from extraction.formats.pdf import read_pdf
from extraction.ocr.installation import ocr_installed
from extraction.ocr.tasks import recognised, with_pages
from retrieval.chinese import HAN
from tests.support.data import SHARED
from tests.support.scans import scanned_pdf, sheet

TARGET = 0.90
_FOLDERS = ("documents/pdf", "documents/chinese-pdf", "papers/pdf/en", "papers/pdf/zh")
_DPI = 200
_WORD = re.compile(rf"[{HAN}]|[^\W{HAN}]+")


def run() -> Iterator[Table]:
    files = [path for folder in _FOLDERS for path in sorted((SHARED / "data" / folder).glob("*.pdf"))]
    require(files, "the PDFs are missing. Put the data in ../shared, or set TEST_SHARED_DIR.")
    require(ocr_installed(), "the ocr extra is not installed.")
    yield accuracy(files)
    yield growth()


def accuracy(files: list[Path]) -> Table:
    rows, scores = [], []
    for place, path in enumerate(files):
        with pypdfium2.PdfDocument(path) as pdf:
            page = pdf[len(pdf) // 2]
            gold = words(re.sub("[\x02\ufffe]", "", page.get_textpage().get_text_range()))
            scan = as_scan(page.render(scale=_DPI / 72).to_pil(), quarter_turns=place % 4, seed=place)
        began, name = time.process_time(), f"{path.parent.name}/{path.name}"
        try:
            found = words(recognised(scan, 1).text)
        except Unreadable as refusal:
            found, name = [], f"{name} (fails as {refusal.code})"
        seconds = time.process_time() - began
        scores.append(2 * (Counter(found) & Counter(gold)).total() / max(1, len(found) + len(gold)))
        order = SequenceMatcher(None, found, gold, autojunk=False).ratio()
        rows.append(Row([name, f"{scores[-1]:.3f}", f"{order:.3f}", f"{seconds:.1f}"]))
    known = fmean(
        score for score, path in zip(scores, files, strict=True) if "right_to_left" not in path.name
    )
    rows.append(Row(["Mean of all", f"{fmean(scores):.3f}", "", ""], f"{TARGET}", fmean(scores) >= TARGET))
    rows.append(Row(["Mean without Arabic, which the model lacks", f"{known:.3f}", "", ""]))
    method = (
        f"The middle page of each PDF is drawn at {_DPI} dpi, tilted by up to 1.5°, blurred, given noise and saved "
        "as a JPEG in a PDF. Three in four are also turned sideways or upside down. The gold is PDFium's text "
        "layer, which leaves out the text in pictures. Each Han character is a word, and a failure scores 0."
    )
    return Table("OCR of scans", method, ["File", "Word F1", "Order", "CPU s"], rows)


def growth() -> Table:
    rows = []
    for pages in (2, 20):
        body = scanned_pdf(*[sheet("The ferry leaves at nine")] * pages)
        began = time.process_time()
        document = read_pdf(body)
        document = with_pages(
            document, {number: recognised(body, number) for number in document.scanned_pages}
        )
        seconds, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        require(document.text.count("ferry") == pages, "a page was not read.")
        rows.append(Row([str(pages), f"{seconds / pages:.2f}", f"{peak / 1024:.0f}"]))
    method = "Each page has one line. The peak is of the whole process, so it includes what was read before."
    return Table("OCR by length", method, ["Pages", "CPU s a page", "Peak MB"], rows)


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).lower())


def as_scan(page: Image.Image, *, quarter_turns: int, seed: int) -> bytes:
    random = np.random.default_rng(seed)
    degrees = 90 * quarter_turns + random.uniform(-1.5, 1.5)
    tilted = page.convert("L").rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor=255)
    blurred = np.asarray(tilted.filter(ImageFilter.GaussianBlur(0.6)))
    noisy = (0.9 * blurred + 10 + random.normal(0, 6, blurred.shape)).clip(0, 255).astype(np.uint8)
    Image.fromarray(noisy).save(out := BytesIO(), "PDF", resolution=_DPI, quality=70)
    return out.getvalue()
