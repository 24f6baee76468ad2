"""A table's rows all read alike, so the models would take another day's or another shop's for a missing one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from retrieval.chinese import fold
from retrieval.wording import whole_word
from search.answers.days import days_in, lies_outside
from search.answers.outline import LineRole, OutlineLine
from search.answers.question import Question


def without_other_rows(question: Question, title: str, lines: list[OutlineLine]) -> Iterator[OutlineLine]:
    for is_table, run in groupby(lines, lambda line: line.role is LineRole.ROW):
        if not is_table:
            yield from run
            continue
        rows = list(run)
        kept = list(_rows_asked_about(question, rows))
        # If 3月 leaves a row for each region and the table has no 西南, none of them is the one.
        if not (1 < len(kept) < len(rows) and _lacks_name(question, [title, *(each.text for each in lines)])):
            yield from kept


def _rows_asked_about(question: Question, rows: list[OutlineLine]) -> Iterator[OutlineLine]:
    counts = Counter((column, fold(cell)) for row in rows for column, cell in row.cells)
    named = {cell: count for cell, count in counts.items() if _names(question, cell[1])}
    # A value that stands once may be a label which the question merely mentions, so only repeated ones rule rows out.
    groups = defaultdict(list)
    for (column, value), count in named.items():
        if count > 1:
            groups[column].append(value)

    for row in rows:
        is_singled_out = any(named.get((column, fold(cell))) == 1 for column, cell in row.cells)
        text = fold(row.text)
        is_in_groups = all(any(value in text for value in values) for values in groups.values())
        if (is_singled_out or is_in_groups) and not _is_of_another_day(question, text):
            yield row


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


def _is_of_another_day(question: Question, row: str) -> bool:
    stated = days_in(row) if question.days else set()
    return bool(stated) and all(lies_outside(day, stated) for day in question.days)
