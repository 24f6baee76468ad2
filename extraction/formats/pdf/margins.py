"""This module removes running heads, running feet and page numbers."""

import re
from collections import Counter
from collections.abc import Callable
from itertools import takewhile

from extraction.formats.pdf.columns import rows_of
from extraction.formats.pdf.glyphs import Run

_PAGE_NUMBER = re.compile(
    r"[-–—(\[ ]*(?:page |p\. ?|第 ?)?(?:\d{1,4}|[ivx]{1,5})(?: ?[页頁])?"
    r"(?: ?(?:/|of|[，,]? ?共) ?\d{1,4}(?: ?[页頁])?)?[-–—)\] ]*",
    re.I,
)
_NUMBER = re.compile(r"\d{1,6}")
_APART = 1.7  # In ems from baseline to baseline, which is more than a text's own leading.

Key = tuple[str, int | None]


def without_running_heads(pages: list[list[Run]]) -> list[list[Run]]:
    seen = Counter(
        key
        for number, runs in enumerate(pages)
        for key in {key for run in runs if run.in_margin or not run.is_level for key in _keys(run, number)}
    )
    repeated = {key for key, count in seen.items() if count >= (2 if len(pages) < 6 else 3)}
    constant = {key for key in repeated if key[1] is None and seen[key] >= max(3, 0.7 * len(pages))}
    return [_trimmed(runs, number, repeated, constant) for number, runs in enumerate(pages)]


def _keys(run: Run, page: int) -> list[Key]:
    """Return what stays the same from page to page: the text, or all of it but a number that keeps in step."""
    text = f"{round(run.size)} {run.y < 200} {run.text.replace(' ', '')}"
    numbers = list(_NUMBER.finditer(text))[1:7]
    return [(text, None), *((text[: n.start()] + text[n.end() :], int(n[0]) - page) for n in numbers)]


def _trimmed(runs: list[Run], page: int, repeated: set[Key], constant: set[Key]) -> list[Run]:
    rows = rows_of([run for run in runs if run.is_level])
    if not rows:
        return runs
    text_size = sorted(row[0].size for row in rows)[len(rows) // 2]

    def is_running_head(row: list[Run]) -> bool:
        if not all(run.in_margin for run in row):
            return False
        # Large text is a heading, unless nearly every page has it.
        if any(run.size > 1.2 * text_size and _keys(run, page)[0] not in constant for run in row):
            return False
        if len(row) == 1 and _PAGE_NUMBER.fullmatch(row[0].text):
            return True
        return 2 * sum(not repeated.isdisjoint(_keys(run, page)) for run in row) >= len(row)

    edges = [*_edge(rows, is_running_head), *_edge(rows[::-1], is_running_head)]
    # A first page may print its imprint outside its number.
    edges += [
        row
        for row in rows[-4:]
        if len(row) == 1 and row[0].text.isdigit() and _is_in_step(row[0], page, repeated)
    ]
    dropped = {id(run) for row in edges for run in row}
    return [
        run
        for run in runs
        if id(run) not in dropped and (run.is_level or _keys(run, page)[0] not in repeated)
    ]


def _is_in_step(run: Run, page: int, repeated: set[Key]) -> bool:
    return run.in_margin and not repeated.isdisjoint(_keys(run, page)[1:])


def _edge(rows: list[list[Run]], is_running_head: Callable[[list[Run]], bool]) -> list[list[Run]]:
    """Return the outermost repeated rows, if a gap sets them apart. A table's repeated header has no gap."""
    count = sum(1 for _ in takewhile(is_running_head, rows[:-1]))
    while count and abs(rows[count][0].y - rows[count - 1][0].y) < _APART * rows[count - 1][0].size:
        count -= 1
    return rows[:count]
