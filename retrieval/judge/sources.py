"""Finds the few sentences of the sources that are worth reading closely."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from retrieval.bm25 import Floats
from retrieval.chinese import CJK
from retrieval.judge import cues
from retrieval.judge.clauses import Clause, clauses_of
from retrieval.judge.quantities import take_figures
from retrieval.judge.retractions import retraction_of
from retrieval.judge.text import Span, Wording, unmarked, whole_sentences
from retrieval.passages import sentence_spans

READ_PER_SOURCE = 8
_NEAR = 0.25
# Pairs of CJK characters, numbers, and the first letters of other words, which is stemming enough here.
_LETTER = rf"[^\W\d_{CJK}]"
_GRAM = re.compile(
    rf"(?=([{CJK}]{{2}}|(?<![{CJK}])[{CJK}]|{_LETTER}{{1,5}}|\d{{1,24}}))(?:[{CJK}]|{_LETTER}++ ?|\d++)"
)
_FIGURE_WEIGHT = 0.1  # Low, since the source may spell a figure otherwise or hold another.


@dataclass(frozen=True, slots=True)
class Quote:
    """`sources[source][start:end]` is the quote exactly."""

    source: int
    start: int
    end: int


@dataclass(eq=False)
class Sentence:
    position: int  # Among all the sentences of all the sources.
    quote: Quote
    raw: str
    folded: str

    @cached_property
    def clauses(self) -> list[Clause]:
        return clauses_of(self.folded)

    @cached_property
    def is_question(self) -> bool:
        return bool(cues.QUESTION.search(self.folded[-12:]))

    @cached_property
    def last_retraction(self) -> int:
        return max(
            (at for at, clause in enumerate(self.clauses) if cues.RETRACTS.search(clause.text)), default=-1
        )


class Sources:
    """An index of only the claim's own words, made in one pass."""

    def __init__(self, texts: Sequence[str], folded_claim: str, wording: Wording) -> None:
        self._texts, self._claim, self._wording = texts, folded_claim, wording
        self._plain = [unmarked(text) for text in texts]
        self._spans = [(at, *span) for at, plain in enumerate(self._plain) for span in whole_sentences(plain)]
        self._read: dict[int, Sentence] = {}
        self._cuts: dict[int, list[Span]] = {}
        wanted = set(_GRAM.findall(folded_claim))
        holders = defaultdict(list)
        for position, (source, start, end) in enumerate(self._spans):
            folded = wording.spell(self._plain[source][start:end])
            for gram in wanted.intersection(_GRAM.findall(folded)):
                holders[gram].append(position)
        self._holders = {gram: np.array(positions) for gram, positions in holders.items()}
        self._sources, starts, ends = np.array(self._spans, dtype=np.int64).reshape(-1, 3).T
        self._lengths = ends - starts

    def near(self, folded: str) -> list[Sentence]:
        """The sentences that share most with it, best first, and the shorter first among equals."""
        shares = self._shares(folded)
        best = np.zeros(len(self._texts))
        np.maximum.at(best, self._sources, shares)
        close = np.flatnonzero(shares >= np.maximum(best / 2, _NEAR)[self._sources])
        ranked = close[np.lexsort((self._lengths[close], -shares[close]))]
        sources = self._sources[ranked]
        ranks = (np.flatnonzero(sources == source)[:READ_PER_SOURCE] for source in np.flatnonzero(best))
        return [self._sentence(int(ranked[rank])) for rank in sorted(chain(*ranks))]

    def word_for_word(self, text: str, near: Sequence[Sentence]) -> list[Quote]:
        """Where the text is a sentence as passages cut them, which may be a line or a piece of a long one."""
        wanted = _squeezed(text)
        holders = [sentence.quote for sentence in near if wanted[:12] in _squeezed(sentence.raw)]
        return [
            Quote(holder.source, start, end)
            for holder in holders
            for start, end in self._cuts_over(holder)
            if _squeezed(self._texts[holder.source][start:end]) == wanted
            and not self._is_retracted(holder.source, start, end)
        ]

    def stands(self, sentence: Sentence) -> bool:
        return not self._is_retracted(*self._spans[sentence.position])

    def _is_retracted(self, source: int, start: int, end: int) -> bool:
        """A claim that repeats the retraction too says what the source says."""
        retraction = retraction_of(self._plain[source], start, end, self._wording.spell)
        return retraction is not None and not (retraction in self._claim and cues.REPORTS.search(self._claim))

    def _cuts_over(self, quote: Quote) -> list[Span]:
        if quote.source not in self._cuts:
            self._cuts[quote.source] = sentence_spans(self._texts[quote.source])
        cuts = self._cuts[quote.source]
        return cuts[max(bisect(cuts, (quote.start,)) - 1, 0) : bisect(cuts, (quote.end,))]

    def _shares(self, folded: str) -> Floats:
        weights = dict.fromkeys(_GRAM.findall(folded), _FIGURE_WEIGHT)
        weights |= dict.fromkeys(weights.keys() & _GRAM.findall(take_figures(folded)[0]), 1)
        shares, total = np.zeros(len(self._spans)), sum(weights.values())
        for gram, weight in weights.items():
            if gram in self._holders:
                shares[self._holders[gram]] += weight / total
        return shares

    def _sentence(self, position: int) -> Sentence:
        if position not in self._read:
            source, start, end = self._spans[position]
            text, plain = self._texts[source], self._plain[source]
            folded = self._wording.spell(plain[start:end])
            # The quote takes in the marks at its edges, so that it holds no half of a link.
            while start and text[start - 1] in "*`[":
                start -= 1
            while end < len(text) and text[end] != plain[end]:
                end += 1
            self._read[position] = Sentence(position, Quote(source, start, end), text[start:end], folded)
        return self._read[position]


def _squeezed(text: str) -> str:
    return "".join(unmarked(text).split())
