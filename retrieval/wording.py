"""A query's words are recognised in a text that has other wordings for them."""

import re
from itertools import groupby
from typing import Protocol

from retrieval.chinese import CJK, fold

# C++, C# and 18+ are not C and 18.
WORD = rf"[^\W_{CJK}]+(?:[+#]{{1,2}}(?![a-z0-9]))?"
_TOKEN = re.compile(rf"[{CJK}]|{WORD}")
_TOKEN_OR_PAUSE = re.compile(rf"[{CJK}]|{WORD}|[,。!?;\n]")
# Splitting at ASCII this way is several times quicker than the pattern.
_ASCII_SPACES = bytes(
    code if code > 127 or chr(code).isalnum() or chr(code) in "+#" else 32 for code in range(256)
)


class Synonyms(Protocol):
    def synonyms(self, folded: str) -> list[tuple[str, tuple[str, ...]]]:
        """Return each known word in a folded text once, with its other folded wordings."""


class Wording:
    def __init__(self, query: str, glossary: Synonyms | None) -> None:
        synonyms = glossary.synonyms(fold(query)) if glossary else []
        self._own_word = {other: word for word, others in synonyms for other in others}
        self._own_word |= {word: word for word, _others in synonyms}
        longest_first = sorted(self._own_word, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(whole_word, longest_first))) if synonyms else None

    def fold(self, text: str) -> str:
        """Return the text folded, with each synonym replaced by the query's own word."""
        folded = fold(text)
        return self._pattern.sub(lambda found: self._own_word[found[0]], folded) if self._pattern else folded


def whole_word(word: str) -> str:
    """Return a pattern that finds the word, but not inside a longer Latin word or number."""
    start, end = r"(?<!\d)" * word[:1].isdigit(), r"(?!\d)" * word[-1:].isdigit()
    body = start + re.escape(word) + end
    return rf"(?<![a-z]){body}(?=s?(?![a-z]))" if word.isascii() else body


def words_in(folded: str) -> list[str]:
    """Return the text's CJK characters and other words, in order."""
    pieces = (
        folded.encode(errors="surrogatepass").translate(_ASCII_SPACES).decode(errors="surrogatepass").split()
    )
    has_signs = "+" in folded or "#" in folded
    if folded.isascii() and not has_signs:
        return pieces
    words: list[str] = []
    for are_words, run in groupby(pieces, _is_ascii_word if has_signs else str.isascii):
        if are_words:
            words += run
        else:
            words += _TOKEN.findall(" ".join(run))
    return words


def _is_ascii_word(piece: str) -> bool:
    return piece.isascii() and piece.isalnum()


def spaced(folded: str, *, pauses: bool = False) -> str:
    """Put each character and word between spaces, so that `in` finds a phrase and not part of a word."""
    return f" {' '.join((_TOKEN_OR_PAUSE if pauses else _TOKEN).findall(folded))} "
