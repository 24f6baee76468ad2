"""A Word file. All of it is content, so it is written out whole."""

from io import BytesIO
from zipfile import BadZipFile, ZipFile, ZipInfo

import mammoth
from selectolax.lexbor import LexborHTMLParser

from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.tables import data_tables
from extraction.document import NO_ADDRESS, Document, Unreadable
from extraction.metadata.strings import tidy
from retrieval.language import language_of
from retrieval.visible import visible

# Pictures hardly shrink in a zip, so this bounds the XML.
MAX_INFLATION = 50_000_000

# The container of Word 97 files, and of any Office file with a password.
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_STYLES = "p[style-name='Title'] => h1:fresh"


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
    if body.startswith(_COMPOUND_FILE):
        raise Unreadable("old_word")
    try:
        _check_parts(ZipFile(BytesIO(body)).infolist())
        converted = mammoth.convert_to_html(
            BytesIO(body),
            style_map=_STYLES,
            include_embedded_style_map=False,
            convert_image=lambda _image: [],
        )
    except BadZipFile:
        raise Unreadable("not_word") from None
    return str(converted.value)


def _check_parts(parts: list[ZipInfo]) -> None:
    """A part that understates its size fails its checksum, within the worker's limit on memory."""
    if sum(max(part.file_size - part.compress_size, 0) for part in parts) > MAX_INFLATION:
        raise Unreadable("unpacks_too_large", megabytes=MAX_INFLATION // 1_000_000)
    if not any(part.filename.startswith("word/") for part in parts):
        raise Unreadable("not_word")
