"""This module refuses HTML so deeply nested that the parser, which walks its open elements at most tags, would
stall.
"""

import re
from collections import defaultdict

from extraction.document import Unreadable

MAX_DEPTH = 5000
# Steps along that stack, of which the parser takes about 300 million a second.
_MAX_STEPS = 300_000_000
_STEPS_TO_REOPEN = 100

_TAG = re.compile(
    r"<(?:!--(?:.*?-->|.*)|(script|style|textarea)\b(?:.*?</\1|.*)|(/?)([a-z][^\s/<>]*+)([^<>]*+))",
    re.I | re.S,
)
_VOID = frozenset(
    "area base body br col embed frame head hr html img input link meta param source track wbr".split()  # noqa: SIM905
)
# The next of its kind ends each of these, unless it is inside a new list or table.
_SELF_ENDING = frozenset(
    {"a", "button", "dd", "dt", "form", "li", "nobr", "option", "p", "rp", "rt", "td", "th", "tr"}
)
_NEVER_NESTED = ("</", "<a ", "<!", "<img ", "<br", "<option ", "<p>")
_SCOPES = ("table", "ul", "ol", "dl")
_TABLE_PARTS = ("table", "tbody", "tr", "td", "th")
# Left open, these are opened again in every later block.
_FORMATTING = frozenset({"b", "big", "code", "em", "font", "i", "s", "small", "strike", "strong", "tt", "u"})
_PHRASING = _FORMATTING | {"a", "label", "span"}


def check_nesting(source: str) -> None:
    if _has_too_few_tags(source):
        return
    elements, steps = _OpenElements(), 0
    for _, closing, name, attributes in map(re.Match.groups, _TAG.finditer(source)):
        if name and closing:
            elements.close(name.lower())
        elif name:
            elements.open(name.lower(), attributes)
        if len(elements.stack) > MAX_DEPTH:
            raise Unreadable("too_deep", limit=MAX_DEPTH)
        steps += len(elements.stack) + _STEPS_TO_REOPEN * len(elements.left_open)
        if steps > _MAX_STEPS:
            raise Unreadable("too_complex")


def _has_too_few_tags(source: str) -> bool:
    """Nearly every page has too few tags to pass the limit, and counting them is far quicker than reading them."""
    count = source.count("<")
    for start in _NEVER_NESTED:
        if count > MAX_DEPTH:
            count -= source.count(start)
    return count <= MAX_DEPTH


class _OpenElements:
    """This follows the parser's stack closely, at a constant cost for each tag."""

    def __init__(self) -> None:
        self.stack: list[tuple[str, str]] = []
        self.left_open: set[tuple[str, str]] = set()
        self._positions: defaultdict[str, list[int]] = defaultdict(list)

    def open(self, name: str, attributes: str) -> None:
        if name in _VOID or (attributes.endswith("/") and max(map(self._innermost, ("svg", "math"))) >= 0):
            return
        if (
            name in _SELF_ENDING
            and self._positions[name]
            and self._innermost(name) > max(map(self._innermost, _SCOPES))
        ):
            self.close(name)
        self._positions[name].append(len(self.stack))
        self.stack.append((name, attributes))

    def close(self, name: str) -> None:
        if self.stack and self.stack[-1][0] == name:
            self._positions[self.stack.pop()[0]].pop()
            return
        position = self._innermost(name)
        if position < 0 or (name in _PHRASING and position < self._innermost("div")):
            return
        while len(self.stack) > position:
            element = self.stack.pop()
            self._positions[element[0]].pop()
            if element[0] in _FORMATTING and len(self.stack) > position and name not in _TABLE_PARTS:
                self.left_open.add(element)

    def _innermost(self, name: str) -> int:
        positions = self._positions[name]
        return positions[-1] if positions else -1
