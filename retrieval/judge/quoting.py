"""This module compares a statement with a run of a source's whole clauses, which keep roles and subjects in place."""

import re
from collections.abc import Iterator
from itertools import takewhile

from retrieval.judge import cues
from retrieval.judge.clauses import MARK, Clause
from retrieval.judge.figures import Agreement, Figure, compare

_LEAST_SIZE = 1.5  # Words, for a part of a sentence to say anything by itself.
_ONE_OCCASION = 4  # Words. A longer wording describes one occasion, so another figure in it is a clash.
_ONE_RECURRENCE = 9  # The same, for an event that recurs, such as winning a cup.


def quotations(claimed: list[Clause], source: list[Clause]) -> Iterator[tuple[Agreement, float]]:
    """Yield the agreement of each run that has the statement's opening clauses, and the share of them that it has."""
    for first in range(len(source)):
        count = len(
            list(
                takewhile(
                    lambda two: two[0].words == two[1].words, zip(claimed, source[first:], strict=False)
                )
            )
        )
        run, after = source[first : first + count], source[first + count :]
        # A statement that skips to a later clause of the same wording does not clash with the earlier one.
        differing = {it.written for it in claimed[:count][1:]} - {it.written for it in run}
        skips = differing and any(it.written in differing for it in after)
        if run and not skips and stands_alone(source[:first], run, after + claimed[count:]):
            yield _agreement(claimed[:count], run), count / len(claimed)


def stands_alone(before: list[Clause], run: list[Clause], after: list[Clause]) -> bool:
    """Tell whether a run of clauses says the same without those around it."""
    # Texas is not the subject of "Paris, Texas, has 25,000 people".
    is_qualifier = before and all(
        each.text.isascii() and len(each.words) < 3 for each in (before[-1], run[0])
    )
    return not (
        is_qualifier or (_size(run) < _LEAST_SIZE and (before or after)) or drops_date(run, before)
    ) and not (
        any(cues.GOVERNS.search(each.text) for each in before)
        or any(cues.RETRACTS.search(each.text) for each in after)
    )


def drops_date(claimed: list[Clause], stated: list[Clause]) -> bool:
    """An event stays true without its date. An amount, a state or a negation holds only at that time."""
    is_state = any({"#", "¬", "是", "is", "are"} & set(each.tokens) for each in claimed)
    times = (
        Clause(time, each.known)
        for each in stated
        for time in re.findall(rf"(?:^|[在于至]|in ){MARK}", each.text)
    )
    is_dated = any(figure.date for each in claimed for figure in each.figures)
    return is_state and not is_dated and any(time.figures[0].date for time in times)


def _agreement(claimed: list[Clause], stated: list[Clause]) -> Agreement:
    text, size, both = (
        " ".join(each.text for each in claimed),
        _size(claimed),
        list(zip(claimed, stated, strict=True)),
    )
    differing = [
        two for a, b in both for two in zip(a.figures, b.figures, strict=True) if compare(*two) != "same"
    ]
    flips = [abs(len(a.tokens) - len(b.tokens)) for a, b in both if a.tokens != b.tokens]
    if not differing:
        return "same" if not flips else "clash" if flips == [1] and not cues.LOOSE.search(text) else "unclear"
    # Another year with another amount is just another fact, and "is not 5" and "is not 6" are both true of 7.
    ours, theirs = (sorted(figure.value for figure in side) for side in zip(*differing, strict=True))
    is_plain = (len(differing) == 1 or ours == theirs) and size >= (
        _ONE_OCCASION if "¬" in stated[-1].tokens else 1
    )
    is_list = any(each.words == ["#"] and not each.figures[0].date for each in claimed)
    return (
        "clash" if is_plain and not (flips or is_list) and excludes(*differing[0], text, size) else "unclear"
    )


def excludes(claimed: Figure, stated: Figure, text: str, size: float = 0) -> bool:
    """Tell whether both figures cannot be true of this wording. Brazil won in 1994, and in 2002 too."""
    is_single = not cues.RECURS.search(text) and (size >= _ONE_OCCASION or cues.HAPPENS_ONCE.search(text))
    is_same_day = all(claimed.date) and claimed.date[1:] == stated.date[1:]
    has_one = (is_single or is_same_day) if claimed.date else claimed.is_measure and stated.is_measure
    return compare(claimed, stated) == "clash" and bool(has_one or size >= _ONE_RECURRENCE)


def _size(clauses: list[Clause]) -> float:
    return sum(1 if word.isascii() else 0.5 for each in clauses for word in each.words if word != "#")
