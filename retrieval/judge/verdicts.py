"""Finds the sentences near each statement of a claim, and gives a verdict from how it reads against them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from heapq import nlargest
from itertools import islice, takewhile
from typing import Literal

from retrieval.glossary import Glossary
from retrieval.judge import cues
from retrieval.judge.clauses import Clause, clauses_of, marked, spelled, unmarked
from retrieval.judge.quoting import Reading, readings
from retrieval.judge.values import value_agreement
from retrieval.passages import sentence_spans
from retrieval.wording import Wording

Verdict = Literal["supported", "partial", "unsupported", "inconclusive"]

_LONGEST_SENTENCE = 2400  # Bytes.
_LONGEST_WHOLE = 150  # Characters. A longer sentence may be cut to fit a passage.
_READ_PER_SOURCE = 8  # Sentences that are read closely.
_MOST_READINGS = 8  # Of one sentence, which bounds the time that a repetitive one takes.
_NEAR = 0.15  # The share of a statement's terms that a sentence needs to be read.
_MOST_QUOTES = 3
# A term is a word's opening, or two characters.
_TERM = re.compile(r"(?=((?<![a-z\d])[a-z\d]{1,5}|[^\W\x00-\x7f]{2}))")
_ITEM = re.compile(r"\s*(?:[-*+•] |\d{1,2}[.)、]|$)")
_QUESTION = re.compile(r"[?吗][^\w?]{0,9}$")
# These order the kinds of evidence. They are not measured probabilities.
_CONFIDENCE = {"supported": 0.9, "unsupported": 0.8, "partial": 0.6, "inconclusive": 0.2}


@dataclass(frozen=True, slots=True)
class Quote:
    """`sources[source][start:end]` is the quote exactly."""

    source: int
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    confidence: float
    quotes: tuple[Quote, ...]


def judge(claim: str, sources: Sequence[str], *, glossary: Glossary | None = None) -> Judgement:
    """Say `supported` or `unsupported` only where a source plainly does."""
    wording, statements = Wording(claim, glossary or Glossary()), list[str]()
    for sentence in _Page(0, claim, wording, set()).sentences:
        leans = statements and (cues.LEANS.match(sentence) or statements[-1].endswith("?"))
        statements.append(f"{statements.pop()} {sentence}" if leans else sentence)
    terms = set(_TERM.findall(" ".join(statements)))
    pages = [_Page(number, text, wording, terms) for number, text in enumerate(sources)]
    found = [_weigh(statement, pages) for statement in statements if re.search(r"\w", statement)]
    verdicts: set[Verdict] = {verdict for verdict, _quotes in found} or {"inconclusive"}
    verdict: Verdict = (
        "unsupported" if "unsupported" in verdicts else min(verdicts) if len(verdicts) == 1 else "partial"
    )
    groups = [
        quotes for each, quotes in found if each == verdict or (verdict, each) == ("partial", "supported")
    ]
    best = dict.fromkeys(group[rank] for rank in range(_MOST_QUOTES) for group in groups if group[rank:])
    return Judgement(verdict, _CONFIDENCE[verdict] if best else 0.0, tuple(best)[:_MOST_QUOTES])


def _weigh(statement: str, pages: list["_Page"]) -> tuple[Verdict, list[Quote]]:
    claim, terms = marked(statement, asides=True), set(_TERM.findall(statement))
    near = [(share, page, at) for page in pages for share, at in page.near(terms)]
    near.sort(key=lambda each: -each[0])
    covered: dict[str, dict[Quote, int]] = {"same": {}, "clash": {}, "unclear": {}}
    for _share, page, at in near:
        for reading in sorted(page.read(statement, claim, at), key=lambda each: each.covered):
            covered[reading.agreement][page.quote(at, reading.last_sentence)] = reading.covered
    same = covered["same"]
    # Like wording with another figure, in a source that also agrees, is another row of a list.
    clashing = [
        q for q, n in covered["clash"].items() if all(s.source != q.source or same[s] < n for s in same)
    ]
    if clashing:
        rivals = [quote for quote in same if same[quote] >= covered["clash"][clashing[0]]]
        return ("inconclusive", [rivals[0], clashing[0]]) if rivals else ("unsupported", clashing)
    if whole := [quote for quote in same if same[quote] == len(clauses_of(claim))]:
        return "supported", whole
    nearest = [page.quote(at) for _share, page, at in near[:1]]
    return ("partial", list(same)) if same else ("inconclusive", nearest)


class _Page:
    def __init__(self, number: int, text: str, wording: Wording, wanted: set[str]) -> None:
        self._number, self._text, self._plain, self._wording = number, text, unmarked(text), wording
        self._spans = sentence_spans(self._plain, _LONGEST_SENTENCE)
        self.sentences = [spelled(self._plain[start:end], wording) for start, end in self._spans]
        self._terms = [tuple(wanted.intersection(_TERM.findall(each))) for each in self.sentences]
        self._clauses = cache(lambda text, asides: clauses_of(marked(text, asides=asides)))

    def near(self, terms: set[str]) -> list[tuple[float, int]]:
        shares = (len(terms.intersection(own)) / (len(terms) or 1) for own in self._terms)
        close = ((share, at) for at, share in enumerate(shares) if share >= _NEAR or not terms)
        return nlargest(_READ_PER_SOURCE, close, key=lambda pair: (pair[0], -len(self.sentences[pair[1]])))

    def quote(self, at: int, more: int = 0) -> Quote:
        """The quote takes in the marks at its edges, so that it holds no half of a link."""
        start, end = self._spans[at][0], self._spans[at + more][1]
        while start and self._text[start - 1] in "*`[":
            start -= 1
        while end < len(self._text) and self._text[end] != self._plain[end]:
            end += 1
        return Quote(self._number, start, end)

    def read(self, statement: str, claim: Clause, at: int) -> Iterator[Reading]:
        sentence = self.sentences[at]
        before, after = self.sentences[max(at - 3, 0) : at], self.sentences[at + 1 : at + 3]
        is_myth = any(map(cues.MYTH_HEADING.fullmatch, [*before[-1:], self._list_heading(at)]))
        is_denied = is_myth or (after and cues.DENIES_THAT.match(after[0]))
        if is_denied and not cues.REPORTS.search(statement):
            return
        claimed = clauses_of(claim)
        if statement == sentence or (
            len(sentence) > _LONGEST_WHOLE and statement in sentence and statement in self._pieces
        ):
            yield Reading("same", len(claimed))
        if _QUESTION.search(sentence) or _QUESTION.search(statement):
            return
        window = [sentence, *takewhile(lambda each: not _QUESTION.search(each), after)]
        for asides in {True, "(" not in "".join(window)}:
            clauses = [self._clauses(each, asides) for each in window]
            yield from islice(readings(claimed, clauses), _MOST_READINGS)
        if agreement := value_agreement(
            claim, sentence, " ".join(before), " ".join(self.sentences[at + 1 : at + 4])
        ):
            yield Reading(agreement, len(claimed))

    def _list_heading(self, at: int) -> str:
        end = self._spans[at][1]
        lines = self._text[max(end - _LONGEST_SENTENCE, 0) : end].splitlines()[::-1]
        heading = next((line for line in lines if not _ITEM.match(line)), "")
        return spelled(unmarked(heading), self._wording) if _ITEM.match(lines[0]) else ""

    @cached_property
    def _pieces(self) -> set[str]:
        """An answer quotes a very long sentence in the pieces that passages cut it into."""
        return {spelled(self._plain[start:end], self._wording) for start, end in sentence_spans(self._text)}
