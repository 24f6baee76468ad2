"""The text index's terms are CJK characters, their pairs and stemmed words, all folded."""

import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from itertools import chain, filterfalse, islice, pairwise
from operator import add

from retrieval.bm25 import Terms, cjk_runs, is_stop_word, stemmed, stems, telling_stems
from retrieval.chinese import fold
from retrieval.codes import codes_in, joined_codes
from retrieval.everyday.cantonese import in_standard_chinese
from retrieval.names import exact_names
from retrieval.wording import Synonyms

_MOST_TERMS = 300  # Of one query, to bound its cost.
_MOST_SYNONYMS = 60  # Likewise.
_WEIGHT_OF_SYNONYM = 0.8  # Against 1 for the query's own word.
# These make a question, and say nothing of its subject.
_ASKING = re.compile(
    r"请问|什么时候|为什么|[什甚]么|怎么[样办]?|怎样|如何|为何|何时|多少|多久|哪一?[里个些位种]?|是否|可不?可?以|能不能|有没有|咋办?|啥"
    r"|(?<![目标])的(?![士确])|了(?!解)|吗(?!啡)|[是呢谁]"
    r"|\b(?:my|me|we|our|you|your|should|could|would|many|much|about|there|any|been)\b"
)
_SENTENCE_END = re.compile(r"[。!?\n]|\. ")
_CHARACTER = 0.5  # A Chinese character counts as this much of a word.
_CHARACTER_APART = 0.2  # It counts this much as present when found without a neighbour.
_ABBREVIATED = 0.8  # It counts this much when its neighbour is a character or two away.


def terms_of(text: str, *, with_codes: bool = False) -> list[str]:
    """Return the text's terms, with their repeats."""
    folded = fold(text)
    return _grams(folded) + stems(folded) + (stemmed(list(joined_codes(folded))) if with_codes else [])


def terms_from(words: list[str], folded: str) -> list[str]:
    """Return what `terms_of` does, for a text that is already folded and cut by `words_in`."""
    terms = stemmed(words)
    if not folded.isascii() and any(map(cjk_runs, filterfalse(str.isascii, words))):
        terms += [pair for run in cjk_runs(folded) for pair in map(add, run, run[1:])]
    return terms


def _grams(folded: str) -> list[str]:
    grams: list[str] = []
    for run in cjk_runs(folded):
        grams += run
        grams += map(add, run, run[1:])
    return grams


def _distinct(folded: str) -> list[str]:
    return [*telling_stems(folded), *dict.fromkeys(_grams(folded))][:_MOST_TERMS]


def has_too_many_terms(query: str) -> bool:
    """Tell whether the query has reached the limit on terms, beyond which they are left out."""
    return len(_distinct(_ASKING.sub(" ", fold(query)))) == _MOST_TERMS


class IndexQuestion:
    """A question holds the terms of a query's subject, with its words' synonyms and its codes' other spellings."""

    def __init__(self, query: str, thesaurus: Synonyms) -> None:
        query = in_standard_chinese(query)
        folded = fold(query)
        self.terms = Terms(query, thesaurus)
        subject = _ASKING.sub(" ", folded)
        self._subject = subject = subject if _distinct(subject) else folded
        self.own, self._codes = _distinct(subject), codes_in(folded)
        self._synonyms = dict(thesaurus.synonyms(folded))
        spellings = stemmed([spelling for code in self._codes for spelling in code.spellings])
        self.weights = _weights_of(self._synonyms.values()) | dict.fromkeys([*spellings, *self.own], 1.0)
        self._runs, self._stems = cjk_runs(subject[:_MOST_TERMS]), telling_stems(subject)
        self._grams = set(self.own).difference(self._stems)
        self.fold = cache(self._in_own_words)

    @cached_property
    def length(self) -> float:
        """Return the subject's length in words, counting two Chinese characters as one."""
        return _length(self._subject)

    @cached_property
    def names(self) -> dict[str, float]:
        """Return the codes and names that it asks about, each with its share of the subject."""
        subject = [word for word in re.findall(r"\w+", self._subject) if not is_stop_word(word)]
        names = [name for name in exact_names(self.terms.query, subject) if name not in self._synonyms]
        codes = [code.typed for code in self._codes if code.is_certain]
        return {name: _length(name) / (self.length or 1) for name in (*codes, *names)}

    def is_named_in(self, name: str, text: str) -> bool:
        """What looks like a spaced code may be two words, so `ESG 2024` is also in `2024 ESG report`."""
        folded = self.fold(text)
        if any(code.typed == name for code in self._codes):
            return f" {name} " in folded or (" " in name and set(stems(name)) <= set(stems(folded)))
        return "".join(name.split()) in "".join(folded.split())

    def _in_own_words(self, text: str) -> str:
        """Return a text folded, with the question's own words for their synonyms, and its codes as it spells them."""
        folded = self.terms.fold(text)
        for code in self._codes:
            folded = re.sub(code.pattern, f" {code.typed} ", folded)
        return folded

    def coverage(self, folded: str, rarity: Callable[[str], float]) -> float:
        """Return how much of the subject a text mentions, from 0 to 1. The text has been through `fold`."""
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
    if not pairs or any(pair in folded for pair in pairs):
        return 1
    return _ABBREVIATED if any(_is_spelt_out(pair, folded) for pair in pairs) else _CHARACTER_APART


def _is_spelt_out(pair: str, folded: str) -> bool:
    """Chinese shortens two words to a character of each, as 特別休假 to 特休."""
    first, second = pair[0], pair[1]
    return second in folded and any(
        second in after[1:3] and after[:3].isalpha() for after in folded.split(first)[1:]
    )


def _length(folded: str) -> float:
    return len(telling_stems(folded)) + _CHARACTER * sum(map(len, cjk_runs(folded)))


def _weights_of(meanings: Iterable[tuple[str, ...]]) -> dict[str, float]:
    """Share a synonym's weight among its terms. Its single characters are left out, as they are in other words."""
    weights: dict[str, float] = {}
    for synonym in islice(chain(*meanings), _MOST_SYNONYMS):
        terms = [term for term in _distinct(synonym) if len(term) > 1] or _distinct(synonym)
        weights |= dict.fromkeys(terms, _WEIGHT_OF_SYNONYM / len(terms))
    return weights
