"""A page prints its byline and date in the lines around the headline."""

import re
from collections.abc import Iterator
from copy import copy
from functools import cached_property
from itertools import islice, tee

from selectolax.lexbor import LexborNode

from extraction.metadata.strings import tidy, weight

_INLINE = frozenset({"a", "abbr", "b", "em", "font", "i", "label", "small", "span", "strong", "time", "u"})
_SKIPPED = frozenset(
    {"aside", "button", "figure", "head", "nav", "noscript", "script", "select", "style", "svg"}
)
_ELSEWHERE = re.compile(r"related|recommend|clock|today|weather|caption|breadcrumb")
_OTHER_STORIES = re.compile(
    r"相[关關]|推[荐薦]|延伸|[热熱][门門]|[上下]一[篇則则]|related|recommended|more from", re.I
)
_PROSE = re.compile(r"[。！？]|[a-z]{2}[.!?](?: [A-Z]|$)")
_UPDATED = re.compile(r"updat|modif|更新", re.I)
_MAX_NODES = 400
_MAX_LINES = 25


class Vicinity:
    def __init__(self, heading: LexborNode | None) -> None:
        self.heading = heading
        [self._below] = tee(_until_the_article(self._lines(forwards=True)), 1)

    def below(self) -> Iterator[str]:
        """Yield the lines below the headline. The page is walked once, and only as far as they are read."""
        return copy(self._below)

    @cached_property
    def above(self) -> list[str]:
        """These come nearest first, and only from the article's header: the site's may show today's date."""
        lines = self._lines(forwards=False)
        return [line for line in islice(lines, 4) if not _is_prose(line)]

    def _lines(self, *, forwards: bool) -> Iterator[str]:
        pieces: list[str] = []
        for piece in self._pieces(forwards):
            if piece is None and pieces:
                yield tidy(" ".join(pieces if forwards else reversed(pieces)))
                pieces.clear()
            elif piece and not piece.isspace():
                pieces.append(piece)

    def _pieces(self, forwards: bool) -> Iterator[str | None]:
        """Yield texts in the order met, with None wherever a line ends."""
        node, may_enter, depth = self.heading, False, 0
        for _ in range(_MAX_NODES):
            if node is None or node.tag == "body" or (not forwards and _is_outside_header(node, depth)):
                break
            if may_enter and (child := node.first_child if forwards else node.last_child):
                node, depth = child, depth + 1
            elif sibling := node.next if forwards else node.prev:
                if node.is_element_node and node.tag not in _INLINE:
                    yield None
                node = sibling
            else:
                node, may_enter, depth = node.parent, False, depth - 1
                continue
            may_enter = node.is_element_node and not _is_elsewhere(node, forwards)
            if node.is_text_node:
                yield node.text_content
            elif may_enter and node.tag == "time" and (stamp := node.attrs.get("datetime")):
                may_enter = False
                yield _stamped(node, stamp)
            elif node.is_element_node and node.tag not in _INLINE:
                yield None
        yield None


def _until_the_article(lines: Iterator[str]) -> Iterator[str]:
    """Stop at the second paragraph, since the first may be a summary with the byline after it."""
    paragraphs = 0
    for line in islice(lines, _MAX_LINES):
        if _is_prose(line):
            paragraphs += 1
        elif len(line) < 20 and _OTHER_STORIES.match(line):
            return
        else:
            yield line
        if paragraphs > 1:
            return


def _is_prose(line: str) -> bool:
    return weight(line) > 240 or line.endswith("。") or (weight(line) > 90 and bool(_PROSE.search(line)))


def _is_outside_header(node: LexborNode, depth: int) -> bool:
    return depth < -2 or (node.parent is not None and node.parent.tag == "body")


def _stamped(time: LexborNode, stamp: str) -> str:
    """Return the date as written for machines, with "updated" before it if it is a revision's."""
    markup = time.html or ""
    return f"updated {stamp}" if _UPDATED.search(markup) and "publish" not in markup else stamp


def _is_elsewhere(node: LexborNode, forwards: bool) -> bool:
    if node.tag in _SKIPPED or (
        node.tag == "footer" and node.parent is not None and node.parent.tag == "body"
    ):
        return True
    if node.tag == "li" and (link := node.css_first("a")) and weight(link.text(strip=True)) > 21:
        return True  # Another story's headline.
    attributes = node.attributes
    if not forwards and node.tag == "header":
        return True
    if "hidden" in attributes or "display:none" in (attributes.get("style") or "").replace(" ", ""):
        return True
    return bool(attributes and _ELSEWHERE.search(f"{attributes.get('class')} {attributes.get('id')}".lower()))
