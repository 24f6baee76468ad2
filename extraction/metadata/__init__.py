"""This package reads what a page says about itself."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from extraction.metadata.authors import author_of
from extraction.metadata.declarations import Declarations
from extraction.metadata.published import published_on
from extraction.metadata.titles import headline_of
from extraction.metadata.vicinity import Vicinity

_LONGEST_TITLE = 500


@dataclass(frozen=True)
class Metadata:
    base_url: str
    title: str | None
    author: str | None
    declared_language: str | None
    published: str | None
    canonical_url: str | None
    favicon: str | None


def read_metadata(tree: LexborHTMLParser, url: str) -> Metadata:
    """Read the metadata, leaving the tree as it was."""
    declared = Declarations(tree, url)
    title, heading = headline_of(tree, declared)
    vicinity = Vicinity(heading)
    published = published_on(tree, declared, vicinity)
    return Metadata(
        base_url=declared.base_url,
        title=title and title[:_LONGEST_TITLE],
        author=author_of(declared, vicinity),
        declared_language=declared.language,
        published=published.isoformat() if published else None,
        canonical_url=declared.link("canonical"),
        favicon=declared.link("icon") or declared.link("apple-touch-icon"),
    )
