"""These types describe what was read. The parsing processes import this, so it must not need Django."""

import sys
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

# HTML whose scripts a browser has already run.
RENDERED_HTML = "text/html; charset=utf-8; rendered=1"
# Stands for the URL of a file that was handed over, not fetched.
NO_ADDRESS = "file:///"


@dataclass(frozen=True)
class Image:
    url: str
    description: str | None


class Place(NamedTuple):
    """This says where in its file a passage is."""

    kind: Literal["page", "sheet", "slide"]
    label: int | str  # A number from 1, or a sheet's name.


@dataclass(frozen=True)
class Omission:
    """A reader left something out. `extraction.omissions` turns this into a warning."""

    code: str  # Of an omission, or of the failure of a file inside this one.
    values: dict[str, Any] = field(default_factory=dict)  # They fill its message.
    file: str = ""  # The attachment or the archive's member that it concerns.


@dataclass(frozen=True)
class Link:
    url: str
    text: str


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
    modified: str | None = None  # ISO 8601
    is_web_page: bool = False  # Only a web page follows the caller's `View`, which the next two answer.
    links: tuple[Link, ...] = ()
    unmatched_selectors: tuple[str, ...] = ()
    # The offset at which each page, sheet or slide starts. One with no text starts where the next one does.
    markdown_page_starts: tuple[int, ...] = ()
    text_page_starts: tuple[int, ...] = ()
    # The pages, from 1, that only OCR can read, and that it has not read.
    scanned_pages: tuple[int, ...] = ()
    # What begins at each of those offsets. It is empty if they are simply pages 1, 2, 3...
    places: tuple[Place | None, ...] = ()
    omissions: tuple[Omission, ...] = ()

    @property
    def size(self) -> int:
        """The document takes about this many bytes of memory."""
        parts = [
            *vars(self).values(),
            *self.markdown_page_starts,
            *self.text_page_starts,
            *self.places,
            *self.omissions,
        ]
        parts += [part for image in self.images for part in (image, image.url, image.description)]
        parts += [part for link in self.links for part in (link, link.url, link.text)]
        return sum({id(part): sys.getsizeof(part) for part in parts}.values())


def place_at(offset: int, starts: Sequence[int], places: Sequence[Place | None]) -> Place | None:
    """Return the page, sheet or slide that holds an offset, given a document's page starts and `places`."""
    if not (number := bisect_right(starts, offset)):
        return None
    return places[number - 1] if places else Place("page", number)


def is_mostly_scanned(scanned_pages: int, pages: int) -> bool:
    """Without OCR, such a file is a failure: its typed cover must not pass for its content."""
    return scanned_pages > 0 and scanned_pages >= 0.9 * pages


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


class Framed(Unreadable):
    """The page has no content but a frame, which shows `url`."""

    def __init__(self, url: str) -> None:
        super().__init__("no_content")
        self.url = url


@dataclass(frozen=True)
class ScannedText:
    """OCR makes this of one page."""

    markdown: str
    text: str
