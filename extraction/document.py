"""What reading a page's bytes gives. Worker processes import this, so it knows nothing of Django."""

import re
from dataclasses import dataclass

HTML_TYPES = frozenset({"text/html", "application/xhtml+xml"})
READABLE_TYPES = HTML_TYPES | {"text/plain"}


@dataclass(frozen=True)
class Document:
    title: str | None
    author: str | None
    language: str | None
    published: str | None  # ISO 8601
    markdown: str
    text: str


@dataclass(frozen=True)
class Refresh:
    """The page only sends the browser on to another."""

    url: str


class Unreadable(Exception):
    """The bytes hold no document. The one argument is a code from `extraction.failures`."""


def media_type(content_type: str) -> str:
    """The type without its parameters, safe to show. A server that names none is taken to mean HTML."""
    named = re.match(r"\s*([\w.+/-]{1,100})", content_type, re.ASCII)
    return named[1].lower() if named else "text/html"
