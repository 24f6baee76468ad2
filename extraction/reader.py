"""A page's bytes to its main content. Only worker processes import this."""

import re
from collections.abc import Iterator
from typing import Any

from trafilatura import bare_extraction, load_html
from trafilatura.settings import Extractor, set_date_params
from trafilatura.xml import xmltotxt
from w3lib.encoding import html_to_unicode

from extraction.document import HTML_TYPES, Document, Unreadable, media_type

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z0-9]{2,8}){0,3}", re.I | re.A)
# A file that is not what its label says. Real pages have stray NULs too, but they begin with a tag.
_BINARY = re.compile(r"%PDF-|(?!\s*<).*\x00", re.S)
_BLOCKS = {"div", "head", "item", "lb", "list", "p", "quote", "row", "table"}
_MAX_TITLE = 1000


def read_document(body: bytes, content_type: str, url: str) -> Document:
    _, source = html_to_unicode(content_type, body, url=url)
    if _BINARY.match(source[:1024]):
        raise Unreadable("unreadable")
    document = _from_html(source, url) if media_type(content_type) in HTML_TYPES else _from_text(source)
    if not document.text.strip():
        raise Unreadable("no_content")
    return document


def _from_text(source: str) -> Document:
    text = source.replace("\r\n", "\n").replace("\0", "").strip("\n")
    return Document(title=None, author=None, language=None, published=None, markdown=text, text=text)


def _from_html(source: str, url: str) -> Document:
    # trafilatura refuses a bare fragment, which browsers show.
    tree = load_html(source if re.search("<html", source, re.I) else f"<html>{source}</html>")
    found = None if tree is None else bare_extraction(tree, options=_options(url))
    if tree is None or found is None or isinstance(found, dict):
        raise Unreadable("no_content")
    return Document(
        title=_title(tree) or found.title,
        author=found.author,
        language=_language(tree),
        published=found.date,
        markdown=xmltotxt(found.body, include_formatting=True).strip(),
        text=_without_markup(found.body),
    )


def _options(url: str) -> Extractor:
    return Extractor(
        url=url,
        output_format="markdown",
        links=True,
        comments=False,
        with_metadata=True,
        # The extensive search makes a date out of any year, such as a copyright line's.
        date_params=set_date_params(extensive=False),
    )


def _title(tree: Any) -> str:
    return " ".join(tree.xpath("string((//title[not(ancestor::svg)])[1])").split())[:_MAX_TITLE]


def _language(tree: Any) -> str | None:
    declared = (tree.get("lang") or tree.get("xml:lang") or "").strip().replace("_", "-")
    return declared if _LANGUAGE_TAG.fullmatch(declared) else None


def _without_markup(body: Any) -> str:
    """Even in its plain text, trafilatura marks up links, lists and tables."""
    lines = "".join(_pieces(body)).splitlines()
    return "\n".join(line.rstrip() for line in lines if line.strip())


def _pieces(element: Any) -> Iterator[str]:
    is_block = element.tag in _BLOCKS or (element.tag == "code" and "\n" in (element.text or ""))
    yield "\n" * is_block + (element.text or "")
    for child in element:
        yield from _pieces(child)
    tail = element.tail or ""
    yield f"\n{tail.lstrip()}" if is_block else " " * (element.tag == "cell") + tail
