from copy import deepcopy
from html.entities import html5
from typing import Any, TypeAlias

from django.utils.translation import gettext as _
from lxml import etree

from papers.records import UnreadableFile

Element: TypeAlias = Any  # lxml has no annotations.

MAX_DEPTH = 100


def plain_copy(article: Element) -> Element:
    """Return a copy with elements and text only, and no namespace on any name."""
    _check_depth(article)
    copy = deepcopy(article)
    for entity in copy.iter(etree.Entity):  # The DTD is never loaded. Its names are HTML's.
        entity.tail = html5.get(f"{entity.name};", "") + (entity.tail or "")
    etree.strip_elements(copy, etree.Entity, etree.Comment, etree.PI, with_tail=False)
    for element in copy.iter():
        try:
            element.tag = _local(element.tag)
        except ValueError:  # The parser passes a name such as a:-b, whose second half is no name.
            element.tag = "unknown"
    return copy


def attribute(element: Element, name: str) -> str:
    """Return the attribute under any prefix, as `xlink:href` and `xml:lang` have."""
    return next((str(value).strip() for key, value in element.items() if _local(key) == name), "")


def raw_text(element: Element | None) -> str:
    return "" if element is None else " ".join("".join(element.itertext()).split())


def _local(name: str) -> str:
    return name.rpartition("}")[2].rpartition(":")[2]


def _check_depth(article: Element) -> None:
    level = [article]
    for _depth in range(MAX_DEPTH):
        level = [child for element in level for child in element]
    if level:
        message = _("the article is nested more than %(limit)s levels deep")
        raise UnreadableFile(message % {"limit": MAX_DEPTH})
