"""This module tells which elements a reader of the page does not see."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.content.vocabulary import words

Attributes = dict[str, str | None]

_ZERO = r"(?:0*+\.)?0++(?:[a-z]*|%)\s*(?:[;!]|$)"
_HIDING_STYLE = re.compile(
    r"""(?<![\w-])(?:display\s*:\s*none | visibility\s*:\s*(?:hidden|collapse) | color\s*:\s*transparent
    | (?:left|top|text-indent|margin-left)\s*:\s*-(?:\d{4}|999) | clip\s*:\s*rect\(\s*[01](?:px)?[\s,]+[01])""",
    re.X,
)
# This quick test spares most styles the slower ones.
_SUSPECT_STYLE = re.compile(r"none|hidden|collapse|transparent|rect|opacity|font-size|-\d{3}")
_NO_OPACITY = re.compile(rf"(?<![\w-])opacity\s*:\s*{_ZERO}")
_NO_FONT = re.compile(rf"font-size\s*:\s*(?:{_ZERO}|1px)")
_NO_ROOM = re.compile(rf"(?<![\w-])(?:max-)?(?:height|width)\s*:\s*(?:{_ZERO}|1px)")
# What CSS frameworks hide, the second copy of a formula that is drawn for the eye, and Discuz's noise for copiers.
_HIDING_CLASSES = words("""hidden hide d-none is-hidden invisible sr-only visually-hidden visuallyhidden
    screen-reader-text MathJax_Preview jammer""")
_SHOWN_WHEN_WIDE = re.compile(r"(?:sm|md|lg|xl)[:-](?:block|flex|grid|inline|table|visible)")
_COLOUR = re.compile(r"(?:^|;)(color|background|background-color):(#\w+|white|black|rgb\([\d,]+\))(?=;|$)")
_STREAMED = re.compile(r"S:[0-9a-f]+")
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_SIMPLE_SELECTOR = re.compile(r"\s*[a-z0-9]*([.#][\w-]+)\s*")
_LAST_NAME = re.compile(r"[.#][\w-]+")
_MAX_SHEET = 10_000  # Characters. A larger sheet is a whole framework, whose rules depend on one another.


class Concealment:
    def __init__(self, tree: LexborHTMLParser) -> None:
        names = _names_hidden_by_sheets(tree)
        self._class_hides = _HidingClasses(_HIDING_CLASSES | {name[1:] for name in names if name[0] == "."})
        self._ids = {name[1:] for name in names if name[0] == "#"}
        self.revealed: set[int] = set()  # The `mem_id` of each element that is read although it is hidden.

    def hides(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        is_hidden = (
            ("class" in attributes and self._class_hides[attributes["class"]])
            or ("style" in attributes and _style_hides((attributes["style"] or "").lower(), node))
            or ("hidden" in attributes and attributes["hidden"] != "until-found")
            or ("id" in attributes and attributes["id"] in self._ids)
            or tag == "noscript"
            or (tag == "dialog" and "open" not in attributes)
        )
        return is_hidden and node.mem_id not in self.revealed and not _is_stand_in(node, tag)


class _HidingClasses(dict[str | None, bool]):
    """This remembers whether a `class` attribute hides its element, since a page repeats its classes."""

    def __init__(self, names: frozenset[str]) -> None:
        self._names = names

    def __missing__(self, classes: str | None) -> bool:
        is_named = not self._names.isdisjoint((classes or "").split())
        self[classes] = hides = is_named and not _SHOWN_WHEN_WIDE.search(classes or "")
        return hides


def _is_stand_in(node: LexborNode, tag: str) -> bool:
    """Recognise a picture that has yet to load, a part that React moves into place, or a picture's MathML."""
    child = node.first_child
    return (
        tag == "img"
        or bool(_STREAMED.fullmatch(node.id or ""))
        or (child is not None and child.tag == "math" and child.next is None)
    )


def _style_hides(style: str, node: LexborNode) -> bool:
    if "background" in style and _is_camouflaged(style):
        return True
    if not _SUSPECT_STYLE.search(style):
        return False
    if _HIDING_STYLE.search(style):
        return "background-clip" not in style
    if "opacity" in style and _NO_OPACITY.search(style):
        # One that is also moved aside fades in as the reader scrolls.
        return not any(word in style for word in ("transform", "transition", "animation"))
    if "font-size" in style and _NO_FONT.search(style):
        # Layouts zero the font of a wrapper, and set it again inside.
        return not any(_sets_font(child) for child in node.iter())
    return "hidden" in style and "padding" not in style and bool(_NO_ROOM.search(style))


def _is_camouflaged(style: str) -> bool:
    """Tell whether the text has the colour of its background."""
    colours = dict(_COLOUR.findall(style.replace(" ", "")))
    return "color" in colours and colours["color"] in (
        colours.get("background"),
        colours.get("background-color"),
    )


def _sets_font(node: LexborNode) -> bool:
    return node.is_element_node and (
        node.tag in ("section", "div") or "font-size" in (node.attrs.get("style") or "")
    )


def _names_hidden_by_sheets(tree: LexborHTMLParser) -> set[str]:
    """Return the `.class` and `#id` names that the page's own sheets hide and never show."""
    hidden: set[str] = set()
    shown: set[str] = set()
    for element in tree.tags("style"):
        sheet = element.text()
        if len(sheet) > _MAX_SHEET or element.attrs.get("media") == "print" or _is_for_no_script(element):
            continue
        for selectors, style, is_conditional in _rules(sheet):
            if ("none" in style or "hidden" in style or "-999" in style) and _HIDING_STYLE.search(style):
                simple = map(_SIMPLE_SELECTOR.fullmatch, [] if is_conditional else selectors.split(","))
                hidden.update(match[1] for match in simple if match)
            elif "display" in style or "visibility" in style:
                shown.update(_LAST_NAME.findall(selectors))
    return hidden - shown


def _is_for_no_script(element: LexborNode) -> bool:
    return element.parent is not None and element.parent.tag == "noscript"


def _rules(sheet: str) -> Iterator[tuple[str, str, bool]]:
    """Yield each rule's selectors and declarations, and whether it is inside another, such as `@media`."""
    depth = 0
    for piece in _COMMENT.sub("", sheet).split("}"):
        *heads, style = piece.split("{")
        depth += len(heads)
        if heads:
            yield heads[-1].rpartition(";")[2], style.lower(), depth > 1
        depth = max(depth - 1, 0)
