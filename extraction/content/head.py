"""The model is told what a page says of itself in its title, meta tags and JSON-LD."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from extraction.content.vocabulary import PAGE_KINDS

OPENING = 24  # Characters by which a block is matched to a value in JSON-LD.
_MAX_SCHEMA = 20_000  # Characters of each JSON-LD script.
_MAX_TEXT = 1000  # Characters of the title and of the description.
_SCHEMA_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(\w+)')
_SCHEMA_TEXT = re.compile(
    rf'"(?:name|headline|description|text|articleBody)"\s*:\s*"(?:<p>)?([^"]{{8,{OPENING}}})'
)


class Head(NamedTuple):
    title: str
    description: str
    kinds: frozenset[str]  # Keys of `PAGE_KINDS`.
    openings: frozenset[str]  # How the names and texts in its JSON-LD begin.


def head_of(tree: LexborHTMLParser, title: str | None) -> Head:
    metas = [node.attributes for node in tree.tags("meta")]
    said = {
        (meta.get("property") or meta.get("name") or "").lower(): meta.get("content") or "" for meta in metas
    }
    titles = tree.tags("title")
    schema = "".join(node.text()[:_MAX_SCHEMA] for node in tree.css('script[type="application/ld+json"]'))
    canonical = tree.head and tree.head.css_first("link[rel=canonical]")
    address = (canonical and canonical.attrs.get("href")) or said.get("og:url", "")
    types = [*_SCHEMA_TYPE.findall(schema), said.get("og:type", ""), said.get("generator", "")]
    names = {*re.findall("[a-z]+", " ".join(types).lower()), *address.rstrip("/").split("/")[3:-1]}
    return Head(
        title=(said.get("og:title") or (titles[0].text() if titles else "") or title or "")[:_MAX_TEXT],
        description=(said.get("description") or said.get("og:description") or "")[:_MAX_TEXT],
        kinds=frozenset(kind for kind, members in PAGE_KINDS.items() if members & names),
        openings=frozenset(_SCHEMA_TEXT.findall(schema)),
    )
