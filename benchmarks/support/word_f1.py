"""This module scores a reading against the expected text, as bags of words in which each Han character is a word."""

import re
from collections import Counter

from retrieval.chinese import HAN

_MARKUP = re.compile(r"<!--.*?-->|(?<=\])\([^()]*\)", re.S)  # Comments, and the targets of links.
_WORD = re.compile(rf"[{HAN}]|[^\W_{HAN}]+")


def word_f1(found: str, expected: str) -> float:
    ours, theirs = (Counter(_WORD.findall(_MARKUP.sub(" ", text).lower())) for text in (found, expected))
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total()) if ours or theirs else 1
