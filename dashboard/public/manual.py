"""This module renders `docs/guide/`, the guide for API users, which is served at `/developers`."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise

from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from markdown_it import MarkdownIt
from markdown_it.token import Token

_FIRST_PAGE = "about"
_TO_A_PAGE = re.compile(r"(?P<slug>[\w-]+)\.md(?P<anchor>#[\w-]+)?")
_OWN_ADDRESS = re.compile(r"http://127\.0\.0\.1:8000(?=/(?:v1|mcp|compat))")


@dataclass(frozen=True, slots=True)
class Page:
    slug: str
    title: str
    markdown: str

    def source(self, base: str) -> str:
        """Return the Markdown, with its examples changed to call the server at `base`."""
        return _OWN_ADDRESS.sub(lambda _: base, self.markdown)


@dataclass(frozen=True, slots=True)
class Rendered:
    html: SafeString
    sections: list[tuple[str, str]]  # Anchor and heading.


@cache
def pages() -> dict[str, Page]:
    """Return the pages by slug, in the order in which the first page links to them."""
    found = {path.stem: path.read_text("utf-8") for path in settings.ASSETS_DIR.glob("docs/guide/*.md")}
    linked = (link["slug"] for link in _TO_A_PAGE.finditer(found[_FIRST_PAGE]))
    return {
        slug: Page(slug, found[slug].partition("\n")[0].lstrip("# "), found[slug])
        for slug in (_FIRST_PAGE, *linked, *sorted(found))
    }


def rendered(page: Page, base: str) -> Rendered:
    return _rendered(page, base, get_language())  # The copy buttons are in the reader's language.


@lru_cache(128)
def _rendered(page: Page, base: str, _language: str) -> Rendered:
    parser = _parser()
    tokens = parser.parse(page.source(base))
    sections = _anchor_headings(tokens)
    for token in tokens:
        if token.attrs.pop("style", "") == "text-align:right":  # The CSP allows no inline style.
            token.attrSet("class", "number")
        _point_links(token.children or [])
    return Rendered(mark_safe(parser.renderer.render(tokens, parser.options, {})), sections)


def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("table_open", lambda *_: '<div class="scrolls" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    parser.add_render_rule("fence", lambda _renderer, tokens, at, *_: _code(tokens[at]))
    return parser


def _code(fence: Token) -> str:
    return render_to_string("parts/code.html", {"code": fence.content, "language": fence.info or "text"})


def _anchor_headings(tokens: list[Token]) -> list[tuple[str, str]]:
    """Give each heading the anchor that GitHub would, so that a link works in both places."""
    sections, seen = [], Counter[str]()
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            heading = "".join(child.content for child in inline.children or [])
            stem = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            opening.attrSet("id", anchor := f"{stem}-{seen[stem]}" if seen[stem] else stem)
            seen[stem] += 1
            sections += [(anchor, heading)] if opening.tag == "h2" else []
    return sections


def _point_links(inline: list[Token]) -> None:
    """Point each link to another page of the guide at that page's address on this server."""
    for token in inline:
        if token.type == "link_open" and (link := _TO_A_PAGE.fullmatch(str(token.attrs["href"]))):
            token.attrSet("href", reverse("guide", args=[link["slug"]]) + (link["anchor"] or ""))
