"""This table lists the formats that Kaiwu reads. Extract, uploads, the command, crawls and search all consult it.

To add a format, write its reader in this folder and add a row to `FORMATS`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath


@dataclass(frozen=True)
class Format:
    name: str  # As people know it, in any language.
    # "module:function" in this folder. It is a name, so that only the parsing processes import its libraries.
    # The function takes the file's content and returns a `Document`, or raises `Unreadable`.
    reader: str
    extensions: tuple[str, ...]
    media_types: tuple[str, ...]
    is_text: bool = False  # The reader takes decoded text rather than bytes.
    signature: bytes | None = None  # A pattern for the file's start, which outranks a wrong label.


HTML = Format(
    "HTML",
    "html:read_html",
    (".html", ".htm", ".xhtml"),
    ("text/html", "application/xhtml+xml"),
    is_text=True,
)
PDF = Format(
    "PDF",
    "pdf:read_pdf",
    (".pdf",),
    ("application/pdf", "application/x-pdf"),
    signature=rb"(?:\xef\xbb\xbf)?\s{0,1000}%PDF-\d",
)
_ZIPPED = rb"PK\x03\x04"
_OFFICE = rb"PK\x03\x04|\xd0\xcf\x11\xe0|\s{0,10}\{\\rtf"  # Zipped, old, or RTF.
_OOXML = "application/vnd.openxmlformats-officedocument"
_ODF = "application/vnd.oasis.opendocument"
WORD = Format(
    "Word",
    "office:read_word",
    (".docx", ".doc", ".docm", ".dotx"),
    (
        f"{_OOXML}.wordprocessingml.document",
        f"{_OOXML}.wordprocessingml.template",
        "application/msword",
        "application/vnd.ms-word",
        "application/vnd.ms-word.document.macroenabled.12",
    ),
    signature=_OFFICE,
)
EXCEL = Format(
    "Excel",
    "office:read_office",
    (".xlsx", ".xls", ".xlsm"),
    (
        f"{_OOXML}.spreadsheetml.sheet",
        "application/vnd.ms-excel",
        "application/msexcel",
        "application/x-msexcel",
        "application/vnd.ms-excel.sheet.macroenabled.12",
    ),
    signature=_OFFICE,
)
POWERPOINT = Format(
    "PowerPoint",
    "office:read_office",
    (".pptx", ".ppt", ".pptm", ".ppsx", ".pps"),
    (
        f"{_OOXML}.presentationml.presentation",
        f"{_OOXML}.presentationml.slideshow",
        "application/vnd.ms-powerpoint",
        "application/vnd.ms-powerpoint.presentation.macroenabled.12",
    ),
    signature=_OFFICE,
)
OPEN_DOCUMENT = Format(
    "OpenDocument",
    "office:read_office",
    (".odt", ".ods", ".odp"),
    (f"{_ODF}.text", f"{_ODF}.spreadsheet", f"{_ODF}.presentation"),
    signature=_OFFICE,
)
RTF = Format("RTF", "office:read_office", (".rtf",), ("application/rtf", "text/rtf"), signature=_OFFICE)
EPUB = Format("EPUB", "office:read_office", (".epub",), ("application/epub+zip",), signature=_ZIPPED)
CSV = Format(
    "CSV, TSV",
    "delimited:read_delimited",
    (".csv", ".tsv"),
    ("text/csv", "text/tab-separated-values", "application/csv", "text/comma-separated-values", "text/x-csv"),
    is_text=True,
)
EMAIL = Format("EML", "mail:read_email", (".eml",), ("message/rfc822",))
ZIP = Format(
    "ZIP",
    "bundles:read_zip",
    (".zip",),
    ("application/zip", "application/x-zip-compressed"),
    signature=_ZIPPED,
)
MARKDOWN = Format(
    "Markdown",
    "markdown:read_markdown",
    (".md", ".markdown", ".mdx"),
    ("text/markdown", "text/x-markdown"),
    is_text=True,
)
TEXT = Format("TXT", "text:read_plain", (".txt", ".text", ".rst"), ("text/plain",), is_text=True)
JSON = Format("JSON", "text:read_json", (".json",), ("application/json", "text/json"), is_text=True)
# Knowledge makes a document of each line. Everywhere else the file is one text.
JSON_LINES = Format(
    "JSON Lines",
    "text:read_json",
    (".jsonl", ".ndjson"),
    ("application/jsonl", "application/x-ndjson"),
    is_text=True,
)
XML = Format("XML", "text:read_xml", (".xml",), ("application/xml", "text/xml"), is_text=True)
PICTURE = Format(
    "PNG, JPEG, TIFF, WebP, GIF, BMP",
    "picture:read_picture",
    (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".webp", ".gif", ".bmp"),
    ("image/png", "image/jpeg", "image/jpg", "image/tiff", "image/webp", "image/gif", "image/bmp"),
    signature=rb"\x89PNG\r\n|\xff\xd8\xff|II[*+]\0|MM\0[*+]|RIFF....WEBP|GIF8[79]a|BM....\0\0\0\0",
)

# Of the formats whose signature a mislabelled file has, the first reads it.
FORMATS = (
    HTML,
    PDF,
    ZIP,
    OPEN_DOCUMENT,
    WORD,
    EXCEL,
    POWERPOINT,
    RTF,
    EPUB,
    CSV,
    EMAIL,
    MARKDOWN,
    TEXT,
    JSON,
    JSON_LINES,
    XML,
    PICTURE,
)

# Download scripts send any file as one of these, so only its content says what it is.
DOWNLOAD_TYPES = frozenset(
    {
        "application/octet-stream",
        "binary/octet-stream",
        "application/download",
        "application/force-download",
        "application/x-download",
    }
)
BY_EXTENSION = {extension: each for each in FORMATS for extension in each.extensions}
_BY_TYPE = {label: each for each in FORMATS for label in each.media_types}


def names_of(formats: Iterable[Format]) -> str:
    return ", ".join(dict.fromkeys(each.name for each in formats))


def media_type(content_type: str) -> str:
    """Return the type without its parameters, safe to show. A server that names none is taken to mean HTML."""
    named = re.match(r"\s*([\w.+/-]{1,100})", content_type, re.ASCII)
    return named[1].lower() if named else "text/html"


def format_of_type(content_type: str) -> Format | None:
    """A type that is not listed may still name its syntax, as `application/ld+json` does."""
    label = media_type(content_type)
    syntax = label.partition("+")[2] if label.startswith(("application/", "text/")) else ""
    return _BY_TYPE.get(label) or {"json": JSON, "xml": XML}.get(syntax)


def format_of_name(name: str) -> Format | None:
    return BY_EXTENSION.get(extension_of(name))


def format_of_content(body: bytes, labelled: Format | None = None) -> Format | None:
    """Return the format whose signature the file starts with, preferring the one that it is labelled as."""
    candidates = (each for each in (labelled, *FORMATS) if each and each.signature)
    return next((each for each in candidates if re.match(each.signature or b"", body)), None)


def extension_of(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


class _ReadableTypes:
    def __contains__(self, label: object) -> bool:
        return label in DOWNLOAD_TYPES or format_of_type(str(label)) is not None


READABLE_TYPES = _ReadableTypes()
