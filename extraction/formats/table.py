"""The formats that Kaiwu reads. Extract, uploads, the command, crawls and search all consult this table.

To add a format, write its reader in this folder and add a row to `FORMATS`.
"""

import re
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
WORD = Format(
    "Word",
    "word:read_word",
    (".docx", ".doc"),
    ("application/vnd.openxmlformats-officedocument.wordprocessingml.document",),
    signature=rb"PK\x03\x04.*word/document",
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

FORMATS = (HTML, PDF, WORD, MARKDOWN, TEXT, JSON, JSON_LINES, XML)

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
NAMES = ", ".join(dict.fromkeys(each.name for each in FORMATS))
BY_EXTENSION = {extension: each for each in FORMATS for extension in each.extensions}
_BY_TYPE = {label: each for each in FORMATS for label in each.media_types}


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


def format_of_content(body: bytes) -> Format | None:
    return next((each for each in FORMATS if each.signature and re.match(each.signature, body, re.S)), None)


def extension_of(name: str) -> str:
    return PurePosixPath(name.strip()).suffix.lower()


class _ReadableTypes:
    def __contains__(self, label: object) -> bool:
        return label in DOWNLOAD_TYPES or format_of_type(str(label)) is not None


READABLE_TYPES = _ReadableTypes()
