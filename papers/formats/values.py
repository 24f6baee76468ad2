"""This module turns whatever a file holds into a value of the declared type.

What cannot be one gives "", None or nothing.
"""

import html
import math
import re
from collections.abc import Iterable
from html.entities import html5
from typing import Any

from retrieval.visible import visible

_STYLES = (
    "a|b|i|u|em|strong|sub|sup|inf|scp|sc|tt|small|big|span|font|italic|bold|underline|monospace|roman|ovl"
    "|overline|styled-content|named-content|ext-link|xref|uri|inline-formula|inline-graphic|tex-math|tex"
    "|formula|alternatives|math|m[ino]|mtext|mrow|msub|msup|msubsup|mfrac|msqrt|mover|munder|mstyle|mspace"
    "|semantics|img|ital|superscript|subscript|emphasis"
)
_BLOCKS = "p|br|hr|div|h[1-6]|ul|ol|li|sec|title|abstract|abstracttext|list|list-item|table|tbody|t[rdh]|正"
_ATTRIBUTES = r"""(?:\s++[\w:.-]++\s*+=\s*+(?:"[^"<]*+"|'[^'<]*+'|[^\s<>"']++))*+\s*+/?>"""
# Only known names are tags, so that "a<b and c>d" and "List<T>" stay.
_BLOCK_TAG = re.compile(rf"</?(?:\w{{1,9}}:)?(?:{_BLOCKS}){_ATTRIBUTES}", re.I)
_STYLE_TAG = re.compile(
    rf"</?(?:(?:jats|mml|ns\d|ce):[\w-]++|{_STYLES}){_ATTRIBUTES}|<!\[CDATA\[|\]\]>|<!--[^<>]*-->", re.I
)
_ENTITY = re.compile(r"&(?:amp;){0,3}(#\d{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z]\w{1,30};)")
_COLOUR = re.compile(r"\x1b\[[0-9;]{0,40}[mK]")
_INTEGER = re.compile(r"\s*-?[0-9]{1,18}\s*")
_URL = re.compile(r"https?://[^\s/?#]\S*", re.I)
_ISSN = re.compile(r"(?<![\d-])([0-9]{4})-?([0-9]{3}[0-9X])(?![\d-])")
_DASH = re.compile(r" ?[-‐‑‒–—−~～－]+ ?")
_KEYWORD_BREAK = re.compile(r"[;；\n]")
_LICENCE = re.compile(r"creativecommons\.org/(?:licenses/(by[a-z-]*)|publicdomain/(zero|mark))")


def line(value: object) -> str:
    """Return the visible text on one line. A whole number, as a volume may be, becomes its digits."""
    if type(value) is not str:
        return str(value) if type(value) is int else ""
    if not value.isprintable():
        return " ".join(visible(without_colour(value)).split())
    return " ".join(value.split()) if "  " in value else value.strip()


def without_colour(text: str) -> str:
    """Remove the codes that a terminal's output leaves in a file."""
    return _COLOUR.sub("", text) if "\x1b" in text else text


def plain(value: object) -> str:
    """Return what `line` does, without markup or entities."""
    if type(value) is str:
        if "&" in value:
            value = _ENTITY.sub(_character, value)
        if "<" in value:
            value = _STYLE_TAG.sub("", _BLOCK_TAG.sub(" ", value))
    return line(value)


def _character(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]}") if entity[1][0] == "#" else html5.get(entity[1], entity[0])


def integer(value: object) -> int | None:
    if type(value) is int:
        return value if value.bit_length() < 64 else None
    if type(value) is float:
        return integer(int(value)) if value.is_integer() else None
    return int(value.strip()) if type(value) is str and _INTEGER.fullmatch(value) else None


def number(value: Any) -> float | None:
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if math.isfinite(found) and type(value) is not bool else None


def flag(value: object) -> bool | None:
    return value if type(value) is bool else None


def mapping(value: object) -> dict[str, Any]:
    return value if type(value) is dict else {}


def listed(value: object) -> list[Any]:
    """Formats differ over whether one value stands alone or in a list."""
    return value if type(value) is list else [] if value is None else [value]


def objects(value: object) -> list[dict[str, Any]]:
    return [entry for entry in listed(value) if type(entry) is dict] if value else []


def distinct(texts: Iterable[str]) -> list[str]:
    """Return the texts in order, without repeats or blanks."""
    return list(dict.fromkeys(filter(None, texts)))


def filled(values: dict[str, Any]) -> dict[str, Any]:
    """Drop what is unknown or empty. Zero and false are known."""
    return {name: value for name, value in values.items() if value or value == 0}


def url(value: object) -> str:
    text = line(value).replace(" ", "%20")
    return text if _URL.fullmatch(text) else ""


def issns(value: object) -> list[str]:
    """Return each ISSN in some text or texts, hyphenated."""
    text = " ".join(map(line, listed(value))).upper()
    return distinct(map("-".join, _ISSN.findall(text)))


def pages(first: object, last: object = None) -> str:
    """Return a range such as 12-19. `first` may be a range already, and MEDLINE's 1234-9 is written out."""
    start, end = line(first), line(last)
    if not start.isalnum():
        start, *rest = _DASH.split(start, 1)
        end = rest[0] if rest and rest[0] else end
    if len(end) < len(start) and end.isdigit() and start[-len(end) - 1 :].isdigit():
        whole = start[: -len(end)] + end
        end = whole if whole >= start else end
    return f"{start}-{end}" if start and end and end != start else start


def keywords(texts: Iterable[str]) -> list[str]:
    """Each text may hold several, parted by semicolons or lines."""
    parts = (part for text in texts for part in _KEYWORD_BREAK.split(_ENTITY.sub(_character, text)))
    return distinct(plain(part).lstrip("*") for part in parts)


def licence(address: object) -> str:
    """Return OpenAlex's name for the Creative Commons licence at this address."""
    found = _LICENCE.search(line(address).lower())
    if not found:
        return ""
    return f"cc-{found[1]}" if found[1] else "cc0" if found[2] == "zero" else "public-domain"
