"""The results of reading a page or file. The parsing processes import this, so it must not need Django."""

import sys
from dataclasses import dataclass
from typing import Any

# HTML whose scripts a browser has already run.
RENDERED_HTML = "text/html; charset=utf-8; rendered=1"
# Stands for the URL of a file that was handed over, not fetched.
NO_ADDRESS = "file:///"


@dataclass(frozen=True)
class Image:
    url: str
    description: str | None


@dataclass(frozen=True)
class Document:
    title: str | None
    author: str | None
    language: str | None  # BCP 47
    published: str | None  # ISO 8601
    markdown: str
    text: str
    canonical_url: str | None = None
    favicon: str | None = None
    images: tuple[Image, ...] = ()
    # For a PDF, the offset at which each page starts. A page with no text starts where the next one does.
    markdown_page_starts: tuple[int, ...] = ()
    text_page_starts: tuple[int, ...] = ()
    # The pages of a PDF, from 1, that are pictures with no text to read.
    scanned_pages: tuple[int, ...] = ()

    @property
    def size(self) -> int:
        """The document takes about this many bytes of memory."""
        parts = [*vars(self).values(), *self.markdown_page_starts, *self.text_page_starts]
        parts += [part for image in self.images for part in (image, image.url, image.description)]
        return sum({id(part): sys.getsizeof(part) for part in parts}.values())


@dataclass(frozen=True)
class Refresh:
    """The page only sends the browser on to another."""

    url: str


@dataclass(frozen=True)
class Done:
    value: Any


class Unreadable(Exception):
    """The bytes hold no document. `code` is a key of `extraction.failures.MESSAGES`, which `values` fill."""

    def __init__(self, code: str, **values: Any) -> None:
        super().__init__(code)
        self.code = code
        self.values = values
