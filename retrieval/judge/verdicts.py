"""This module finds the sentences near each statement of a claim, and gives a verdict from how they agree with it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from heapq import nlargest
from itertools import chain, islice
from typing import Literal, NamedTuple

from retrieval.glossary import Glossary
from retrieval.judge import cues
from retrieval.judge.clauses import marked, spelled, unmarked
from retrieval.judge.figures import Agreement
from retrieval.judge.paraphrase import hypotheses
from retrieval.judge.quoting import quotations
from retrieval.passages import sentence_spans
from retrieval.wording import Wording

Verdict = Literal["supported", "partial", "unsupported", "inconclusive"]

_LONGEST_SENTENCE = 2400  # Bytes.
_LONGEST_WHOLE = 150  # Characters. A longer sentence may be cut to fit a passage.
_READ_PER_SOURCE = 8  # Sentences that are compared with a statement, and runs of clauses in each.
_MOST_PASSAGES = 4  # For one statement, which the model may read.
_NEAR = 0.15  # The share of a statement's terms that a sentence needs to be read.
_MOST_QUOTES = 3
_TERM = re.compile(
    r"(?=((?<![a-z\d])[a-z\d]{1,5}|[^\W\x00-\x7f]{2}))"
)  # A word's opening, or two characters.
_ITEM = re.compile(r"\s*(?:[-*+•] |\d{1,2}[.)、]|$)")
_QUESTION = re.compile(r"[?吗][^\w?]{0,9}$")
# These order the kinds of evidence. They are not measured probabilities.
_CONFIDENCE = {"supported": 0.9, "unsupported": 0.8, "partial": 0.6, "inconclusive": 0.2}


class Quote(NamedTuple):
    source: int
    start: int
    end: int


class Judgement(NamedTuple):
    verdict: Verdict
    confidence: float
    quotes: tuple[Quote, ...]


class _Reading(NamedTuple):
    quote: Quote
    agreement: Agreement
    share: float = 1  # Of the statement's clauses.
    # With a pair, the reading holds only if the second text follows from the first with the probability needed.
    pair: tuple[str, str] | None = None
    needed: float = 0


def judge(claim: str, sources: Sequence[str], *, glossary: Glossary | None = None) -> Judgement:
    """Judge by words alone."""
    return Evidence(claim, sources, glossary or Glossary()).judgement()


class Evidence:
    def __init__(
        self, claim: str, sources: Sequence[str], glossary: Glossary, *, paraphrases: bool = False
    ) -> None:
        wording, statements = Wording(claim, glossary), list[list[str]]()
        for sentence in _Page(0, claim, wording, set()).sentences:
            leans = statements and (cues.LEANS.match(sentence) or statements[-1][-1].endswith("?"))
            statements.append([*statements.pop(), sentence] if leans else [sentence])
        terms = set(_TERM.findall(" ".join(map(" ".join, statements))))
        pages = [_Page(number, text, wording, terms) for number, text in enumerate(sources)]
        self._readings = [_read(each, pages, paraphrases) for each in statements if re.search(r"\w", each[0])]
        # These premises and hypotheses are for the entailment model.
        self.pairs = list(dict.fromkeys(each.pair for group in self._readings for each in group if each.pair))

    def judgement(self, entailments: Sequence[float] = ()) -> Judgement:
        """Give the verdict, with the model's probabilities for as many of `pairs` as it has read."""
        chances = dict(zip(self.pairs, entailments, strict=False))
        found = [
            _weigh([it for it in group if not it.pair or chances.get(it.pair, 0) >= it.needed])
            for group in self._readings
        ]
        verdicts: set[Verdict] = {verdict for verdict, _quotes in found} or {"inconclusive"}
        verdict = (
            "unsupported" if "unsupported" in verdicts else "partial" if len(verdicts) > 1 else min(verdicts)
        )
        groups = [
            quotes for each, quotes in found if each == verdict or (verdict, each) == ("partial", "supported")
        ]
        best = dict.fromkeys(
            quote for rank in range(_MOST_QUOTES) for group in groups for quote in group[rank:][:1]
        )
        return Judgement(verdict, _CONFIDENCE[verdict] if best else 0.0, tuple(best)[:_MOST_QUOTES])


def _read(statement: list[str], pages: list["_Page"], paraphrases: bool) -> list[_Reading]:
    text = " ".join(statement)
    terms = set(_TERM.findall(text))
    near = sorted(
        ((share, page, at) for page in pages for share, at in page.near(terms)), key=lambda it: -it[0]
    )
    readings = [_Reading(page.quote(at, at + 1), "unclear", 0) for _share, page, at in near[:1]]
    readings += [each for _share, page, at in near for each in page.quoted(text, at, at + len(statement))]
    # Where a source has all the words, they decide: the model would overlook the figure that differs.
    if paraphrases and not any(each.share == 1 or each.agreement == "clash" for each in readings):
        passages = dict.fromkeys((page, page.around(at, terms)) for _share, page, at in near[:_MOST_PASSAGES])
        readings += [each for page, run in passages for each in page.paraphrased(text, *run)]
    return readings


