"""Small scans, since OCR takes time in proportion to their text."""

from io import BytesIO

import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from extraction.ocr.installation import ocr_installed

LINES = ["Ferry at nine", "Harbour closed", "Tickets on board", "Storm warning", "Last boat home"]
COVER = "This typed cover says what the scanned pages are about."


@pytest.fixture
def ocr(settings):
    if not ocr_installed():
        pytest.skip("The ocr extra is not installed.")
    settings.KAIWU_OCR = True


def sheet(text: str, size: tuple[int, int] = (300, 70)) -> Image.Image:
    image = Image.new("L", size, "white")
    ImageDraw.Draw(image).text((20, 20), text, font_size=26, spacing=8)
    return image


def picture(image, kind="PNG", **options):
    image.save(out := BytesIO(), kind, **options)
    return out.getvalue()


def tiff(*texts):
    first, *others = map(sheet, texts)
    return picture(first, "TIFF", save_all=True, append_images=others, compression="tiff_lzw")


def scanned_pdf(*pages: Image.Image | str) -> bytes:
    """Each page is an image, or else a text that is typed."""
    canvas = Canvas(out := BytesIO(), pagesize=(600, 800), invariant=True)
    for page in pages:
        if isinstance(page, str):
            canvas.drawString(72, 500, page)
        else:
            paper = Image.new("L", (600, 800), "white")
            paper.paste(page, (50, 200))
            canvas.drawImage(ImageReader(paper), 0, 0, 600, 800)
        canvas.showPage()
    canvas.save()
    return out.getvalue()
