"""This module reads an EPUB's chapters in order."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import partial

from extraction.content.scripts import tag_of_style
from extraction.document import Document, Omission, Unreadable
from extraction.formats.office.package import Package, attribute
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, flowing_document, parsed

_PAGES = (".xhtml", ".html", ".htm", ".xml")
_SHIFT = re.compile(rb"<(/?)su([pb])(?:\s[^<>]*)?(?<!/)>")
_RULE = re.compile(r"([^{}]*+)\{([^{}]*+)\}|[^{}]++")  # The second choice keeps the search linear.
_LAST_CLASS = re.compile(r"\.([\w-]+)\s*(?:,|$)")
_OWN_SHEET = re.compile(rb"<style[^<>]*>([^<]*)")
_SPAN = re.compile(rb"<(?P<tag>span|small|i|em) (?P<attributes>[^<>]*)(?<!/)>(?P<text>[^<]*)</(?P=tag)>")
_STYLING = re.compile(r"""\b(class|style)=["']([^"']*)""")
_GUIDE = re.compile(rb"<(r[tp])(?:\s[^<>]*)?>[^<]*</\1>")


def read_epub(body: bytes) -> Document:
    package = Package(body)
    # Fonts are often encrypted in a book that is free to read.
    locks = package.xml("META-INF/encryption.xml")
    if locks is not None and any(
        attribute(each, "URI").endswith(_PAGES) for each in locks.iter("{*}CipherReference")
    ):
        raise Unreadable("locked_file")
    omissions = list(package.picture_omissions())
    classes = _classes(content for name, content in package.parts.items() if name.endswith(".css"))
    for name, content in package.parts.items():
        if name.endswith(_PAGES):
            content = _SPAN.sub(partial(_as_tag, _classes(_OWN_SHEET.findall(content)), classes), content)
            package.parts[name], guides = _GUIDE.subn(b"", _SHIFT.sub(_marked, content))
            omissions += [Omission("phonetic_guides")] * bool(guides)
    return flowing_document(parsed(package.packed(), "epub"), omissions)


def _classes(sheets: Iterable[bytes]) -> dict[str, str]:
    """Return the declarations that the style sheets give each class."""
    rules = defaultdict(list)
    for selectors, declarations in _RULE.findall(b"".join(sheets).decode("latin-1")):
        for name in _LAST_CLASS.findall(selectors):
            rules[name].append(declarations)
    return {name: ";".join(declarations) for name, declarations in rules.items()}


def _as_tag(of_page: dict[str, str], of_book: dict[str, str], span: re.Match[bytes]) -> bytes:
    """Layout programs raise text with a style, not with <sup>."""
    given = dict(_STYLING.findall(span["attributes"].decode("latin-1")))
    styles = [each.get(name, "") for each in (of_book, of_page) for name in given.get("class", "").split()]
    tag = tag_of_style(";".join([*styles, given.get("style", "")]))
    return b"<%s>%s</%s>" % (tag.encode(), span["text"], tag.encode()) if tag else span[0]


def _marked(tag: re.Match[bytes]) -> bytes:
    return b"&#%d;" % ord(LEVEL if tag[1] else RAISED if tag[2] == b"p" else LOWERED)
