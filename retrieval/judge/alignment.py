"""Reads a statement as whole clauses of one sentence, in their order.

Whole clauses are what keeps roles, subjects and units in place: "B's rival bought A" holds every word of "B bought A".
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise
from typing import NamedTuple

from retrieval.judge import cues
from retrieval.judge.clauses import Clause, clauses_of
from retrieval.judge.figures import Agreement, Figure, compare
from retrieval.judge.labels import labels_of, names_in
from retrieval.judge.phrases import Phrase, joined
from retrieval.judge.sources import Sentence

_MOST_STARTS = 8
_MOST_SKIPPED = 8
_LEAST_SUBSTANCE = 4


class Statement:
    """One sentence of a claim."""

    def __init__(self, raw: str, folded: str) -> None:
        self.raw, self.folded = raw, folded
        self.clauses = clauses_of(folded)
        self.phrase = joined(clause.phrase for clause in self.clauses)
        self.pauses = list(accumulate((len(clause.phrase.words) for clause in self.clauses), initial=0))
        self.is_question = bool(cues.QUESTION.search(folded[-12:]))


class _Step(NamedTuple):
    clause: int
    form: Phrase
    start: int  # Among the statement's words.

    @property
    def end(self) -> int:
        return self.start + len(self.form.words)


@dataclass(frozen=True)
class Alignment:
    """The statement's clauses `begin` up to `stop` are the sentence's clauses `first` to `last`, less any `gaps`."""

    sentence: Sentence
    begin: int
    stop: int
    first: int
    last: int
    gaps: int
    agreement: Agreement

    @property
    def reaches_end(self) -> bool:
        return self.last == len(self.sentence.clauses) - 1


def align(statement: Statement, begin: int, sentence: Sentence) -> Alignment | None:
    """The longest reading from the clause `begin` on, and of those the tightest."""
    if statement.is_question != sentence.is_question:
        return None
    openings = islice(_openings(statement, statement.pauses[begin], sentence), _MOST_STARTS)
    readings = (_alignment(statement, sentence, _follow(statement, sentence, step)) for step in openings)
    return min(filter(None, readings), key=preference, default=None)


def preference(alignment: Alignment) -> tuple[int, int, int]:
    return -alignment.stop, alignment.gaps, alignment.agreement.value


def _openings(statement: Statement, start: int, sentence: Sentence) -> Iterator[_Step]:
    for index, clause in enumerate(sentence.clauses):
        forms = [*clause.forms, clause.subject] if index == 0 and clause.subject else clause.forms
        if step := _step(statement, start, index, forms):
            yield step


def _step(statement: Statement, start: int, index: int, forms: list[Phrase]) -> _Step | None:
    words = statement.phrase.words
    fitting = (form for form in forms if words[start : start + len(form.words)] == form.words)
    return next((_Step(index, form, start) for form in fitting), None)


def _follow(statement: Statement, sentence: Sentence, opening: _Step) -> list[_Step]:
    """Always the nearest clause that fits, so that a figure is compared with its own and not a later one."""
    steps = [opening]
    for index in range(opening.clause + 1, len(sentence.clauses)):
        if index - steps[-1].clause > _MOST_SKIPPED:
            break
        step = _step(statement, steps[-1].end, index, sentence.clauses[index].forms)
        if step and not _is_omitted_item(statement, sentence, step):
            steps.append(step)
    while steps and steps[-1].end not in statement.pauses:
        steps.pop()
    return steps


def _is_omitted_item(statement: Statement, sentence: Sentence, step: _Step) -> bool:
    """As 2 is where "1, 3" repeats "1, 2, 3"."""
    following = sentence.clauses[step.clause + 1 : step.clause + 2]
    if _substance([step]) or not following or following[0].phrase.words != step.form.words:
        return False
    is_different = bool(_differing(statement, step.start, step.form))
    return is_different and not _differing(statement, step.start, following[0].phrase)


def _alignment(statement: Statement, sentence: Sentence, steps: list[_Step]) -> Alignment | None:
    if not steps or not _stands_alone(sentence, steps):
        return None
    first, last = steps[0].clause, steps[-1].clause
    begin, stop = statement.pauses.index(steps[0].start), statement.pauses.index(steps[-1].end)
    gaps = last - first + 1 - len(steps)
    return Alignment(sentence, begin, stop, first, last, gaps, _agreement(statement, sentence, steps))


def _stands_alone(sentence: Sentence, steps: list[_Step]) -> bool:
    """Whether the clauses taken say the same without those left out."""
    clauses, taken = sentence.clauses, {step.clause for step in steps}
    if len(taken) == len(clauses) and (len(steps) > 1 or steps[0].form in clauses[0].forms):
        return True
    left_out = (clause for index, clause in enumerate(clauses[: steps[-1].clause]) if index not in taken)
    return (
        _substance(steps) + sum(len(step.form.figures) for step in steps) >= _LEAST_SUBSTANCE
        and (len(steps) > 1 or steps[0].form in clauses[steps[0].clause].forms)
        and (sentence.last_retraction < steps[0].clause or sentence.last_retraction in taken)
        and not _is_qualifier(clauses, steps[0].clause)
        and not any(cues.GOVERNS.search(clause.text) for clause in left_out)
        and not any(_shifts(clauses, one.clause, other.clause) for one, other in pairwise(steps))
    )


def _is_qualifier(clauses: list[Clause], index: int) -> bool:
    """As Texas is in "Paris, Texas, has 25,000 people"."""
    if not index or clauses[index - 1].is_frame or not clauses[index].text.isascii():
        return False
    return all(len(clause.phrase.words) <= 2 for clause in clauses[index - 1 : index + 1])


def _substance(steps: list[_Step]) -> int:
    """About the number of Chinese characters that it would take, apart from figures."""
    return sum(min(len(word), 2) for step in steps for word in step.form.words) - sum(
        len(step.form.figures) for step in steps
    )


def _shifts(clauses: list[Clause], before: int, after: int) -> bool:
    """Whether the clauses between two move on to another time or subject, which the second one then speaks of."""
    between, kept, resumed = clauses[before + 1 : after], clauses[before], clauses[after]
    if not between:
        return False
    if kept.dates and not resumed.dates and any(clause.dates - kept.dates for clause in between):
        return len(kept.phrase.words) <= 4 or bool(resumed.phrase.figures)
    others = [clause for clause in between if not _repeats_subject(clauses[0], clause)]
    leans = cues.PREDICATE.match(resumed.text) or cues.PRONOUN.match(resumed.text)
    if any(_is_parallel(earlier, clause) for earlier in clauses[: before + 1][-4:] for clause in others):
        return bool(
            leans or not (resumed.subject or any(_is_parallel(one, resumed) for one in [kept, *others]))
        )
    return bool(leans) and any(map(_has_new_subject, others))


def _repeats_subject(opening: Clause, clause: Clause) -> bool:
    subject = clause.subject.words if clause.subject else ()
    return bool(subject) and subject == (opening.subject or opening.phrase).words


def _has_new_subject(clause: Clause) -> bool:
    if cues.NEW_SUBJECT.match(clause.text):
        return True
    is_dependent = cues.PREDICATE.match(clause.text) or cues.PRONOUN.match(clause.text)
    return not is_dependent and clause.subject is not None and len(clause.subject.words) > 1


def _is_parallel(one: Clause, other: Clause) -> bool:
    """As in 甲成立於1990年，乙成立於2000年: the same build after another beginning."""
    ours, theirs = one.phrase.words, other.phrase.words
    is_alike = ours[-2:] == theirs[-2:] or bool(one.subject and _has_new_subject(other))
    return is_alike and ours[0] != theirs[0] and not cues.PREDICATE.match(other.text)


def _agreement(statement: Statement, sentence: Sentence, steps: list[_Step]) -> Agreement:
    claimed, start, end = statement.phrase, steps[0].start, steps[-1].end
    stated = joined(step.form for step in steps)
    differing = _differing(statement, start, stated)
    negated = {index - start: is_never for index, is_never in claimed.negated.items() if start <= index < end}
    flips = negated.keys() ^ stated.negated.keys()
    if not differing and not flips:
        overstates = any(is_never and not stated.negated[index] for index, is_never in negated.items())
        return Agreement.UNCLEAR if overstates else Agreement.SAME
    if flips:
        is_plain = len(flips) == 1 and not differing and not cues.LOOSE.search(statement.folded)
    else:
        # "Is not 5" and "is not 6" are both true of 7.
        is_denied = any(index in stated.negated or index - 1 in stated.negated for index in stated.figures)
        is_plain = (
            _is_one_clash(differing) and not is_denied and not _names_another(statement, sentence, differing)
        )
    return (
        Agreement.CLASH
        if is_plain and not statement.is_question and _substance(steps) > 1
        else Agreement.UNCLEAR
    )


def _differing(statement: Statement, start: int, stated: Phrase) -> list[tuple[Figure, Figure]]:
    pairs = ((statement.phrase.figures[start + index], figure) for index, figure in stated.figures.items())
    return [pair for pair in pairs if compare(*pair) is not Agreement.SAME]


def _names_another(statement: Statement, sentence: Sentence, differing: list[tuple[Figure, Figure]]) -> bool:
    names = names_in(f"{statement.raw} {sentence.raw}")
    claimed = differing[0][0]
    clause = next(
        one for one in statement.clauses if any(claimed is its for its in one.phrase.figures.values())
    )
    return any(claimed is label for label in labels_of(clause, names))


def _is_one_clash(differing: list[tuple[Figure, Figure]]) -> bool:
    """One figure changed, or some swapped. Another year with another amount is just another fact."""
    claimed, stated = (sorted(figure.value for figure in side) for side in zip(*differing, strict=True))
    return (len(differing) == 1 or claimed == stated) and compare(*differing[0]) is Agreement.CLASH
