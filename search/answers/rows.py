"""A table's rows all read alike, so the models would take another day's or another shop's for a missing one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from retrieval.bm25 import is_stop_word
from retrieval.chinese import HAN, fold, has_han
from retrieval.index.terms import terms_of
from retrieval.wording import whole_word
from search.answers.days import days_in, is_of_other_days
from search.answers.outline import LineRole, OutlineLine
from search.answers.question import Question

_SHORTEST_NAME = 4  # Chinese characters. A shorter label, such as 電池, may only be the question's subject.
_WHOLE_LABEL = "(whole)"  # This counts as one more term, for a label that the question has in full.
_COUNTED = re.compile(rf"(?P<count>\d+)[ -]?(?P<unit>[a-z]{{3,}}|(?![年月日号])公?[{HAN}])\D*")
_ASKS_WHETHER = re.compile(r"吗\W*$|是否|(.)不\1|^(?:is|are|does|do)\b")
_OPEN_ENDED = re.compile(r"[+起内前后]|以[上下]|未满|\b(?:or|and|plus|max|before|after)\b")


def without_other_rows(question: Question, title: str, lines: list[OutlineLine]) -> Iterator[OutlineLine]:
    for is_table, run in groupby(lines, lambda line: line.role is LineRole.ROW):
        if not is_table:
            yield from run
            continue
        rows = list(run)
        kept = list(_in_days_and_groups(question, rows))
        # If 3月 leaves a row for each region and the table has no 西南, none of them is the one.
        if not (1 < len(kept) < len(rows) and _lacks_name(question, [title, *(each.text for each in lines)])):
            yield from _without_lookalikes(question, [r for r in kept if not _has_another_count(question, r)])


def _in_days_and_groups(question: Question, rows: list[OutlineLine]) -> Iterator[OutlineLine]:
    counts = Counter((column, fold(cell)) for row in rows for column, cell in row.cells)
    named = {cell: count for cell, count in counts.items() if _names(question, cell[1])}
    # A value that stands once may be a label which the question merely mentions, so only repeated ones rule rows out.
    groups = defaultdict(list)
    for (column, value), count in named.items():
        if count > 1:
            groups[column].append(value)

    def is_in_groups(row: OutlineLine) -> bool:
        text = fold(row.text)
        return all(any(value in text for value in values) for values in groups.values())

    # "Is parking free?" is not about the group of things that are free, since none of them is parking.
    unmet = _telling_terms(question.text) if groups and _ASKS_WHETHER.search(question.folded) else set()
    unmet = unmet.difference(*(terms_of(row.text) for row in rows if unmet and is_in_groups(row)))
    for row in rows:
        is_singled_out = any(named.get((column, fold(cell))) == 1 for column, cell in row.cells)
        is_sought = unmet and row.cells[0][0] not in groups and not unmet.isdisjoint(terms_of(_label(row)))
        is_kept = is_singled_out or is_in_groups(row) or (is_sought and not days_in(_label(row)))
        cells = ((fold(column), fold(cell)) for column, cell in row.cells)
        if is_kept and not (question.days and is_of_other_days(cells, question.days)):
            yield row


def _without_lookalikes(question: Question, rows: list[OutlineLine]) -> list[OutlineLine]:
    """Drop each row whose label has only some of the question's words that another's has: 血小板壓積 for 血小板計數."""
    asked = {term for term in _telling_terms(question.text) if not (question.days and term.isdigit())}
    shared = [_shared_with_label(question, asked, _label(row)) for row in rows]
    distinct = set(shared)
    betters = {terms: [other for other in distinct if terms and terms < other] for terms in distinct}
    # A label that the question has in full, such as "Pro", gives way only to another such.
    return [
        row
        for row, terms in zip(rows, shared, strict=True)
        if not any(_WHOLE_LABEL in other or not _names(question, _label(row)) for other in betters[terms])
    ]


def _shared_with_label(question: Question, asked: set[str], label: str) -> frozenset[str]:
    if not (shared := asked.intersection(terms_of(label))) or days_in(label):
        return frozenset()
    name = label.partition("(")[0].strip()
    is_long = " " in name or (has_han(name) and len(name) >= _SHORTEST_NAME)
    return frozenset(shared | {_WHOLE_LABEL} if is_long and _names(question, name) else shared)


def _telling_terms(text: str) -> set[str]:
    return {term for term in terms_of(text) if (len(term) > 1 if has_han(term) else not is_stop_word(term))}


def _lacks_name(question: Question, texts: list[str]) -> bool:
    return not all(question.names_in(question.terms.fold(" ".join(texts))))


def _names(question: Question, value: str) -> bool:
    """One character or a bare number may be in the question by chance. Days are compared by `days`."""
    return bool(
        value in question.folded
        and len(value) > 1
        and any(map(str.isalpha, value))
        and not days_in(value)
        and re.search(whole_word(value), question.folded)
    )


def _has_another_count(question: Question, row: OutlineLine) -> bool:
    """Say whether the label counts what the question counts, to another number: "3 bedrooms" for "6 bedrooms"."""
    if not (counted := _COUNTED.fullmatch(_label(row))) or _OPEN_ENDED.search(counted[0]):
        return False
    unit = re.escape(counted["unit"].removesuffix("s"))
    asked = re.findall(rf"(?<![\d.,])(\d+)[ -]?{unit}", question.folded)
    return bool(asked) and counted["count"] not in asked


def _label(row: OutlineLine) -> str:
    return fold(row.cells[0][1])
