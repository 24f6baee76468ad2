"""Reads a statement as whole clauses of a source, in their order.

Whole clauses keep roles and subjects in place: "B's rival bought A" has every word of "B bought A".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from retrieval.judge import cues
from retrieval.judge.clauses import FIGURE, Clause, size_of
from retrieval.judge.figures import Agreement, Figure, compare

# These were chosen by judgement, and checked with benchmarks/verify.py.
_MOST_SKIPPED = 8  # Clauses of the source between two that are quoted.
_LEAST_SIZE = 1.5  # Words, for a part of a sentence to say anything by itself.
_ONE_OCCASION = 5  # Words. A longer wording describes one occasion, so another figure in it is a clash.
_ONE_RECURRENCE = 11  # The same, for an event that recurs, such as winning a cup.

Sentences = list[list[Clause]]


@dataclass(frozen=True)
class Reading:
    agreement: Agreement
    covered: int  # How many of the statement's clauses it accounts for.
    last_sentence: int = 0


def readings(claimed: list[Clause], sentences: Sentences) -> Iterator[Reading]:
    """Yield each way to read the statement's opening clauses, starting in the first sentence."""
    words = [word for clause in claimed for word in clause.words]
    pauses = list(accumulate(len(clause.words) for clause in claimed))
    source = [clause for sentence in sentences for clause in sentence]
    ends = list(accumulate(map(len, sentences)))
    for first in range(ends[0]):
        taken, done, last = dict[int, Clause](), 0, first
        for at, clause in enumerate(source[first:], first):
            if done == len(words) or at - last > _MOST_SKIPPED or (at in ends and last < at - 1):
                break
            forms = [clause, *clause.shorter, *([clause.subject] if clause.subject and not at else [])]
            fitting = (f for f in forms if f.words and words[done : done + len(f.words)] == f.words)
            if form := next(fitting, None):
                taken[at], done, last = form, done + len(form.words), at
            elif not taken or at in ends:  # A sentence runs on only into the opening of the next.
                break
        while taken and done not in pauses:
            done -= len(taken.popitem()[1].words)
        if taken:
            last, covered = max(taken), pauses.index(done) + 1
            sentence = next(number for number, end in enumerate(ends) if last < end)
            if _stands_alone(source[: ends[sentence]], taken) and _is_asserted(claimed, covered):
                is_dated = any(f.date for clause in source[:first] if clause.is_frame for f in clause.figures)
                agreement = _agreement(claimed[:covered], list(taken.values()), is_dated=is_dated)
                yield Reading(agreement, covered, sentence)


def _is_asserted(claimed: list[Clause], covered: int) -> bool:
    """A claim does not assert a mere "in 1990", nor a part that the rest of it takes back."""
    is_frame = all(clause.is_frame for clause in claimed[:covered])
    return not any(is_frame or cues.RETRACTS.search(clause.text) for clause in claimed[covered:])


def _stands_alone(source: list[Clause], taken: dict[int, Clause]) -> bool:
    """Tell whether the clauses taken say the same without those left out."""
    first, last = min(taken), max(taken)
    if len(taken) == 1 and taken[first] is source[first].subject:
        return False
    # Texas is not the subject of "Paris, Texas, has 25,000 people".
    is_qualifier = first and all(c.text.isascii() and len(c.words) < 3 for c in source[first - 1 : first + 1])
    return len(taken) == len(source) or not (
        is_qualifier
        or size_of([word for clause in taken.values() for word in clause.words]) < _LEAST_SIZE
        or any(cues.GOVERNS.search(c.text) for at, c in enumerate(source[:last]) if at not in taken)
        or any(cues.RETRACTS.search(c.text) for at, c in enumerate(source) if at > first and at not in taken)
        or any(
            _moves_on(source[one], source[one + 1 : other], source[other]) for one, other in pairwise(taken)
        )
    )


def _moves_on(kept: Clause, between: list[Clause], resumed: Clause) -> bool:
    """Tell whether the clauses between two turn to another time or subject, which the second then speaks of."""
    if kept.is_frame and any(figure.date for clause in between for figure in clause.figures):
        return True
    is_parallel = any(clause.words[-2:] == kept.words[-2:] for clause in between)
    has_new_subject = is_parallel or any(cues.OWN_SUBJECT.match(clause.text) for clause in between)
    return has_new_subject and not cues.OWN_SUBJECT.match(resumed.text)


def _agreement(claimed: list[Clause], stated: list[Clause], *, is_dated: bool) -> Agreement:
    """`is_dated` says that the source speaks of a time that the claim does not mention."""
    text, size = " ".join(c.text for c in claimed), size_of([w for c in claimed for w in c.words])
    pairs = zip((f for c in claimed for f in c.figures), (f for c in stated for f in c.figures), strict=True)
    differing = [pair for pair in pairs if compare(*pair) != "same"]
    flips = _negations(claimed) ^ _negations(stated)
    if not differing and not flips:
        return "same"
    is_list = any(clause.words == [FIGURE] and not clause.is_frame for clause in claimed)
    is_another_time = is_dated and size < _ONE_OCCASION and not claimed[0].is_frame
    if size < 1 or is_list or is_another_time or (flips and differing):
        return "unclear"
    if flips:
        return "clash" if len(flips) == 1 and not cues.LOOSE.search(text) else "unclear"
    # Another year with another amount is just another fact, and "is not 5" and "is not 6" are both true of 7.
    ours, theirs = (sorted(figure.value for figure in side) for side in zip(*differing, strict=True))
    is_plain = (len(differing) == 1 or ours == theirs) and (size >= _ONE_OCCASION or not _negations(stated))
    return "clash" if is_plain and excludes(differing[0], text, size) else "unclear"


def excludes(pair: tuple[Figure, Figure], text: str, size: float) -> bool:
    """Tell whether both figures cannot be true of this wording. Brazil won in 1994, and in 2002 too."""
    claimed, stated = pair
    if compare(claimed, stated) != "clash":
        return False
    if claimed.date:
        is_single = not cues.RECURS.search(text) and (size >= _ONE_OCCASION or cues.HAPPENS_ONCE.search(text))
        is_same_day = all(claimed.date) and claimed.date[1:] == stated.date[1:]
        return bool(is_single) or is_same_day or size >= _ONE_RECURRENCE
    return (claimed.is_measure and stated.is_measure) or size >= _ONE_RECURRENCE


def _negations(clauses: list[Clause]) -> set[int]:
    starts = accumulate((len(clause.words) for clause in clauses), initial=0)
    return {start + at for start, clause in zip(starts, clauses, strict=False) for at in clause.negations}
