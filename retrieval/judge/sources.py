"""Finds the few sentences of the sources that are worth reading closely."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retrieval.chinese import CJK
from retrieval.glossary.lexicon import key_of
from retrieval.judge import cues
from retrieval.judge.clauses import Clause, clauses_of
from retrieval.judge.text import Wording, unmarked, whole_sentences
from retrieval.passages import sentence_spans

READ_PER_SOURCE = 8
_NEAR = 0.25
# Pairs of CJK characters, numbers, and the first letters of other words, which is stemming enough here.
_GRAM = re.compile(rf"(?=([{CJK}]{{2}}|(?<!\d)\d{{1,24}}|(?<![^\W\d{CJK}])[^\W\d_{CJK}]{{1,5}}))[^\W_]")
_ANY_CHARACTER = re.compile(r"\w")


@dataclass(frozen=True, slots=True)
class Quote:
    """`sources[source][start:end]` is the quote exactly."""

    source: int
    start: int
    end: int


@dataclass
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

    @cached_property
    def pieces(self) -> dict[str, Quote]:
        """The parts in which a passage or a quoted answer would hold it, by their `squeezed` text."""
        source, offset = self.quote.source, self.quote.start
        spans = sentence_spans(self.raw)
        return {
            squeezed(self.raw[start:end]): Quote(source, offset + start, offset + end) for start, end in spans
        }


def squeezed(text: str) -> str:
    return "".join(unmarked(text).split())


class Sources:
    """An index of only the claim's own words, made in one pass."""

    def __init__(self, texts: Sequence[str], folded_claim: str, wording: Wording) -> None:
        self._texts, self._wording = texts, wording
        self._plain = [unmarked(text) for text in texts]
        self._spans = [(at, *span) for at, plain in enumerate(self._plain) for span in whole_sentences(plain)]
        self._read: dict[int, Sentence] = {}
        self._pattern = _GRAM if _GRAM.search(folded_claim) else _ANY_CHARACTER
        wanted = set(self._pattern.findall(folded_claim))
        holders = defaultdict(list)
        for position, (source, start, end) in enumerate(self._spans):
            folded = wording.reword(key_of(self._plain[source][start:end]))
            for gram in wanted.intersection(self._pattern.findall(folded)):
                holders[gram].append(position)
        self._holders = {gram: np.array(positions) for gram, positions in holders.items()}
        self._sources, starts, ends = np.array(self._spans, dtype=np.int64).reshape(-1, 3).T
        self._lengths = ends - starts

    def near(self, folded: str) -> list[Sentence]:
        """The sentences that share most with it, best first, and the shorter first among equals."""
        grams = sorted(set(self._pattern.findall(folded)))
        shares = np.zeros(len(self._spans))
        for gram in grams:
            if gram in self._holders:
                shares[self._holders[gram]] += 1 / len(grams)
        close = np.flatnonzero(shares >= max(_NEAR, shares.max(initial=0) / 2))
        ranked = close[np.lexsort((self._lengths[close], -shares[close]))]
        sources = self._sources[ranked]
        ranks = [
            rank
            for source in set(sources.tolist())
            for rank in np.flatnonzero(sources == source)[:READ_PER_SOURCE]
        ]
        return [self._sentence(int(ranked[rank])) for rank in sorted(ranks)]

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
