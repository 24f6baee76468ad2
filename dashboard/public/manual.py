"""The README and `docs/`, as the guide."""

import posixpath
import re
from collections import Counter
from dataclasses import dataclass
from functools import cache, lru_cache
from itertools import pairwise
from urllib.parse import urlsplit

from django.conf import settings
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString, mark_safe
from django.utils.translation import get_language
from markdown_it import MarkdownIt
from markdown_it.token import Token

README = "about"

_OWN_ADDRESS = re.compile(r"http://127\.0\.0\.1:8000(?=/(?:v1|mcp|compat))")


@dataclass(frozen=True, slots=True)
class Page:
    slug: str
    path: str  # From the project's root.
    title: str
    markdown: str

    def source(self, base: str) -> str:
        """Its examples call this server."""
        return _OWN_ADDRESS.sub(lambda _: base, self.markdown)


@dataclass(frozen=True, slots=True)
class Rendered:
    html: SafeString
    sections: list[tuple[str, str]]  # Anchor and heading.


@cache
def pages() -> dict[str, Page]:
    """In the order of the README's table of contents, and then any that it leaves out."""
    readme = _read(README, "README.md")
    listed = re.findall(r"\(docs/guide/([\w-]+)\.md\)", readme.markdown.rpartition("\n## ")[2])
    found = sorted(path.stem for path in settings.ASSETS_DIR.glob("docs/guide/*.md"))
    slugs = dict.fromkeys(slug for slug in (*listed, *found) if slug in found)
    return {README: readme} | {slug: _read(slug, f"docs/guide/{slug}.md") for slug in slugs}


def _read(slug: str, path: str) -> Page:
    markdown = (settings.ASSETS_DIR / path).read_text("utf-8")
    return Page(slug, path, markdown.partition("\n")[0].lstrip("# "), markdown)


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
        _point_links(token.children or [], page)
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
    """Anchors are spelt as on GitHub, so that one link serves both."""
    sections, seen = [], Counter[str]()
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open":
            heading = "".join(child.content for child in inline.children or [])
            stem = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            opening.attrSet("id", anchor := f"{stem}-{seen[stem]}" if seen[stem] else stem)
            seen[stem] += 1
            sections += [(anchor, heading)] if opening.tag == "h2" else []
    return sections


def _point_links(inline: list[Token], page: Page) -> None:
    for token in inline:
        for name in token.attrs.keys() & {"href", "src"}:
            if address := _address(str(token.attrs.pop(name)), page):
                token.attrSet(name, address)


def _address(link: str, page: Page) -> str | None:
    """None for a file of the repository that this server does not have."""
    parts = urlsplit(link)
    if parts.scheme or not parts.path or parts.path.startswith("/"):
        return link
    path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), parts.path))
    if target := next((other for other in pages().values() if other.path == path), None):
        return reverse("guide", args=[target.slug]) + (f"#{parts.fragment}" if parts.fragment else "")
    return f"{reverse('developers')}/{path.removeprefix('docs/')}" if path.startswith("docs/") else None