def _weigh(readings: list[_Reading]) -> tuple[Verdict, list[Quote]]:
    same = sorted((each for each in readings if each.agreement == "same"), key=lambda each: -each.share)
    for clash in (each for each in readings if each.agreement == "clash"):
        rivals = [each.quote for each in same if each.share >= clash.share]
        # Like wording with another figure, in a source that also agrees, is another row of a list.
        if all(rival.source != clash.quote.source for rival in rivals):
            return ("inconclusive", [rivals[0], clash.quote]) if rivals else ("unsupported", [clash.quote])
    if same:
        return "supported" if same[0].share == 1 else "partial", [
            it.quote for it in same if it.share == same[0].share
        ]
    return "inconclusive", [each.quote for each in readings[:1]]


class _Page:
    def __init__(self, number: int, text: str, wording: Wording, wanted: set[str]) -> None:
        self._number, self._text, self._plain, self._wording = number, text, unmarked(text), wording
        self._spans = sentence_spans(self._plain, _LONGEST_SENTENCE)
        self.sentences = [spelled(self._plain[start:end], wording) for start, end in self._spans]
        self._terms = [tuple(wanted.intersection(_TERM.findall(each))) for each in self.sentences]
        self._marked = cache(marked)

    def near(self, terms: set[str]) -> list[tuple[float, int]]:
        shares = (len(terms.intersection(own)) / (len(terms) or 1) for own in self._terms)
        close = ((share, at) for at, share in enumerate(shares) if share >= _NEAR or not terms)
        return nlargest(_READ_PER_SOURCE, close, key=lambda pair: (pair[0], -len(self.sentences[pair[1]])))

    def around(self, at: int, terms: set[str]) -> tuple[int, int]:
        """Return the fewest sentences around one that have the most of the terms."""
        runs = [
            (max(at - back, 0), at + on + 1) for back, on in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
        ]
        return max(runs, key=lambda run: len(terms.intersection(chain(*self._terms[slice(*run)]))))

    def quote(self, first: int, stop: int) -> Quote:
        """The quote takes in the marks at its edges, so that it holds no half of a link."""
        start, end = self._spans[first][0], self._spans[first:stop][-1][1]
        while start and self._text[start - 1] in "*`[":
            start -= 1
        while end < len(self._text) and self._text[end] != self._plain[end]:
            end += 1
        return Quote(self._number, start, end)

    def quoted(self, statement: str, first: int, stop: int) -> Iterator[_Reading]:
        text = self._asserted(statement, first, stop)
        # An answer quotes a very long sentence in the pieces that passages cut it into.
        is_piece = len(text) > _LONGEST_WHOLE and statement in text and statement in self._pieces
        if statement == text or is_piece:
            yield _Reading(self.quote(first, stop), "same")
        elif not self._asks(statement, first, stop):
            claim, source = marked(statement, asides=True), self._marked(text, asides="(" in statement)
            for agreement, share in islice(quotations(claim.parts, source.parts), _READ_PER_SOURCE):
                yield _Reading(self.quote(first, stop), agreement, share)

    def paraphrased(self, statement: str, first: int, stop: int) -> Iterator[_Reading]:
        claim, text = marked(statement, asides=True), self._asserted(statement, first, stop)
        passages = [] if self._asks(statement, first, stop) else [marked(text), marked(text, asides=True)]
        found = ((passage, *each) for passage in passages for each in hypotheses(claim, passage))
        for passage, agreement, hypothesis, needed in islice(found, 1):
            yield _Reading(self.quote(first, stop), agreement, 1, (passage.written, hypothesis), needed)

    @cached_property
    def _pieces(self) -> set[str]:
        return {spelled(self._plain[start:end], self._wording) for start, end in sentence_spans(self._text)}

    def _asks(self, statement: str, first: int, stop: int) -> bool:
        return any(map(_QUESTION.search, [statement, *self.sentences[first:stop]]))

    def _asserted(self, statement: str, first: int, stop: int) -> str:
        """Return the sentences, unless a heading or the next sentence calls them false."""
        text, end = " ".join(self.sentences[first:stop]), self._spans[first][1]
        lines = self._text[max(end - _LONGEST_SENTENCE, 0) : end].splitlines()[::-1]
        heading = next((line for line in lines if not _ITEM.match(line)), "") if _ITEM.match(lines[0]) else ""
        headings = [*self.sentences[first - 1 : first], spelled(unmarked(heading), self._wording)]
        is_denied = any(map(cues.MYTH_HEADING.fullmatch, headings)) or any(
            map(cues.DENIES_THAT.match, self.sentences[stop : stop + 1])
        )
        return "" if is_denied and not cues.REPORTS.search(statement) else text
