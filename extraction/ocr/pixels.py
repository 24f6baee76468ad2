"""This module draws one page of a PDF or a picture file at a size that OCR reads well."""

import math
from contextlib import closing

from PIL import Image, ImageOps
from pypdfium2 import raw

from extraction.formats import table
from extraction.formats.pdf import opened
from extraction.formats.picture import check_pixels, opened_picture

_PDF_PIXELS = (
    4_000_000  # An A4 sheet at 200 dpi. Scanners often declare a wrong paper size, so it is not used.
)
_MOST_PIXELS = 12_000_000  # A larger picture is reduced, which bounds the memory that its lines take.


def page_image(body: bytes, number: int) -> Image.Image:
    """Return the page with this number, from 1, in RGB."""
    is_pdf = table.format_of_content(body) is not table.PICTURE
    return _of_pdf(body, number - 1) if is_pdf else _of_picture(body, number - 1)


def resized(image: Image.Image, scale: float) -> Image.Image:
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.BICUBIC)


def _of_pdf(body: bytes, index: int) -> Image.Image:
    with closing(opened(body)) as pdf:
        pdf.init_forms()  # Or what was typed into a form is not drawn.
        with closing(pdf[index]) as page:
            for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
                check_pixels(*picture.get_px_size())
            scale = math.sqrt(_PDF_PIXELS / math.prod(page.get_size()))
            image: Image.Image = page.render(scale=scale).to_pil().convert("RGB")
            return image


def _of_picture(body: bytes, index: int) -> Image.Image:
    with opened_picture(body) as picture:
        picture.seek(index)
        across, down = map(float, picture.info.get("dpi") or (0, 0))
        # A fax has twice as many dots across as down.
        if picture.format == "TIFF" and down and 1.5 < across / down < 2.5:
            return _in_rgb(picture).resize((picture.width, round(picture.height * across / down)))
        image = _in_rgb(ImageOps.exif_transpose(picture))
    return resized(image, min(1, math.sqrt(_MOST_PIXELS / (image.width * image.height))))


def _in_rgb(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Converting 16 bits would turn all but the darkest greys white.
        image = image.convert("I").point(lambda value: value / 256)
    if not image.has_transparency_data:
        return image.convert("RGB")
    image = image.convert("RGBA")
    # Black and white letters both show on grey.
    paper = Image.new("RGB", image.size, (160, 160, 160))
    paper.paste(image, mask=image)
    return paper
