"""The verdict on a claim, from how each of its statements reads against the sources."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from retrieval.glossary import Glossary
from retrieval.judge import cues
from retrieval.judge.alignment import Alignment, Statement, align, preference
from retrieval.judge.figures import Agreement
from retrieval.judge.sources import READ_PER_SOURCE, Quote, Sentence, Sources
from retrieval.judge.text import Wording, unmarked, whole_sentences

Verdict = Literal["supported", "partial", "unsupported", "inconclusive"]

_MOST_QUOTES = 3
# These order the kinds of evidence; they are not measured probabilities.
_WHOLE_SENTENCE, _SOME_CLAUSES, _CLASH, _PARTLY, _DISPUTED, _ONLY_NEAR = 0.95, 0.85, 0.8, 0.6, 0.3, 0.2


@dataclass(frozen=True, slots=True)
class Judgement:
    verdict: Verdict
    confidence: float
    quotes: tuple[Quote, ...]


@dataclass(frozen=True)
class _Finding:
    """What the sources say of one part of a claim; nothing, if both lists are empty."""

    agreeing: Sequence[Quote] = ()
    clashing: Sequence[Quote] = ()
    is_whole: bool = True


def judge(claim: str, sources: Sequence[str], *, glossary: Glossary | None = None) -> Judgement:
    """Says `supported` or `unsupported` only where a source plainly does."""
    plain = unmarked(claim)
    wording = Wording(plain, glossary or Glossary())
    statements = [
        Statement(claim[start:end], wording.spell(plain[start:end])) for start, end in whole_sentences(plain)
    ]
    reader = _Reader(Sources(sources, wording.spell(plain), wording))
    findings = [
        finding for statement in statements if statement.clauses for finding in reader.read(statement, claim)
    ]
    return _judgement(findings, reader.nearest)


def _judgement(findings: list[_Finding], nearest: list[Quote]) -> Judgement:
    if refuted := [finding.clashing for finding in findings if finding.clashing and not finding.agreeing]:
        return Judgement("unsupported", _CLASH, _best(refuted))
    if disputed := next((finding for finding in findings if finding.clashing), None):
        return Judgement("inconclusive", _DISPUTED, _best([disputed.agreeing, disputed.clashing]))
    stated = [finding.agreeing for finding in findings if finding.agreeing]
    if not stated:
        return Judgement("inconclusive", _ONLY_NEAR if nearest else 0.0, tuple(nearest[:1]))
    if len(stated) < len(findings):
        return Judgement("partial", _PARTLY, _best(stated))
    is_whole = all(finding.is_whole for finding in findings)
    return Judgement("supported", _WHOLE_SENTENCE if is_whole else _SOME_CLAUSES, _best(stated))


def _best(groups: Sequence[Sequence[Quote]]) -> tuple[Quote, ...]:
    """The best of every group before the second best of any."""
    quotes = (group[rank] for rank in range(_MOST_QUOTES) for group in groups if rank < len(group))
    return tuple(dict.fromkeys(quotes))[:_MOST_QUOTES]


class _Reader:
    """Reads a claim's statements in order, since each may lean on the one before."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._previous: list[Alignment] | None = None
        self.nearest: list[Quote] = []

    def read(self, statement: Statement, claim: str) -> list[_Finding]:
        near = self._sources.near(statement.folded)
        self.nearest += [sentence.quote for sentence in near[:1]]
        leans = self._previous is not None and cues.PRONOUN.match(statement.folded)
        findings = list(self._parts(statement, near))
        if leans or all(finding.agreeing for finding in findings):
            return findings
        quotes = self._sources.word_for_word(statement.raw, near) or self._sources.word_for_word(claim, near)
        return [_Finding(quotes)] if quotes else findings

    def _parts(self, statement: Statement, near: list[Sentence]) -> Iterator[_Finding]:
        begin = 0
        while begin < len(statement.clauses):
            near_clause = (
                self._sources.near(statement.clauses[begin].text) if len(statement.clauses) > 1 else []
            )
            found = self._alignments(statement, begin, dict.fromkeys([*near, *near_clause]))
            stop = max((one.stop for one in found), default=begin + 1)
            longest = sorted((one for one in found if one.stop == stop), key=preference)
            self._previous = [one for one in longest if one.agreement is Agreement.SAME]
            yield _finding(longest, found)
            begin = stop

    def _alignments(self, statement: Statement, begin: int, sentences: Iterable[Sentence]) -> list[Alignment]:
        found = filter(None, (align(statement, begin, sentence) for sentence in sentences))
        return [
            one
            for one in found
            if _is_asserted(statement, one)
            and self._follows(statement, one)
            and self._sources.stands(one.sentence)
        ]

    def _follows(self, statement: Statement, alignment: Alignment) -> bool:
        """Guards against a claim stitched from sentences about different things."""
        if self._previous is None or any(_continues(earlier, alignment) for earlier in self._previous):
            return True
        opening = statement.clauses[alignment.begin].text
        if cues.PRONOUN.match(opening) or (alignment.first and cues.PREDICATE.match(opening)):
            return False
        if not alignment.begin:
            return True
        if not self._previous and alignment.agreement is Agreement.SAME:
            return True  # An earlier part was not found, so this can make the claim no more than partial.
        is_after_sentence = any(earlier.reaches_end and not earlier.first for earlier in self._previous)
        return not alignment.first and is_after_sentence


def _is_asserted(statement: Statement, alignment: Alignment) -> bool:
    """A claim does not assert a mere "in 1990", nor a part that the rest of it hedges."""
    before, after = statement.clauses[: alignment.begin], statement.clauses[alignment.stop :]
    if after and all(clause.is_frame for clause in statement.clauses[alignment.begin : alignment.stop]):
        return False
    return not (
        any(cues.GOVERNS.search(clause.text) for clause in before[-8:])
        or any(cues.RETRACTS.search(clause.text) for clause in after[:8])
    )


def _continues(earlier: Alignment, later: Alignment) -> bool:
    if earlier.sentence is later.sentence:
        return later.first == earlier.last + 1
    is_next = later.sentence.position == earlier.sentence.position + 1
    is_same_source = later.sentence.quote.source == earlier.sentence.quote.source
    return is_next and is_same_source and not later.first and (earlier.reaches_end or not later.begin)


def _finding(longest: list[Alignment], found: list[Alignment]) -> _Finding:
    """Only the longest readings agree, but a source that holds less of the claim may still contradict it."""
    fullest = {one.sentence.quote.source for one in longest}
    alignments = [*longest, *(one for one in found if one.sentence.quote.source not in fullest)]
    same = [one for one in longest if one.agreement is Agreement.SAME]
    agreeing = [one.sentence.quote for one in same]
    clashing = list(
        dict.fromkeys(one.sentence.quote for one in alignments if one.agreement is Agreement.CLASH)
    )
    # Like wording with other figures, in a source that also agrees or that has many such, is another row of a list.
    sources = [quote.source for quote in clashing]
    lists = {quote.source for quote in agreeing} | {
        one for one in sources if sources.count(one) >= READ_PER_SOURCE
    }
    is_whole = any(one.reaches_end and not one.first and not one.gaps for one in same)
    return _Finding(agreeing, [quote for quote in clashing if quote.source not in lists], is_whole)
