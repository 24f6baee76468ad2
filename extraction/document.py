"""What reading a page's bytes gives. Worker processes import this, so it knows nothing of Django."""

import re
import sys
from dataclasses import dataclass
from typing import Any, Literal

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
# HTML whose scripts a browser has already run.
RENDERED_HTML = "text/html; charset=utf-8; rendered=1"
WORD_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
# Stands for the URL of a file that was handed over, not fetched.
NO_ADDRESS = "file:///"

Format = Literal["html", "plain", "markdown", "json", "xml", "pdf", "word", "unknown"]

_FORMATS: dict[str, Format] = {
    **dict.fromkeys(HTML_TYPES, "html"),
    "text/plain": "plain",
    **dict.fromkeys(("text/markdown", "text/x-markdown"), "markdown"),
    **dict.fromkeys(("application/json", "text/json"), "json"),
    **dict.fromkeys(("application/xml", "text/xml"), "xml"),
    **dict.fromkeys(("application/pdf", "application/x-pdf"), "pdf"),
    WORD_TYPE: "word",
    # Download scripts send PDFs as these.
    **dict.fromkeys(("application/octet-stream", "binary/octet-stream", "application/download"), "unknown"),
    **dict.fromkeys(("application/force-download", "application/x-download"), "unknown"),
}
_SUFFIXES: dict[str, Format] = {"json": "json", "xml": "xml"}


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
        """Approximate bytes in memory."""
        parts = [*vars(self).values(), *self.markdown_page_starts, *self.text_page_starts]
        parts += [part for image in self.images for part in (image, image.url, image.description)]
        return sum({id(part): sys.getsizeof(part) for part in parts}.values())


@dataclass(frozen=True)
class Refresh:
    """The page only sends the browser on to another."""

    url: str


@dataclass(frozen=True)
class Done:
    """What a worker's task returned."""

    value: Any


class Unreadable(Exception):
    """The bytes hold no document: a code from `extraction.failures`, and the values for its message."""

    def __init__(self, code: str, **values: Any) -> None:
        super().__init__(code)
        self.code = code
        self.values = values


def media_type(content_type: str) -> str:
    """The type without its parameters, safe to show. A server that names none is taken to mean HTML."""
    named = re.match(r"\s*([\w.+/-]{1,100})", content_type, re.ASCII)
    return named[1].lower() if named else "text/html"


def format_of(media_type: str) -> Format | None:
    suffix = media_type.partition("+")[2] if media_type.startswith(("application/", "text/")) else ""
    return _FORMATS.get(media_type) or _SUFFIXES.get(suffix)


class _ReadableTypes:
    def __contains__(self, media_type: object) -> bool:
        return format_of(str(media_type)) is not None


READABLE_TYPES = _ReadableTypes()
