"""The text index's terms are CJK characters, their pairs and stemmed words, all folded."""

import re
from collections.abc import Callable
from itertools import pairwise
from operator import add

from retrieval.bm25 import Terms, cjk_runs, stemmed, stems, telling_stems
from retrieval.chinese import fold
from retrieval.glossary import Glossary

_MOST_TERMS = 300  # Of one query, to bound its cost.
_WEIGHT_OF_SYNONYM = 0.8  # Against 1 for the query's own word.
# These make a question, and say nothing of its subject.
_ASKING = re.compile(
    r"请问|为什么|[什甚]么|怎么[样办]?|怎样|如何|为何|何时|多少|多久|哪一?[里个些位种]?|是否|可以"
    r"|(?<![目标])的(?![士确])|了(?!解)|吗(?!啡)|[是呢谁]"
    r"|\b(?:my|me|we|our|you|your|should|could|would|many|much|about|there|any|been)\b"
)
_SENTENCE_END = re.compile(r"[。!?\n]|\. ")
_CHARACTER = 0.5  # A Chinese character counts as this much of a word.
_CHARACTER_APART = 0.2  # It counts this much as present when found without a neighbour.


def terms_of(text: str) -> list[str]:
    """Return the text's terms, with their repeats."""
    folded = fold(text)
    return _grams(folded) + stems(folded)


def terms_from(words: list[str], folded: str) -> list[str]:
    """Return what `terms_of` does, for a text that is already folded and cut by `words_in`."""
    pairs = [] if folded.isascii() else [pair for run in cjk_runs(folded) for pair in map(add, run, run[1:])]
    return stemmed(words) + pairs


def _grams(folded: str) -> list[str]:
    grams: list[str] = []
    for run in cjk_runs(folded):
        grams += run
        grams += map(add, run, run[1:])
    return grams


def _distinct(folded: str) -> list[str]:
    return [*telling_stems(folded), *dict.fromkeys(_grams(folded))][:_MOST_TERMS]


def has_too_many_terms(query: str) -> bool:
    """Tell whether the query fills a `IndexQuestion`, so that any further terms are left out."""
    return len(_distinct(_ASKING.sub(" ", fold(query)))) == _MOST_TERMS


class IndexQuestion:
    """A question holds the terms of a query's subject, with those of its words' regional synonyms."""

    def __init__(self, query: str, glossary: Glossary) -> None:
        folded = fold(query)
        self.terms = Terms(query, glossary)
        subject = _ASKING.sub(" ", folded)
        subject = subject if _distinct(subject) else folded
        self.own = _distinct(subject)
        others = " ".join(other for _word, others in glossary.synonyms(folded) for other in others)
        self.weights = dict.fromkeys(_distinct(others), _WEIGHT_OF_SYNONYM) | dict.fromkeys(self.own, 1.0)
        self._runs, self._stems = cjk_runs(subject[:_MOST_TERMS]), telling_stems(subject)
        self._grams = set(self.own).difference(self._stems)

    @property
    def length(self) -> float:
        """Return the subject's length in words, counting two Chinese characters as one."""
        return len(self._stems) + _CHARACTER * sum(map(len, self._runs))

    def coverage(self, folded: str, rarity: Callable[[str], float]) -> float:
        """Return how much of the subject a text mentions, from 0 to 1. The text has been through `terms.fold`."""
        words = set(stems(folded)) if self._stems else set()
        parts: list[tuple[float, float]] = [(rarity(stem), stem in words) for stem in self._stems]
        parts += [
            (_CHARACTER * rarity(run[at]), _presence(run, at, folded))
            for run in self._runs
            for at in range(len(run))
        ]
        return sum(weight * found for weight, found in parts) / (sum(weight for weight, _ in parts) or 1)

    def focus(self, title: str, folded: str, rarity: Callable[[str], float]) -> float:
        """Return the largest share of the question's terms that two sentences in a row have, with the title."""
        found = [self._among(sentence) for sentence in ["", *_SENTENCE_END.split(folded)]]
        titled = self._among(title)
        best = max(sum(map(rarity, titled | one | other)) for one, other in pairwise(found))
        return best / (sum(map(rarity, self.own)) or 1)

    def _among(self, folded: str) -> set[str]:
        grams = {gram for gram in self._grams if gram in folded}
        return grams | set(self._stems).intersection(stems(folded)) if self._stems else grams


def _presence(run: str, at: int, folded: str) -> float:
    """A character counts in full only beside one of its neighbours, since alone it is in many other words."""
    if run[at] not in folded:
        return 0
    pairs = [run[start : start + 2] for start in (at - 1, at) if 0 <= start < len(run) - 1]
    return 1 if not pairs or any(pair in folded for pair in pairs) else _CHARACTER_APART
