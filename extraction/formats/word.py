"""A Word file. All of it is content, so it is written out whole."""

import re
from io import BytesIO
from zipfile import BadZipFile, ZipFile

from selectolax.lexbor import LexborHTMLParser

from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.tables import data_tables
from extraction.document import NO_ADDRESS, Document, Unreadable
from extraction.metadata.strings import tidy
from retrieval.language import language_of
from retrieval.visible import visible

MAX_XML_BYTES = 50_000_000

# The container of Word 97 files, and of any Office file with a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_STYLES = "p[style-name='Title'] => h1:fresh\nstrike => !"
_HIDDEN = re.compile(rb"(?:(?<=<)|(?<=</))w:vanish\b")


def read_word(body: bytes) -> Document:
    tree = LexborHTMLParser(_as_html(body))
    # The title in a file's properties is usually that of the template, or of the file it was copied from.
    heading = tree.css_first("body > h1:first-child")
    title = tidy(heading.text()) if heading else None
    outline = visible_outline(tree)
    written = render(outline, data_tables(outline), [True] * len(outline.blocks), set(), NO_ADDRESS)
    text = visible(written.text)
    return Document(title or None, None, language_of(text), None, visible(written.markdown), text)


def _as_html(body: bytes) -> str:
    import mammoth  # Few workers ever need it.

    if body.startswith(_COMPOUND_FILE):
        raise Unreadable("old_word")
    try:
        package = _text_parts(ZipFile(BytesIO(body)))
    except BadZipFile:
        raise Unreadable("not_word") from None
    converted = mammoth.convert_to_html(
        package, style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda _image: []
    )
    return str(converted.value)


def _text_parts(archive: ZipFile) -> BytesIO:
    """A copy of bounded size, in which hidden text is struck out, since mammoth would show it."""
    parts = [part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))]
    if sum(part.file_size for part in parts) > MAX_XML_BYTES:
        raise Unreadable("unpacks_too_large", megabytes=MAX_XML_BYTES // 1_000_000)
    if not any(part.filename.startswith("word/") for part in parts):
        raise Unreadable("not_word")
    with ZipFile(package := BytesIO(), "w") as copy:
        for part in parts:
            # A part that understates its size is read no further, and fails its checksum.
            xml = archive.open(part).read(part.file_size + 1)
            copy.writestr(part.filename, _HIDDEN.sub(b"w:strike", xml))
    return package
