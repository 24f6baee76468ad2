"""One walk over a page cuts its visible text into blocks that know their ancestors."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from extraction.content.code import is_gutter, starts_a_line
from extraction.content.folds import Folds
from extraction.content.formulas import formula
from extraction.content.hidden import Attributes, Concealment
from extraction.content.scripts import tag_of_style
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
_SPACED = words("a button label span")
_IDLE_WHEN_EMPTY = words("a button i script span")
_CELLS = words("td th")
_LEAVES = words("br img math script")
_FURNITURE = words("footer header nav ul")
_MENU = re.compile(r"(?:^|[ _-])(?:sub|mega)?(?:menu|nav)(?:$|[ _])")
_CURRENCIES = frozenset("$€£¥￥")
_FURNITURE_ROLES = words("alertdialog contentinfo dialog menu menubar navigation")

# The marks of a run, a bit each.
BOLD = 1
ITALIC = 2
CODE = 4
FORMULA = 8
DISPLAYED = 16  # A formula on a line of its own.
CONTROL = 32  # The text of a button or a label.
SUPERSCRIPT = 64
TIME = 128
STRUCK = 256
SUBSCRIPT = 512
FOLDED = 1024  # The text is hidden until a reader opens its fold.
_MARKS = {
    **dict.fromkeys(("b", "strong"), BOLD),
    **dict.fromkeys(("i", "em"), ITALIC),
    **dict.fromkeys(("code", "kbd", "samp", "tt"), CODE),
    **dict.fromkeys(("button", "label"), CONTROL),
    **dict.fromkeys(("del", "s", "strike"), STRUCK),
    "sup": SUPERSCRIPT,
    "sub": SUBSCRIPT,
    "time": TIME,
}


# A piece of text, its marks, and its link's `href`. A named tuple would take six times as long to make.
Run = tuple[str, int, str | None]


@dataclass(slots=True)
class Box:
    """A box is a block-level element. It holds `blocks[first:end]`, and comes after its parent in `boxes`."""

    tag: str
    attributes: Attributes
    parent: int
    first: int
    end: int = 0


@dataclass(slots=True)
class Block:
    """A block is the text between two line breaks, or the whole of a `<pre>`."""

    box: int
    runs: list[Run]
    text: str
    inline_class: str
    continues: bool  # Only a `<br>` parts it from the block before.


@dataclass(slots=True)
class ImageTag:
    attributes: Attributes
    box: int
    position: int  # The index of the block that it is in, or that follows it.


@dataclass(slots=True)
class Hidden:
    node: LexborNode
    box: int


@dataclass
class Outline:
    boxes: list[Box] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    pictures: list[ImageTag] = field(default_factory=list)
    hidden: list[Hidden] = field(default_factory=list)


def outline_of(
    roots: Iterable[LexborNode], concealment: Concealment, folds: Folds, *, with_furniture: bool = False
) -> Outline:
    """Outline the given elements, one after another. Furniture is the menus and footers that declare themselves."""
    walk = _Walk(concealment, folds, with_furniture)
    for root in roots:
        walk.over(root)
    return walk.finished()


class _Walk:
    """This is the hottest loop of extraction: a call or an attribute saved here shows in the benchmark."""

    def __init__(self, concealment: Concealment, folds: Folds, with_furniture: bool) -> None:
        self._hides = concealment.hides
        self._folds = folds
        self._with_furniture = with_furniture
        self._outline = Outline([Box("body", {}, 0, 0)])
        self._boxes, self._blocks = self._outline.boxes, self._outline.blocks
        self._runs: list[Run] = []
        self._box = 0
        self._pre = 0  # The box of the outermost open `<pre>`.
        self._referred = 0  # The last box that a picture or a hidden element is in.
        self._inline_class = ""
        self._continues = False

    def over(self, root: LexborNode) -> None:
        stack: list[tuple[LexborNode, bool, int, str | None]] = []
        runs, marks, href = self._runs, 0, None
        is_body = root.tag == "body"  # The first box stands for it already.
        node = root.first_child if is_body else root
        while node is not None or stack:
            if node is None:
                node, is_box, marks, href = stack.pop()
                if is_box:
                    self._close_box()
            elif (tag := node.tag or "-comment") == "-text":
                text = node.text_content
                if text and (runs or not text.isspace() or self._pre):
                    runs.append((text, marks, href))
            elif tag in _UNREAD or ((child := node.first_child) is None and tag in _IDLE_WHEN_EMPTY):
                pass
            elif (inner := self._enter(node, tag, attributes := node.attributes, marks)) is not None:
                stack.append((node, tag in _BOXES, marks, href))
                if tag == "a":
                    href = attributes.get("href", href or "" if marks & SUPERSCRIPT else href)
                node, marks = child, inner
                continue
            node = node.next if stack or is_body else None
        if runs:
            self._end_block()

    def finished(self) -> Outline:
        self._close_box()
        return self._outline

    def _enter(self, node: LexborNode, tag: str, attributes: Attributes, marks: int) -> int | None:
        """Open an element, and return the marks of its children, or None if they are not to be read."""
        if (attributes or tag in ("noscript", "dialog")) and self._hides(node, tag, attributes):
            if not self._folds.opens(node, tag, attributes):
                self._outline.hidden.append(Hidden(node, self._box))
                self._referred = max(self._referred, self._box)
                return None
            marks |= FOLDED
        if self._pre and not self._enter_in_code(node, tag, attributes):
            return None
        if "role" in attributes and attributes["role"] == "tab" and self._folds.is_label(node):
            return None
        if tag in _BOXES:
            return marks if self._open_box(node, tag, attributes, marks) else None
        if tag in _LEAVES or (tag == "span" and attributes.get("class") == "katex-html"):
            self._leaf(node, tag, attributes)
            return None
        if not self._runs:
            self._inline_class = attributes.get("class") or self._inline_class
        elif tag in _SPACED and not (self._pre or marks & CODE) and _is_set_apart(node, self._runs[-1][0]):
            self._runs.append((" ", 0, None))
        if "style" in attributes:
            tag = tag_of_style(attributes["style"] or "") or tag
        return marks | _MARKS[tag] if tag in _MARKS else marks

    def _enter_in_code(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        if tag == "code" and self._runs and starts_a_line(node):
            self._end_block()
        elif tag == "code" and not self._runs:
            self._boxes[self._pre].attributes.setdefault("data-lang", attributes.get("data-lang"))
        return tag != "button" and not is_gutter(attributes)

    def _leaf(self, node: LexborNode, tag: str, attributes: Attributes) -> None:
        if tag == "br" and self._pre:
            self._runs.append(("\n", 0, None))
        elif tag == "br":
            self._continues = bool(self._runs) and self._end_block()
        elif found := formula(node, attributes):
            # Wikipedia gives each formula twice, as MathML and as a picture.
            if tag != "img" or not any(text.strip() == found.tex for text, _, _ in self._runs[-3:]):
                self._runs.append((found.tex, FORMULA | DISPLAYED * found.displayed, None))
        elif tag == "img":
            self._outline.pictures.append(ImageTag(attributes, self._box, len(self._blocks)))
            self._referred = max(self._referred, self._box)

    def _open_box(self, node: LexborNode, tag: str, attributes: Attributes, marks: int) -> bool:
        if self._runs:
            self._end_block()
        self._inline_class, self._continues = "", False
        if (tag in _FURNITURE or "role" in attributes) and self._is_furniture(node, tag, attributes):
            return False
        self._boxes.append(Box(tag, attributes, self._box, len(self._blocks)))
        self._box = len(self._boxes) - 1
        if tag in PREFORMATTED and not self._pre:
            self._pre = self._box
        elif "role" in attributes and attributes["role"] == "tabpanel" and not self._pre:
            self._runs.append((self._folds.label_of(node), marks | BOLD, None))
            self._end_block()
        return True

    def _is_furniture(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        """Recognise menus and footers that declare themselves. They are a third of the usual page."""
        if self._with_furniture:
            return False
        if tag == "ul" and "role" not in attributes:
            is_declared = (
                bool(_MENU.search(attributes.get("class") or "")) and node.css_first("li > a") is not None
            )
        elif tag == "header":
            is_declared = node.css_first("nav") is not None and node.css_first("h2, p") is None
        elif tag == "footer":
            is_declared = self._boxes[self._box].tag != "blockquote"
        else:
            is_declared = tag == "nav" or attributes.get("role") in _FURNITURE_ROLES
        # One that was never closed has swallowed the page.
        return is_declared and node.css_first("main, article, h1, p + p + p") is None

    def _close_box(self) -> None:
        if self._pre == self._box:
            self._pre = 0
        if self._runs:
            self._end_block()
        self._inline_class, self._continues = "", False
        box = self._boxes[self._box]
        box.end = len(self._blocks)
        # Many boxes are empty, and nothing refers to them.
        if (
            box.end == box.first
            and self._box == len(self._boxes) - 1 > self._referred
            and box.tag not in _CELLS
        ):
            self._boxes.pop()
        self._box = box.parent

    def _end_block(self) -> bool:
        """Turn the runs into a block, and return whether they had any text."""
        runs = self._runs
        if self._pre:
            # Highlighters put each line of code in an element of its own.
            if not runs[-1][0].endswith("\n"):
                runs.append(("\n", 0, None))
            return False
        text = " ".join((runs[0][0] if len(runs) == 1 else "".join([run[0] for run in runs])).split())
        if text:
            self._blocks.append(Block(self._box, runs.copy(), text, self._inline_class, self._continues))
        runs.clear()
        self._inline_class = ""
        return bool(text)


def _is_set_apart(node: LexborNode, before: str) -> bool:
    """Tell whether only a style sheet parts the element from the last, as in `<a>Cotton</a><a>Wool</a>`."""
    if not before[-1:].isalnum() or before[-1] > "z" or (twin := node.prev) is None or twin.tag != node.tag:
        return False
    first = node.text()[:1] if before[-1].isdigit() else node.text(deep=False)[:1]
    if first in _CURRENCIES and before[-1].isdigit():
        return True
    return not before[-1].isupper() and (first.isupper() or (node.tag != "span" and first.isdigit()))
