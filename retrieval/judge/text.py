"""Prepares claims and sources alike: no markup, whole sentences, one spelling."""

import re
import unicodedata

from retrieval.glossary import Glossary
from retrieval.glossary.lexicon import key_of
from retrieval.judge.quantities import FIGURE
from retrieval.passages import sentence_spans
from retrieval.visible import visible

Span = tuple[int, int]

_LONGEST_SENTENCE = 2400
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,200}\)){0,2000}+\)"
_MARKUP = re.compile(
    rf"!\[[^\[\]\n]{{0,500}}+\]{_TARGET}|\[\^?\d{{1,3}}\](?!\()|\]{_TARGET}|\[(?=[^\[\]\n]{{0,500}}+\]\()"
    r"|~~[^~\n]{1,500}+~~|[*`]+|^ {0,8}(?:[-+>]|#{1,6}|\d{1,2}[.)]) |[\ud800-\udfff]",
    re.MULTILINE,
)
_ENDED = re.compile(r"""[。！？.!?][」』”’）》"')\]]*$""")
_WRAP = re.compile(r"[^\n|]\s*\n *[a-z]|[,，、:：]\s*\n\s*\S")
_SUPERSCRIPT = re.compile(r"[⁰¹²³⁴⁵⁶⁷⁸⁹½¼¾](?<=\d.)")  # Folding alone would make 102 of 10².
_BLANK = re.compile(f"[_{FIGURE}]")


def unmarked(text: str) -> str:
    """With spaces over Markdown's marks, link targets and struck-out words, so that offsets hold."""
    return _MARKUP.sub(lambda markup: " " * len(markup[0]), text)


def whole_sentences(plain: str) -> list[Span]:
    """Joins what was cut for its size or wrapped onto another line, since half a sentence can mislead."""
    spans: list[Span] = []
    for start, end in sentence_spans(plain):
        if spans and end - spans[-1][0] <= _LONGEST_SENTENCE and _runs_on(plain, spans[-1][1], start):
            start = spans.pop()[0]
        spans.append((start, end))
    return spans


def _runs_on(plain: str, end: int, next_start: int) -> bool:
    if _ENDED.search(plain, max(end - 6, 0), end):
        return False
    gap = plain[end:next_start]
    return "\n" not in gap or (len(gap) < 8 and gap.count("\n") == 1 and bool(_WRAP.match(plain, end - 1)))


def _spelled(text: str) -> str:
    """Folded a character at a time, so that a word folds the same wherever it stands."""
    narrow = unicodedata.normalize("NFKC", _SUPERSCRIPT.sub(r"^\g<0>", visible(text)))
    return " ".join(_BLANK.sub(" ", key_of(narrow)).split())


class Wording:
    """Spells text with a claim's own choice among regional words and short or official names."""

    def __init__(self, claim: str, glossary: Glossary) -> None:
        self._chosen: dict[str, str] = {}
        for word, others in glossary.synonyms(_spelled(claim)):
            if word not in self._chosen:
                self._chosen = dict.fromkeys([word, *map(key_of, others)], word) | self._chosen
        choices = sorted(self._chosen, key=len, reverse=True)
        self._pattern = re.compile("|".join(map(_whole_word, choices))) if choices else None

    def spell(self, text: str) -> str:
        folded = _spelled(text)
        return self._pattern.sub(lambda word: self._chosen[word[0]], folded) if self._pattern else folded


def _whole_word(word: str) -> str:
    return rf"(?<![a-z]){re.escape(word)}(?![a-z])" if word.isascii() else re.escape(word)
