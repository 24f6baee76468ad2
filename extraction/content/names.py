"""This module sorts the class names, ids and roles of elements into the families of `NAME_FAMILIES`."""

import re
from functools import lru_cache
from string import digits
from typing import NamedTuple

import numpy as np

from extraction.content.hidden import Attributes
from extraction.content.outline import Outline
from extraction.content.terms import Integers
from extraction.content.vocabulary import NAME_FAMILIES

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_BITS = {name: 1 << index for index, name in enumerate(NAME_FAMILIES)}
_WHOLE = {word: _BITS[name] for name, members in NAME_FAMILIES.items() for word in members}
_PART = re.compile(
    "|".join(sorted((word for word in _WHOLE if len(word) > 4), key=lambda word: (-len(word), word)))
)
# Such classes describe an element's state or subject, and not its role.
_NOT_A_ROLE = re.compile(r"(?:has|no|with|is|tag|category|text|justify|items|align|border|float)-|.*[:\[]")
_MAX_NAMES = 300  # Characters of an attribute that are read.
_OTHER_NAMES = frozenset({"id", "role", "itemprop", "aria-hidden"})


class Names(NamedTuple):
    families: Integers  # For each box, a bit for each family that its names are in.
    shapes: Integers  # For each box, a number that it shares with boxes of the same tag and first class.
    classes: int  # How many different first classes the boxes have.
    inline_families: Integers  # For each block, the families of the inline element that opens it.


@lru_cache(8192)
def _families_in(names: str) -> int:
    families = 0
    for name in names.split():
        families |= _families_of_name(name)
    return families


@lru_cache(16384)
def _families_of_name(name: str) -> int:
    if _NOT_A_ROLE.match(name):
        return 0
    families = 0
    for word in _WORD.findall(name):
        families |= _families_of_word(word.lower())
    return families


@lru_cache(16384)
def _families_of_word(word: str) -> int:
    return _WHOLE.get(word) or sum({_WHOLE[part] for part in _PART.findall(word)})


def _other_families(attributes: Attributes) -> int:
    names = f"{attributes.get('id') or ''} {attributes.get('role') or ''} {attributes.get('itemprop') or ''}"
    families = _BITS["unseen"] if attributes.get("aria-hidden") == "true" else 0
    for word in _WORD.findall(names[:_MAX_NAMES]):
        families |= _families_of_word(word.lower())
    return families


def names_of(outline: Outline) -> Names:
    known: dict[tuple[str, str | None], tuple[int, int]] = {}
    shapes: dict[tuple[str, str], int] = {}
    rows: list[int] = []
    for box in outline.boxes:
        key = tag, classes = box.tag, box.attributes.get("class") if box.end > box.first else None
        if (row := known.get(key)) is None:
            classes = (classes or "")[:_MAX_NAMES]
            shape = shapes.setdefault((tag, classes.lstrip().partition(" ")[0].rstrip(digits)), len(shapes))
            row = known[key] = (_WHOLE.get(tag, 0) | _families_in(classes), shape)
        if not _OTHER_NAMES.isdisjoint(box.attributes) and box.end > box.first:
            row = (row[0] | _other_families(box.attributes), row[1])
        rows += row
    inline = [
        _families_in(name[:_MAX_NAMES]) if (name := block.inline_class) else 0 for block in outline.blocks
    ]
    families, shape_numbers = np.array(rows).reshape(-1, 2).T
    return Names(families, shape_numbers, len({name for _, name in shapes if name}), np.array(inline))
