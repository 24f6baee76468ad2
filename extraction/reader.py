"""This module turns the bytes of a page or file into its document. Only the parsing processes import this."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import replace
from pkgutil import resolve_name

from extraction.document import NO_ADDRESS, RENDERED_HTML, Document, Unreadable
from extraction.encodings import Decoded, decode
from extraction.formats import table
from extraction.formats.html import OnTree, read_html
from extraction.formats.text import without_artefacts
from extraction.view import MAIN_CONTENT, View

# Real pages have stray NULs too, but they begin with a tag.
_BINARY = re.compile(r"(?!\s*<).*\x00", re.S)
_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?<(?:!doctype\s+)?html\b", re.I)
_EXPORTED = (table.EXCEL, table.WORD)
_SEPARATOR = rb"[,;\t]"
_HTML_BLOCK = re.compile(rb"<(?:html|body|table|div)[\s>]|\A\s*<(?:p|meta)[\s>]", re.I)
# A web archive, and the XML of Office 2003.
_OTHER_EXPORT = re.compile(rb"(?im:^MIME-Version:)|<\?mso-application|<(?:\w+:)?(?:Workbook|wordDocument)\s")
# XHTML may close these in their own tag. To an HTML parser they would swallow the rest of the page.
_SELF_CLOSED = re.compile(r"<(script|style|title|textarea|iframe)\b([^<>]*)/>")


def read_document(
    body: bytes, content_type: str, url: str, view: View = MAIN_CONTENT, *, on_tree: OnTree | None = None
) -> Document:
    found = _format_of(body, content_type)
    decoded: Decoded | None
    if found is table.HTML and table.format_of_type(content_type) in _EXPORTED:
        # It is a report with no menus, in which a line of totals must not be taken for a footer.
        content_type, view = re.sub("[^;]*", "text/html", content_type, count=1), replace(view, scope="page")
    if found is table.HTML:
        encoding, source = decoded = _html(body, content_type, url)
        rendered = content_type == RENDERED_HTML
        document = read_html(source, url, rendered=rendered, encoding=encoding, view=view, on_tree=on_tree)
    else:
        read = resolve_name(f"extraction.formats.{found.reader}")
        decoded = _text(body, content_type, url, found) if found.is_text else None
        document = read(decoded.text if decoded else body)
    if not (document.text.strip() or document.scanned_pages):
        raise Unreadable("no_content")
    # A web page is read as a browser shows it, so its author has seen the same characters.
    if decoded and _is_file(url, found) and (doubts := decoded.doubts):
        return replace(document, omissions=(*document.omissions, *doubts))
    return document


def _format_of(body: bytes, content_type: str) -> table.Format:
    labelled = table.format_of_type(content_type)
    if signed := table.format_of_content(body, labelled):
        return signed
    if not labelled:
        raise Unreadable("unsupported_type", type=table.media_type(content_type))
    if labelled in _EXPORTED and (exported := _exported_as(body, labelled)):
        return exported
    # XHTML is also sent as XML, and a login page under the label of the file that it guards.
    if (labelled in (table.XML, table.CSV) or not labelled.is_text) and _HTML.match(body[:1024]):
        return table.HTML
    return labelled


def _exported_as(body: bytes, labelled: table.Format) -> table.Format | None:
    """Many systems export a web page, or CSV, and call it Excel or Word."""
    is_utf16 = body.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    text = body.decode("utf-16", "replace").encode() if is_utf16 else body.removeprefix(BOM_UTF8)
    if b"\0" in (head := text[:1024].lstrip()):
        return None
    if _OTHER_EXPORT.search(head):
        raise Unreadable("exported_markup")
    # A cell of a CSV file may hold HTML too.
    if _HTML_BLOCK.search(text if head.startswith(b"<") else re.split(_SEPARATOR, head)[0]):
        return table.HTML
    is_separated = not head.startswith(b"<") and (is_utf16 or re.search(_SEPARATOR, head))
    return table.CSV if labelled is table.EXCEL and is_separated else None


def _html(body: bytes, content_type: str, url: str) -> Decoded:
    encoding, source = _text(body, content_type, url, table.HTML)
    is_xhtml = table.media_type(content_type) != "text/html"
    return Decoded(encoding, _SELF_CLOSED.sub(r"<\1\2></\1>", source) if is_xhtml else source)


def _is_file(url: str, found: table.Format) -> bool:
    """A server seldom knows what a CSV file was saved as, so its bytes decide, as those of an upload do."""
    return url == NO_ADDRESS or found is table.CSV


def _text(body: bytes, content_type: str, url: str, found: table.Format) -> Decoded:
    is_file = _is_file(url, found)
    encoding, source = decode(body, content_type, NO_ADDRESS if is_file else url)
    if _BINARY.match(source[:1024]):
        raise Unreadable("not_text" if is_file else "unreadable")
    return Decoded(encoding, without_artefacts(source) if is_file and found is not table.HTML else source)
