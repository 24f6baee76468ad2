"""Numbers that name a subject rather than measure it: the iPhone 15 is another thing than the iPhone 16."""

import re
from collections.abc import Iterator

from retrieval.judge.clauses import Clause
from retrieval.judge.figures import Bound, Figure
from retrieval.judge.quantities import FIGURE, take_figures

_LONGEST_SUBJECT = 48
_LATIN_WORD = re.compile("[A-Za-z]+")
_NUMBERED = """act article bus chapter clause episode flight gate grade highway level line model no paragraph
    part phase platform room route rule season section stage step train type version volume"""
_NO_NAMES = """a about after all almost an another around at before between by during each every exactly for from in
    just last nearly next of on only over since some the these those to top under until with within"""
# The subject has ended once one of these has come.
_VERB = re.compile(
    r"[是为有共达于了过到]|(?<!^)[在以]|\b(?:is|are|was|were|has|have|had|will|can|needs?|requires?|[a-z]{3,}ed)\b"
)
_NAME_BEFORE = re.compile(r"(?<![a-z])([a-z]+)(?:-|\.? ?#?)$")
_MORE_TO_SAY = re.compile(r"(?! ?[%°]).*\w\w")
_CHINESE_LABEL = re.compile(
    rf"(?<=第){FIGURE}(?:[条款项章节届期集季版卷册代任军师团]|次(?:世界|会议))"
    rf"|{FIGURE}(?:[号型式世]|路?线|路?公[车交]|[车班]次|系列|次(?:列?车|航?班))(?![纪界])|(?<=[铁车号]){FIGURE}次"
    rf"|(?<=\w){FIGURE}(?:[是有的于在]|位于|拥有|支[援持]|采用|搭载|配备|可以)"
)


def names_in(text: str) -> set[str]:
    """The words that a number may be part of: those written with a capital, and things that go by number."""
    capitalised = {word.lower() for word in _LATIN_WORD.findall(text) if not word.islower()}
    return {*capitalised, *_NUMBERED.split()} - set(_NO_NAMES.split())


def labels_of(clause: Clause, names: set[str]) -> Iterator[Figure]:
    # Spaces beside a figure mean nothing in Chinese.
    text = re.sub(f"(?<=[^ -~]) (?={FIGURE})|(?<={FIGURE}) (?=[^ -~])", "", take_figures(clause.text)[0])
    places = (match.start() for match in re.finditer(FIGURE, text))
    for at, figure in zip(places, clause.phrase.figures.values(), strict=True):
        if at > _LONGEST_SUBJECT or _VERB.search(text, 0, at):
            return
        if _is_bare(figure, clause) and _is_named(text, at, names) and _MORE_TO_SAY.match(text, at + 1):
            yield figure


def _is_bare(figure: Figure, clause: Clause) -> bool:
    """Office 2019 has a year's digits, but is not written as a date."""
    is_date = figure.is_date and (figure.finer or re.search("[年月]", clause.text[:_LONGEST_SUBJECT]))
    return figure.bound is Bound.EXACT and not is_date


def _is_named(text: str, at: int, names: set[str]) -> bool:
    name = _NAME_BEFORE.search(text, 0, at)
    return bool((name and name[1] in names) or _CHINESE_LABEL.match(text, at))
