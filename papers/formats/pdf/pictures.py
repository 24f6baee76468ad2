from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from hashlib import sha256
from itertools import islice

import pypdfium2
from PIL import Image
from pypdfium2 import raw

from extraction.formats.pdf.glyphs import Run
from papers.formats.jats.images import MAX_PIXELS, MAX_SIDE, Gallery

MAX_PICTURES = 500

_MAX_PARTS_A_PAGE = 500
_MIN_POINTS = 40
_MIN_PIXELS = 32
_MARGIN = 0.15  # Of the page's height.
_SEAM = 1.0  # In points.
_BACKGROUND_CHARACTERS = 400
_TILED_SCALE = 200 / 72


@dataclass(frozen=True, slots=True)
class PictureBox:
    """The box is in points, with `top` and `bottom` measured down the page, as for text."""

    left: float
    top: float
    right: float
    bottom: float

    def meets(self, other: "PictureBox") -> bool:
        is_beside = self.left - _SEAM <= other.right and other.left - _SEAM <= self.right
        return is_beside and self.top - _SEAM <= other.bottom and other.top - _SEAM <= self.bottom

    def joined(self, other: "PictureBox") -> "PictureBox":
        left, top = min(self.left, other.left), min(self.top, other.top)
        return PictureBox(left, top, max(self.right, other.right), max(self.bottom, other.bottom))


@dataclass(frozen=True, slots=True)
class PlacedPicture:
    page: int
    place: PictureBox
    name: str


def pictures_of(pdf: pypdfium2.PdfDocument, pages: list[list[Run]], gallery: Gallery) -> list[PlacedPicture]:
    return list(islice(_pictures(pdf, pages, gallery), MAX_PICTURES))


def _pictures(
    pdf: pypdfium2.PdfDocument, pages: list[list[Run]], gallery: Gallery
) -> Iterator[PlacedPicture]:
    for number, own in enumerate(_unrepeated(pdf)):
        if not own:
            continue
        with closing(pdf[number]) as page:
            runs, images = pages[number], [image for n, image in enumerate(_images(page)) if n in own]
            for place, parts in _wholes(page, images, runs):
                image = (
                    _image(page, place, parts, runs) if _is_figure(place, page.get_height(), runs) else None
                )
                if image and image.convert("L").getcolors(1) is None and (name := gallery.add(image)):
                    yield PlacedPicture(number, place, name)


def _images(page: pypdfium2.PdfPage) -> Iterator[pypdfium2.PdfImage]:
    return islice(page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]), _MAX_PARTS_A_PAGE)


def _unrepeated(pdf: pypdfium2.PdfDocument) -> list[set[int]]:
    """Return, for each page, which of its images are not a logo or a watermark."""
    digests = []
    for number in range(len(pdf)):
        with closing(pdf[number]) as page:
            digests.append([sha256(image.get_data()).digest() for image in _images(page)])
    seen = Counter(digest for page in digests for digest in set(page))
    often = 2 if len(digests) == 2 else 3
    return [{n for n, digest in enumerate(page) if seen[digest] < often} for page in digests]


def _wholes(
    page: pypdfium2.PdfPage, images: list[pypdfium2.PdfImage], runs: list[Run]
) -> list[tuple[PictureBox, list[pypdfium2.PdfImage]]]:
    """Some writers cut one picture into strips or tiles."""
    wholes: list[tuple[PictureBox, list[pypdfium2.PdfImage]]] = []
    for image in images:
        place, parts = _place(image, page), [image]
        if _is_background(place, runs):
            continue
        for other in [whole for whole in wholes if whole[0].meets(place)]:
            wholes.remove(other)
            place, parts = place.joined(other[0]), parts + other[1]
        wholes.append((place, parts))
    return sorted(wholes, key=lambda whole: (round(whole[0].top / 20), whole[0].left))


def _over(place: PictureBox, runs: list[Run]) -> list[Run]:
    level = (run for run in runs if place.top < run.y < place.bottom)
    return [run for run in level if place.left < run.right and run.left < place.right]


def _is_background(place: PictureBox, runs: list[Run]) -> bool:
    """Tell whether prose covers the picture, as the text that OCR found covers a scan."""
    prose = (run for run in _over(place, runs) if run.right - run.left > 15 * run.size)
    return sum(len(run.text) for run in prose) > _BACKGROUND_CHARACTERS


def _place(image: pypdfium2.PdfImage, page: pypdfium2.PdfPage) -> PictureBox:
    bounds, form = image.get_bounds(), image.container
    while form is not None:
        bounds, form = form.get_matrix().on_rect(*bounds), form.container
    left, bottom, right, top = page.get_bbox()
    return PictureBox(
        max(bounds[0], left), top - min(bounds[3], top), min(bounds[2], right), top - max(bounds[1], bottom)
    )


def _is_figure(place: PictureBox, page_height: float, runs: list[Run]) -> bool:
    if min(place.right - place.left, place.bottom - place.top) < _MIN_POINTS:
        return False
    is_in_margin = place.bottom < _MARGIN * page_height or place.top > (1 - _MARGIN) * page_height
    return not is_in_margin and not _is_background(place, runs)


def _image(
    page: pypdfium2.PdfPage, place: PictureBox, parts: list[pypdfium2.PdfImage], runs: list[Run]
) -> Image.Image | None:
    try:
        sizes = [part.get_px_size() for part in parts]
        if sum(width * height for width, height in sizes) > MAX_PIXELS:
            return None
        if len(parts) > 1:
            return _as_shown(page, place)
        if min(sizes[0]) < _MIN_PIXELS or _is_mask(parts[0]):
            return None
        is_whole = _fits(parts[0]) and not _over(place, runs)  # Labels may be drawn on top of it.
        return _as_embedded(parts[0]) if is_whole else _as_shown(page, place)
    except pypdfium2.PdfiumError:
        return None


def _is_mask(image: pypdfium2.PdfImage) -> bool:
    metadata = image.get_metadata()
    return bool(metadata.bits_per_pixel == 1 and metadata.colorspace == raw.FPDF_COLORSPACE_UNKNOWN)


def _fits(image: pypdfium2.PdfImage) -> bool:
    """It is drawn at its own resolution in the page's proportions, so a stretched one grows."""
    left, bottom, right, top = image.get_bounds()
    short, long = sorted((right - left, top - bottom))
    fewer, more = sorted(image.get_px_size())
    return bool(short > 0 and max(more, fewer * long / short) <= MAX_SIDE)


def _as_embedded(image: pypdfium2.PdfImage) -> Image.Image:
    picture: Image.Image = image.get_bitmap(render=True).to_pil().copy()
    return picture


def _as_shown(page: pypdfium2.PdfPage, place: PictureBox) -> Image.Image:
    left, bottom, right, top = page.get_bbox()
    scale = min(_TILED_SCALE, MAX_SIDE / max(place.right - place.left, place.bottom - place.top))
    crop = (place.left - left, top - bottom - place.bottom, right - place.right, place.top)
    rotation = page.get_rotation()
    page.set_rotation(0)  # Places are measured on the page as it is stored.
    picture: Image.Image = page.render(scale=scale, crop=crop).to_pil().rotate(-rotation, expand=True)
    page.set_rotation(rotation)
    return picture
