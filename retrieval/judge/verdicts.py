"""The verdict on a claim."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from retrieval.chinese import fold
from retrieval.passages import sentence_spans

Verdict = Literal["supported", "partial", "unsupported", "inconclusive"]


@dataclass(frozen=True, slots=True)
class Quote:
    source: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    confidence: float
    quotes: tuple[Quote, ...]


def judge(claim: str, sources: Sequence[str], *, glossary: object = None) -> Judgement:
    for index, source in enumerate(sources):
        for start, end in sentence_spans(source):
            if fold(source[start:end]) == fold(claim.strip()):
                return Judgement("supported", 0.95, (Quote(index, start, end),))
    return Judgement("inconclusive", 0.0, ())
