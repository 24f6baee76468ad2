"""A page's bytes to its document. Only worker processes import this."""

import re

from w3lib.encoding import html_to_unicode

from extraction.document import RENDERED_HTML, Document, Unreadable, format_of, media_type
from extraction.formats.html import read_html
from extraction.formats.markdown import read_markdown
from extraction.formats.pdf import read_pdf
from extraction.formats.text import read_json, read_plain, read_xml

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-\d")
# A file that is not what its label says. Real pages have stray NULs too, but they begin with a tag.
_BINARY = re.compile(r"(?!\s*<).*\x00", re.S)
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html\b", re.I)
_TEXT_READERS = {"plain": read_plain, "markdown": read_markdown, "json": read_json, "xml": read_xml}


def read_document(body: bytes, content_type: str, url: str) -> Document:
    document = read_pdf(body) if _PDF.match(body) else _read_text(body, content_type, url)
    if not document.text.strip():
        raise Unreadable("no_content")
    return document


def _read_text(body: bytes, content_type: str, url: str) -> Document:
    label = format_of(media_type(content_type))
    if label in (None, "unknown"):
        raise Unreadable("unsupported_type", type=media_type(content_type))
    _, source = html_to_unicode(content_type, body, url=url)
    # XHTML is also sent as XML, and a login page under the label of the PDF that it guards.
    if label in ("xml", "pdf") and _HTML.match(source[:1024]):
        label = "html"
    if label == "pdf":
        return read_pdf(body)
    if _BINARY.match(source[:1024]):
        raise Unreadable("unreadable")
    if label == "html":
        return read_html(source, url, rendered=content_type == RENDERED_HTML)
    return _TEXT_READERS[label](source)
