"""This package reads what a page says about itself."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from extraction.metadata.authors import author_of
from extraction.metadata.declarations import Declarations
from extraction.metadata.modified import declared_modified, printed_modified
from extraction.metadata.printed import UPDATED_IN_CHINESE, UPDATED_IN_ENGLISH, PrintedDates
from extraction.metadata.published import published_on
from extraction.metadata.titles import headline_of, names_in_title
from extraction.metadata.vicinity import Vicinity

_LONGEST_TITLE = 500


@dataclass(frozen=True)
class Metadata:
    base_url: str
    title: str | None
    author: str | None
    declared_language: str | None
    published: str | None
    modified: str | None
    canonical_url: str | None
    favicon: str | None
    declared: Declarations


def read_metadata(tree: LexborHTMLParser, url: str) -> Metadata:
    """Read the metadata, leaving the tree as it was."""
    declared = Declarations(tree, url)
    title, heading = headline_of(tree, declared)
    vicinity = Vicinity(heading)
    printed = PrintedDates(tree, heading)
    published = published_on(tree, declared, vicinity, printed)
    modified = declared_modified(declared)
    # A search of the page's text is slow, and a page that declares one date declares the other if it has one.
    if not (modified or any(declared.stated("datePublished"))):
        modified = printed_modified(UPDATED_IN_CHINESE, vicinity, printed)
        published = published or modified  # Government sites date a notice with 更新日期 alone.
        modified = modified or printed_modified(UPDATED_IN_ENGLISH, vicinity, printed)
    return Metadata(
        base_url=declared.base_url,
        title=title and title[:_LONGEST_TITLE],
        author=author_of(declared, vicinity, names_in_title(tree, title)),
        declared_language=declared.language,
        published=published.isoformat() if published else None,
        modified=modified.isoformat() if modified else None,
        declared=declared,
        canonical_url=declared.link("canonical"),
        favicon=declared.link("icon") or declared.link("apple-touch-icon"),
    )
