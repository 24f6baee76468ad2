"""This module keeps a paper's pictures in the formats that every client can show."""

import re
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from urllib.parse import unquote

from PIL import Image

from papers.identifiers import image_name

MAX_FILE_BYTES = 100 << 20
MAX_PIXELS = 64_000_000
MAX_SIDE = 4000
MAX_STORED_BYTES = 5 << 20
MAX_PAPER_BYTES = 100 << 20

_STORED = {"PNG": "png", "JPEG": "jpg", "GIF": "gif", "WEBP": "webp"}
# EPS is left out, because Pillow would run Ghostscript for it.
_READ = (*_STORED, "TIFF", "BMP", "JPEG2000")
# PubMed Central's GIF is a thumbnail of its JPEG.
_EXTENSIONS = (".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff", ".gif", ".bmp", ".jp2")
_EXTENSION = re.compile(r"\.(?:png|jpe?g|webp|tiff?|gif|bmp|jp2|eps|pdf|svg)$", re.I)
_BRACKET = re.compile(r"\\.|[\[\]]|\\$")


class Gallery:
    """Each way of adding gives the picture's name, or an empty string if it cannot be kept."""

    def __init__(self) -> None:
        self.images: dict[str, bytes] = {}
        self._room = MAX_PAPER_BYTES

    def add_file(self, body: bytes) -> str:
        try:
            with Image.open(BytesIO(body), formats=_READ) as image:
                if image.width * image.height > MAX_PIXELS:
                    return ""
                image.load()
                if image.format in _STORED and max(image.size) <= MAX_SIDE and len(body) <= MAX_STORED_BYTES:
                    return self._kept(body, _STORED[image.format])
                return self.add(image)
        except Exception:  # Pillow's decoders raise many kinds, and a damaged figure must not cost the text.
            return ""

    def add(self, image: Image.Image) -> str:
        image = displayable(image)
        image.thumbnail((MAX_SIDE, MAX_SIDE))
        if len(body := encoded(image, "PNG")) <= MAX_STORED_BYTES // 5:
            return self._kept(body, "png")
        while len(body := encoded(image, "JPEG")) > MAX_STORED_BYTES:
            image = image.reduce(2)
        return self._kept(body, "jpg")

    def _kept(self, body: bytes, extension: str) -> str:
        name = image_name(body, extension)
        if name not in self.images:
            if len(body) > self._room:
                return ""
            self._room -= len(body)
            self.images[name] = body
        return name


class FolderGallery(Gallery):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self._folder = folder.resolve()
        self._names: dict[Path, str] = {}
        self.unread: dict[str, None] = {}  # In order, the references whose files are there but were not kept.

    def add_reference(self, reference: str) -> str:
        for path in filter(None, map(self._file_at, _spellings(reference) if reference else ())):
            if name := self._add_path(path):
                self.unread.pop(reference, None)
                return name
            self.unread[reference] = None
        return ""

    def _file_at(self, relative: str) -> Path | None:
        with suppress(OSError):
            if (path := self._folder / relative).is_file() and path.resolve().is_relative_to(self._folder):
                return path.resolve()
        return None

    def _add_path(self, path: Path) -> str:
        with suppress(OSError):
            if path not in self._names and path.stat().st_size <= MAX_FILE_BYTES:
                self._names[path] = self.add_file(path.read_bytes())
        return self._names.get(path, "")


def image_link(caption: str, name: str) -> str:
    """`caption` is one line of Markdown."""
    description = _BRACKET.sub(lambda found: found[0].rjust(2, "\\"), caption)
    return f"![{description}]({name})"


def _spellings(reference: str) -> list[str]:
    """Packages name a figure with no extension, or with that of the original that they replaced."""
    path = unquote(reference).replace("\\", "/")
    names = [reference, path]
    if path.startswith("info:doi/"):  # PLOS
        names += [name := path.rpartition("/")[2], name.removeprefix("journal.")]
    stems = dict.fromkeys(_EXTENSION.sub("", name) for name in names)
    others = [stem + spelt for stem in stems for ending in _EXTENSIONS for spelt in (ending, ending.upper())]
    return list(dict.fromkeys(names + others))


def displayable(image: Image.Image) -> Image.Image:
    """Return the image in eight bits of grey or colour, on white."""
    if image.mode.startswith(("I", "F")):
        image = image.convert("F")
        scale = 255 / (max(image.getextrema()) or 1)  # type: ignore[operator]
        return image.point(lambda value: value * scale).convert("L")
    if image.has_transparency_data:
        return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA")).convert(
            "RGB"
        )
    return image.convert("L" if image.mode in ("1", "L") else "RGB")


def encoded(image: Image.Image, kind: str) -> bytes:
    image.save(out := BytesIO(), kind, quality=88, compress_level=3, icc_profile=None)
    return out.getvalue()
