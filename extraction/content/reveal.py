"""Some pages hide their article until a script shows it. This module outlines a page with that article shown."""

import re
from heapq import nlargest
from itertools import accumulate

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.content.folds import Folds
from extraction.content.hidden import Concealment
from extraction.content.outline import HEADINGS, Block, Hidden, Outline, outline_of

_SENTENCE_END = re.compile(r"[。！？]|\w{2}[.!?](?:\s|$)")
_FURNITURE = frozenset({"aside", "footer", "header", "nav"})
_ENOUGH_PROSE = 1500  # Bytes of UTF-8. A page with this much in sight is not waiting for its article.
_CANDIDATES = 4  # Hidden elements that are measured closely.
_MIN_BODY = 30  # Bytes.
_MIN_NOSCRIPT = 600  # Bytes. A shorter `<noscript>` only asks for scripts to be turned on.


def visible_outline(tree: LexborHTMLParser, *, with_furniture: bool = False) -> Outline:
    if tree.body is None:
        return Outline()
    concealment = Concealment(tree)
    folds = Folds(tree, concealment)
    outline = outline_of([tree.body], concealment, folds, with_furniture=with_furniture)
    if body := _awaited_body(outline):
        concealment.revealed.add(body.mem_id)
        return outline_of([tree.body], concealment, folds, with_furniture=with_furniture)
    return outline


def chosen_outline(tree: LexborHTMLParser, elements: list[LexborNode]) -> Outline:
    """Outline elements that the caller named. They are read even if hidden, but what they hide is not."""
    concealment = Concealment(tree)
    concealment.revealed.update(element.mem_id for element in elements)
    return outline_of(elements, concealment, Folds(tree, concealment), with_furniture=True)


def _awaited_body(outline: Outline) -> LexborNode | None:
    """Return the largest hidden element, if it stands where an article should be and there is none."""
    paragraphs = (len(block.text) for block in outline.blocks if len(block.text) > 100)
    if not outline.hidden or sum(paragraphs) > _ENOUGH_PROSE:
        return None
    prose = [0, *accumulate(_prose_sizes(outline))]
    if prose[-1] > _ENOUGH_PROSE:
        return None
    longest = nlargest(_CANDIDATES, outline.hidden, key=lambda part: len(part.node.text(strip=True)))
    size, largest = max(((_text_size(part.node), part) for part in longest), key=lambda pair: pair[0])
    if size < max(2 * prose[-1], _MIN_NOSCRIPT if largest.node.tag == "noscript" else _MIN_BODY):
        return None
    first, end = _surroundings(outline, largest)
    is_whole_page = size > 10 * prose[-1] + _ENOUGH_PROSE and largest.node.css_first("h1, article, main")
    return largest.node if prose[first] == prose[end] or is_whole_page else None


def _prose_sizes(outline: Outline) -> list[int]:
    aside = [False]
    for box in outline.boxes[1:]:
        aside.append(aside[box.parent] or box.tag in _FURNITURE or box.tag in HEADINGS)
    return [
        0 if aside[block.box] else _prose_size(block, outline.boxes[block.box].tag)
        for block in outline.blocks
    ]


def _prose_size(block: Block, tag: str) -> int:
    text = "".join([text for text, _, href in block.runs if href is None]).strip()
    size = len(text.encode())
    return size if tag in ("p", "pre", "td") or size > 100 or _SENTENCE_END.search(text) else 0


def _text_size(node: LexborNode) -> int:
    """Count the bytes of text outside links and code."""
    if node.tag == "script":
        return 0
    copy = node.clone()
    copy.strip_tags(["a", "script", "style", "select", "textarea", "svg", "button", "label", "iframe"])
    return len(" ".join(copy.text().split()).encode())


def _surroundings(outline: Outline, part: Hidden) -> tuple[int, int]:
    """Return the range of blocks of the nearest ancestor that has any."""
    index = part.box
    while index and outline.boxes[index].first == outline.boxes[index].end:
        index = outline.boxes[index].parent
    return outline.boxes[index].first, outline.boxes[index].end
