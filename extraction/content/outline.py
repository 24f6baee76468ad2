"""One walk over a page, which cuts its visible text into blocks that know their ancestors."""

from dataclasses import dataclass, field
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from extraction.content.formulas import formula
from extraction.content.hidden import Attributes, Concealment
from extraction.content.vocabulary import words

HEADINGS = words("h1 h2 h3 h4 h5 h6")
PREFORMATTED = words("pre xmp listing plaintext")
_BOXES = (
    HEADINGS
    | PREFORMATTED
    | words("""address article aside blockquote body caption center dd details dir div dl dt fieldset figcaption
    figure footer form header hgroup hr legend li main menu nav noscript ol p search section summary table tbody
    td tfoot th thead tr ul""")
)
_UNREAD = words("""-comment audio canvas datalist embed head iframe input link map meta noembed noframes object
    rp rt select source style svg template textarea title video""")

BOLD, ITALIC, CODE, FORMULA, DISPLAYED, CONTROL, SUPERSCRIPT = 1, 2, 4, 8, 16, 32, 64
_MARKS = {
    **dict.fromkeys(("b", "strong"), BOLD),
    **dict.fromkeys(("i", "em"), ITALIC),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
    **dict.fromkeys(("button", "label"), CONTROL),
    "sup": SUPERSCRIPT,
}


class Run(NamedTuple):
    """A piece of text, with what its inline ancestors make of it."""

    text: str
    marks: int
    href: str | None


@dataclass(slots=True)
class Box:
    """A block-level element. It holds `blocks[first:end]`, and comes after its parent in `boxes`."""

    tag: str
    attributes: Attributes
    parent: int
    first: int
    end: int = 0


@dataclass(slots=True)
class Block:
    """The text between two line breaks, or the whole of a `<pre>`."""

    box: int
    runs: list[Run]
    text: str
    inline_class: str
    continues: bool  # Only a `<br>` parts it from the block before.


class Picture(NamedTuple):
    attributes: Attributes
    box: int
    position: int  # The index of the block that it is in, or that follows it.


class Hidden(NamedTuple):
    node: LexborNode
    box: int


@dataclass
class Outline:
    boxes: list[Box] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    hidden: list[Hidden] = field(default_factory=list)


def outline_of(body: LexborNode, concealment: Concealment) -> Outline:
    return _Walk(concealment).over(body)


class _Walk:
    def __init__(self, concealment: Concealment) -> None:
        self._hides = concealment.hides
        self._outline = Outline([Box("body", {}, 0, 0)])
        self._runs: list[Run] = []
        self._box = 0
        self._pre = 0  # The box of the outermost open `<pre>`.
        self._marks = 0
        self._href: str | None = None
        self._inline_class = ""
        self._continues = False

    def over(self, body: LexborNode) -> Outline:
        stack: list[tuple[LexborNode, bool, int, str | None]] = []
        node = body.first_child
        while node is not None or stack:
            if node is None:
                node, is_box, self._marks, self._href = stack.pop()
                if is_box:
                    self._close_box()
            elif (tag := node.tag or "-comment") == "-text":
                text = node.text_content
                if text and (self._runs or self._pre or not text.isspace()):
                    self._runs.append(Run(text, self._marks, self._href))
            elif tag not in _UNREAD:
                frame = (node, tag in _BOXES, self._marks, self._href)
                if self._enter(node, tag):
                    stack.append(frame)
                    node = node.first_child
                    continue
            node = node.next
        self._close_box()
        return self._outline

    def _enter(self, node: LexborNode, tag: str) -> bool:
        """Whether the element's children are to be read."""
        attributes = node.attributes
        if (attributes or tag in ("noscript", "dialog")) and self._hides(node, tag, attributes):
            self._outline.hidden.append(Hidden(node, self._box))
        elif tag in _BOXES:
            self._open_box(tag, attributes)
            return True
        elif tag in ("br", "img", "script", "math"):
            self._leaf(node, tag, attributes)
        else:
            self._open_inline(tag, attributes)
            return True
        return False

    def _open_inline(self, tag: str, attributes: Attributes) -> None:
        if tag == "a":
            self._href = attributes.get("href", self._href)
        else:
            self._marks |= _MARKS.get(tag, 0)
        if not self._runs:
            self._inline_class = attributes.get("class") or self._inline_class

    def _leaf(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if tag == "img":
            self._outline.pictures.append(Picture(attributes, self._box, len(self._outline.blocks)))
        elif tag == "br" and self._pre:
            self._runs.append(Run("\n", 0, None))
        elif tag == "br":
            had_text = bool(self._runs)
            self._end_block()
            self._continues = had_text
        elif found := formula(node, attributes):
            self._runs.append(Run(found.tex, FORMULA | DISPLAYED * found.displayed, None))

    def _open_box(self, tag: str, attributes: Attributes) -> None:
        self._end_block()
        boxes = self._outline.boxes
        boxes.append(Box(tag, attributes, self._box, len(self._outline.blocks)))
        self._box = len(boxes) - 1
        if not self._pre and tag in PREFORMATTED:
            self._pre = self._box

    def _close_box(self) -> None:
        if self._pre == self._box:
            self._pre = 0
        self._end_block()
        box = self._outline.boxes[self._box]
        box.end = len(self._outline.blocks)
        self._box = box.parent

    def _end_block(self) -> None:
        if self._pre:
            # Highlighters put each line of code in an element of its own.
            if self._runs and not self._runs[-1].text.endswith("\n"):
                self._runs.append(Run("\n", 0, None))
            return
        if runs := self._runs:
            text = runs[0].text if len(runs) == 1 else "".join([run.text for run in runs])
            if text := " ".join(text.split()):
                self._outline.blocks.append(Block(self._box, runs, text, self._inline_class, self._continues))
            self._runs = []
        self._inline_class = ""
        self._continues = False
