"""A picture file, which has no text until OCR has read it."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO

from PIL import Image

from extraction.document import Document, Unreadable

MAX_PIXELS = 64_000_000  # On one page. An A4 sheet at 600 dpi has 35 million, and a phone's photo up to 50.
MAX_PAGES = 1000  # As for a PDF.

# Pillow knows many more, and runs another program for some.
_KINDS = ("PNG", "JPEG", "TIFF", "WEBP", "GIF", "BMP")


def read_picture(body: bytes) -> Document:
    """Count the pages and check their size, from the headers alone."""
    pages = 1
    with opened_picture(body) as picture:
        check_pixels(*picture.size)
        while picture.format == "TIFF" and _turn_to(picture, pages):  # Other kinds' frames are animation.
            check_pixels(*picture.size)
            if (pages := pages + 1) > MAX_PAGES:
                raise Unreadable("too_many_pages", limit=MAX_PAGES)
    starts = (0,) * pages
    return Document(
        *(None, None, None, None, "", ""),
        markdown_page_starts=starts,
        text_page_starts=starts,
        scanned_pages=tuple(range(1, pages + 1)),
    )


@contextmanager
def opened_picture(body: bytes) -> Iterator[Image.Image]:
    try:
        with Image.open(BytesIO(body), formats=_KINDS) as picture:
            yield picture
    except Image.DecompressionBombError:
        raise Unreadable("too_many_pixels", millions=MAX_PIXELS // 1_000_000) from None
    except (OSError, SyntaxError, ValueError):
        raise Unreadable("not_a_picture") from None


def check_pixels(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Unreadable("too_many_pixels", millions=MAX_PIXELS // 1_000_000)


def _turn_to(picture: Image.Image, index: int) -> bool:
    try:
        picture.seek(index)
    except EOFError:
        return False
    return True
