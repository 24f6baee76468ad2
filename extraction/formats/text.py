"""This module reads plain text, JSON and XML. None is parsed, so no nesting or entity can cost more than its length."""

import html
import json
import re

from extraction.document import Document
from extraction.metadata.strings import tidy
from retrieval.language import language_of
from retrieval.visible import visible

_JSON_ESCAPE = re.compile(r"\\\\|(?:\\u(?!00[0-7])[0-9a-fA-F]{4})+")
_XML_PARTS = re.compile(
    r"(?P<data><!\[CDATA\[(?:.*?\]\]>|.*))|(?P<character>&#(?:\d{1,7}|x[0-9a-fA-F]{1,6});)"
    r"|<!--(?:.*?-->|.*)|<\?(?:.*?\?>|.*)|<!DOCTYPE[^\[>]*+(?:\[(?:.*?\]\s*>|.*)|>?)",
    re.S,
)
_XML_TITLE = re.compile(r"<title(?: [^<>]*)?>\s*(?:<!\[CDATA\[(.{0,1000}?)\]\]>|([^<]*))", re.S)
_XML_TAG = re.compile(r"<[^<>]*>")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
# Two spaces are Markdown's line break.
_TRAILING = re.compile(r"(?<![ \t])(?!  \r?$)[ \t]++(?=\r?$)", re.M)


def read_plain(source: str) -> Document:
    text = clean(source)
    return Document(None, None, language_of(text), None, markdown=text, text=text)


def read_json(source: str) -> Document:
    """Numbers and layout stay as they were sent. Only the escapes of characters beyond ASCII are undone."""
    text = clean(_JSON_ESCAPE.sub(_json_characters, source)).strip()
    return Document(None, None, None, None, markdown=_fenced(text, "json"), text=text)


def read_xml(source: str) -> Document:
    text = clean(_XML_PARTS.sub(_xml_part, source)).strip()
    named = _XML_TITLE.search(text[:10_000])
    title = tidy(named[1] or html.unescape(named[2] or "")) if named else None
    language = language_of(_XML_TAG.sub(" ", text[:100_000]))
    return Document(title or None, None, language, None, markdown=_fenced(text, "xml"), text=text)


def clean(source: str) -> str:
    return visible(source.replace("\r\n", "\n").replace("\r", "\n")).rstrip().lstrip("\n")


def without_artefacts(source: str) -> str:
    """Remove what editors and terminals leave in text unseen, which would hide a phrase from an exact search."""
    return _TRAILING.sub("", _COLOUR.sub("", source).replace("\xa0", " "))


def _json_characters(escapes: re.Match[str]) -> str:
    return escapes[0] if escapes[0] == "\\\\" else str(json.loads(f'"{escapes[0]}"'))


def _xml_part(part: re.Match[str]) -> str:
    if not part["character"]:
        return part["data"] or ""
    character = html.unescape(part[0])
    return part[0] if character.isascii() else character


def _fenced(text: str, language: str) -> str:
    fence = "`" * max((len(run) + 1 for run in re.findall("`{3,}", text)), default=3)
    return f"{fence}{language}\n{text}\n{fence}"
