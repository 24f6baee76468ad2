"""A page's bytes to its document. Only worker processes import this."""

import re
from io import BytesIO

from w3lib.encoding import html_body_declared_encoding, html_to_unicode, http_content_type_encoding

from extraction.document import NO_ADDRESS, RENDERED_HTML, Document, Unreadable, format_of, media_type
from extraction.encodings import encoding_of, scannable
from extraction.formats.html import read_html
from extraction.formats.markdown import read_markdown
from extraction.formats.pdf import read_pdf
from extraction.formats.text import read_json, read_plain, read_xml, without_artefacts
from extraction.formats.word import read_word

_PDF = re.compile(rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-\d")
# A file that is not what its label says. Real pages have stray NULs too, but they begin with a tag.
_BINARY = re.compile(r"(?!\s*<).*\x00", re.S)
_HTML = re.compile(r"\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html\b", re.I)
# XHTML may close these in their own tag. To an HTML parser they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>")
_TEXT_READERS = {"plain": read_plain, "markdown": read_markdown, "json": read_json, "xml": read_xml}


def read_document(body: bytes, content_type: str, url: str) -> Document:
    if _PDF.match(body):
        document = read_pdf(body)
    elif _is_word(body, content_type):
        document = read_word(body)
    else:
        document = _read_text(body, content_type, url)
    if not document.text.strip():
        raise Unreadable("no_content")
    return document


def _is_word(body: bytes, content_type: str) -> bool:
    label = format_of(media_type(content_type))
    return label == "word" or (label == "unknown" and body.startswith(b"PK") and b"word/document" in body)


def _read_text(body: bytes, content_type: str, url: str) -> Document:
    label = format_of(media_type(content_type))
    if label in (None, "unknown"):
        raise Unreadable("unsupported_type", type=media_type(content_type))
    is_text_file = url == NO_ADDRESS and label != "pdf"
    source = (
        _exact_text(body, content_type)
        if is_text_file
        else html_to_unicode(content_type, scannable(body), url=url)[1]
    )
    # XHTML is also sent as XML, and a login page under the label of the PDF that it guards.
    if label in ("xml", "pdf") and _HTML.match(source[:1024]):
        label = "html"
    if label == "pdf":
        return read_pdf(body)
    if _BINARY.match(source[:1024]):
        raise Unreadable("not_text" if is_text_file else "unreadable")
    if label == "html" and media_type(content_type) != "text/html":
        source = _SELF_CLOSED.sub(r"<\1\2></\1>", source)
    if label == "html":
        return read_html(source, url, rendered=content_type == RENDERED_HTML)
    return _TEXT_READERS[label](without_artefacts(source) if is_text_file else source)


def _exact_text(body: bytes, content_type: str) -> str:
    """A page is read as a browser shows it, but a file's owner can mend it, and so is told."""
    is_html = format_of(media_type(content_type)) == "html"
    declared = html_body_declared_encoding(scannable(body)) if is_html else None
    encoding = encoding_of(BytesIO(body), declared or http_content_type_encoding(content_type))
    try:
        return body.decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError:
        raise Unreadable("wrong_encoding", encoding=encoding) from None
