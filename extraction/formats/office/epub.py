"""This module reads an EPUB's chapters in order."""

import re

from extraction.document import Document, Omission, Unreadable
from extraction.formats.office.package import Package, attribute
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, flowing_document, parsed

_PAGES = (".xhtml", ".html", ".htm", ".xml")
_SHIFT = re.compile(rb"<(/?)su([pb])(?:\s[^<>]*)?(?<!/)>")
_SHIFTING_CLASS = re.compile(rb"\.([\w-]{1,100})\s*\{[^{}]{0,1000}?vertical-align:\s*(super|sub)\b")
_SPAN = re.compile(rb"""<span [^<>]*?class=["']([^"'<>]*)["'][^<>]*>([^<]*)</span>""")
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
    sheets = (content for name, content in package.parts.items() if name.endswith(".css"))
    classes = dict(_SHIFTING_CLASS.findall(b"".join(sheets)))
    for name, content in package.parts.items():
        if name.endswith(_PAGES):
            content = _SPAN.sub(lambda span: _as_tag(span, classes), content) if classes else content
            package.parts[name], guides = _GUIDE.subn(b"", _SHIFT.sub(_marked, content))
            omissions += [Omission("phonetic_guides")] * bool(guides)
    return flowing_document(parsed(package.packed(), "epub"), omissions)


def _as_tag(span: re.Match[bytes], classes: dict[bytes, bytes]) -> bytes:
    """Layout programs raise text with a style, not with <sup>."""
    tag = next((classes[name][:3] for name in span[1].split() if name in classes), None)
    return b"<%s>%s</%s>" % (tag, span[2], tag) if tag else span[0]


def _marked(tag: re.Match[bytes]) -> bytes:
    return b"&#%d;" % ord(LEVEL if tag[1] else RAISED if tag[2] == b"p" else LOWERED)
