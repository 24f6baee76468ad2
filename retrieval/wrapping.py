"""Some line breaks are there only to keep a paragraph's lines short."""

import re
from collections.abc import Iterator
from itertools import pairwise

from retrieval.chinese import has_han

# These are in characters, and were chosen by judgement.
_SHORTEST = 35  # A long word or address can leave a wrapped line this short.
_NARROWEST = 55  # No paragraph is taken to be wrapped to a smaller width.
_WIDEST = 130  # A longer line was not wrapped.

_ITEM = re.compile(r"\s*(?:[-+*•]|\(?(?:\d{1,3}|[A-Za-z])\)|\d{1,3}\.)\s")
# A heading, a quotation, a fence, a tag, a rule, a labelled value, or a row with columns.
_NOT_PROSE = re.compile(r"^\s*(?:#{1,6} |>|```|~~~|<|[-=_*]{3}|[A-Z][\w-]*: )|\||\S\t|\S {3,}\S")
# Two spaces are Markdown's own line break.
_OPEN_END = re.compile(r"""[\w,;.)"'”’`*%/–—-] ?\r?$""")
_CLOSED_END = re.compile(r"""[.!?]["'”’)]*\s*$|\]\s*$""")
_LEADS_ON = re.compile(
    r"(?:,|\b(?:an?|the|of|to|by|for|from|with|in|on|at|as|and|or|that|is|are|was|were))\s*$"
)


def possible_wraps(text: str) -> Iterator[int]:
    """Yield the offset of each line that may continue the one above. Headings, tables, code and Chinese have none."""
    start, above, in_list, in_fence = 0, "", False, False
    for line, below in pairwise(text.split("\n")):
        start += len(line) + 1
        in_fence ^= line.lstrip().startswith(("```", "~~~"))
        in_list = bool(line.strip() and (in_list or _ITEM.match(line)))
        may_run_on = not in_fence and (not in_list or _hangs_under(line, below))
        if may_run_on and _runs_on(above, line, below):
            yield start
        above = line


def _hangs_under(line: str, below: str) -> bool:
    """An item's next line starts where its text does. A short item may only name what the next describes."""
    item = _ITEM.match(line)
    margin = item.end() if item else _indent(line)
    return len(line) >= _SHORTEST and _indent(below) == margin > 0


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _runs_on(above: str, line: str, below: str) -> bool:
    if not (_is_prose(below) and _is_prose(line) and _OPEN_END.search(line[-3:])) or _ITEM.match(below):
        return False
    word = below.split()[0]
    if word.islower() or _LEADS_ON.search(line[-12:]):
        # An excerpt begins with a sentence, and so with only the end of a line.
        return len(line) >= _SHORTEST or not above.strip() or bool(_CLOSED_END.search(above[-12:]))
    had_no_room = len(line) + 1 + len(word) > max(len(below.strip()), _NARROWEST)
    return had_no_room and len(line) >= _SHORTEST and not _is_title(line)


def _is_prose(line: str) -> bool:
    return len(line) <= _WIDEST and bool(line.strip()) and not (has_han(line) or _NOT_PROSE.search(line))


def _is_title(line: str) -> bool:
    return not any(word.islower() and len(word) > 4 for word in line.split())
