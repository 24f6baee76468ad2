"""This module spells text in one way, so that two exports of it can be compared."""

import re
import unicodedata
from difflib import SequenceMatcher

from retrieval.chinese import fold, has_han
from retrieval.wording import words_in

# "tumour" and "tumor" reach this ratio, and "hypertension" and "hypotension" do not.
_SAME_WORD_RATIO = 0.9
_LETTERS_OF_A_PREFIX = 3  # One changed letter among these makes another word, as "macro" is of "micro".
_ACCENTS = re.compile("[\u0300-\u036f]")
_LATIN_WORD = re.compile("[a-z]{2,}")
_OTHER_LETTER = re.compile(r"[^\W\d_a-z\u00c0-\u024f]")

FILLERS = frozenset({"the", "of", "and", "in", "for", "on", "to", "with", "from", "by", "at"})


def plain_words(text: str) -> list[str]:
    """Return its words without case, script or accents, which exports drop at will."""
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return words_in(fold(text))


def family_name(name: str) -> str:
    """A Chinese name stays whole, since a hundred million people share each of the common family names."""
    words = plain_words(name)
    return "".join(words if has_han(name) else words[-1:])


def is_latin(words: list[str]) -> bool:
    """Tell whether most words are in the Latin alphabet. A title may quote a few from another script."""
    text = " ".join(words)
    return text.isascii() or len(_LATIN_WORD.findall(text)) >= len(_OTHER_LETTER.findall(text))


def is_respelling(one: str, other: str) -> bool:
    start = _LETTERS_OF_A_PREFIX if len(one) == len(other) else 1
    return (
        abs(len(one) - len(other)) <= 1
        and one[:start] == other[:start]
        and (one + other).isalpha()
        and SequenceMatcher(None, one, other).ratio() >= _SAME_WORD_RATIO
    )
