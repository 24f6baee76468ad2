import re

from papers.formats.jats.tree import Element, raw_text
from retrieval.chinese import HAN, HANGUL, KANA

NAMES = frozenset({"name", "string-name"})

_NO_GAP = re.compile(f" (?=[,.;])|(?<=[{HAN}]) (?=[{HAN}])")
_UNSPACED = re.compile(f"[{HAN}{KANA}{HANGUL} ]+")


def name_of(name: Element) -> str:
    """Return a person's name in the order in which it was typed, unless it is Chinese."""
    family, given = raw_text(name.find("surname")), raw_text(name.find("given-names"))
    if family and given and _UNSPACED.fullmatch(family + given):
        return (family + given).replace(" ", "")
    return _NO_GAP.sub("", " ".join(" ".join(name.itertext()).split()))
