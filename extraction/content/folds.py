"""A fold is a hidden element that a control on the page opens, such as an FAQ's answer or a closed tab."""

import re
from functools import cached_property
from itertools import takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.content.hidden import Attributes, Concealment
from extraction.content.vocabulary import words
from extraction.nodes import ancestors

_PANEL_TAGS = words("article dd div li ol p section table tbody tr ul")
_TARGETS = ("aria-controls", "data-target", "data-bs-target", "data-tab", "href")
_CONTROLS = "[aria-controls], [data-target], [data-bs-target], [data-tab], a[href^='#']"
_BUTTONS = "button, summary, [role=button], [aria-expanded], [onclick], a[href='#'], a[href^=javascript]"
_NOT_PANEL_ROLES = words("alert alertdialog dialog listbox menu navigation search status tooltip")
# A control opens these too, but they float above the page and are no part of its text.
_FLOATING = re.compile(
    r"menu|nav(?!-tab)|drop-?down|modal|pop-?(?:up|over)|dialog|drawer|overlay|tooltip|cookie|consent|search"
    r"|cart|share|login|filter|facet|error|success|sr-only|visually|screen-reader"
)
_FOLDING = re.compile(
    r"accordion|faq|collaps|expand|toggle|question|answer|spoiler|fold|(?<![a-z])qa(?![a-z])"
)
_TAB_PANEL = re.compile(r"(?<![a-z])tabs?[-_]{0,2}(?:pane|con|body|box|item)")
_TAB_STRIP = "[class*=tab] > li, [class*=tab] > a, [class*=tab] > button, [class*=tab] > label"
_MAX_LABEL = 200  # Characters. A longer text is no control's.
_MAX_NODES_BACK = 6  # White space and comments that may stand between a control and its panel.


class Folds:
    def __init__(self, tree: LexborHTMLParser, concealment: Concealment) -> None:
        self._tree = tree
        self._hides = concealment.hides
        self._has_tabs: dict[int, bool] = {}

    def opens(self, node: LexborNode, tag: str, attributes: Attributes) -> bool:
        """Tell whether a reader can bring this hidden element into view."""
        if tag not in _PANEL_TAGS or node.first_child is None or attributes.get("role") in _NOT_PANEL_ROLES:
            return False
        names = f"{attributes.get('class') or ''} {attributes.get('id') or ''}".lower()
        if attributes.get("role") == "tabpanel" and self._tabs:
            return True
        if _FLOATING.search(names):
            return False
        return (
            self._follows_its_control(node, names)
            or self._is_target(node)
            or (bool(_TAB_PANEL.search(names)) and self._is_under_tabs(node))
        )

    def label_of(self, panel: LexborNode) -> str:
        """Return the text of the tab that opens a panel."""
        tab = self._tab_of.get(panel.mem_id)
        return " ".join(tab.text(separator=" ").split())[:_MAX_LABEL] if tab else ""

    def is_label(self, tab: LexborNode) -> bool:
        """Tell whether a tab is written above its panel, and so is not to be read where it stands."""
        return tab.mem_id in self._labels

    def _follows_its_control(self, node: LexborNode, names: str) -> bool:
        before = _element_before(node)
        if before is None or self._is_hidden(before) or len(label := before.text(strip=True)) > _MAX_LABEL:
            return False
        if button := before.css_first(_BUTTONS):
            # A button at the end of a paragraph is not the paragraph's purpose.
            is_whole = 2 * len(button.text(strip=True)) > len(label)
            if is_whole and not self._is_hidden(button):
                return not _opens_something_else(button, node)
        # Scripts make a control of any element. A paragraph is one only if its own class says so.
        around = "" if before.tag == "p" else f"{names} {node.parent and node.parent.attrs.get('class')}"
        return bool(label and _FOLDING.search(f"{before.attrs.get('class')} {around}".lower()))

    def _is_target(self, node: LexborNode) -> bool:
        control = self._controls.get(node.id) if node.id else None
        if control is None or _opens_something_else(control):
            return False
        in_view = {above.mem_id for above in ancestors(node)}  # The walk has come through these.
        apart = takewhile(lambda above: above.mem_id not in in_view, (control, *ancestors(control)))
        return not any(map(self._is_hidden, apart))

    def _is_under_tabs(self, node: LexborNode) -> bool:
        holder = node.parent and (node.parent.parent or node.parent)
        if holder and holder.mem_id not in self._has_tabs:
            self._has_tabs[holder.mem_id] = holder.css_first(_TAB_STRIP) is not None
        return holder is not None and self._has_tabs[holder.mem_id]

    def _is_hidden(self, node: LexborNode) -> bool:
        return self._hides(node, node.tag or "", node.attributes)

    @cached_property
    def _controls(self) -> dict[str, LexborNode]:
        """Map an `id` to a control that names it."""
        return {name: control for control in self._tree.css(_CONTROLS) for name in _targets(control)}

    @cached_property
    def _tabs(self) -> list[LexborNode]:
        return self._tree.css("[role=tab]")

    @cached_property
    def _tab_of(self) -> dict[int, LexborNode]:
        """Pair panels with tabs by their ids or, where they have none, by their order."""
        panels = self._tree.css("[role=tabpanel]")
        by_target = {name: tab for tab in self._tabs for name in _targets(tab)}
        by_id = {tab.id: tab for tab in self._tabs if tab.id}
        named = [
            by_target.get(panel.id or "") or by_id.get(panel.attrs.sget("aria-labelledby"))
            for panel in panels
        ]
        tabs = self._tabs if not any(named) and len(panels) == len(self._tabs) else named
        return {
            panel.mem_id: tab
            for panel, tab in zip(panels, tabs, strict=True)
            if tab and not self._is_hidden(tab) and len(tab.text(strip=True)) <= _MAX_LABEL
        }

    @cached_property
    def _labels(self) -> set[int]:
        return {tab.mem_id for tab in self._tab_of.values()}


def _targets(control: LexborNode) -> list[str]:
    attributes = control.attributes
    return [name.lstrip("#") for key in _TARGETS for name in (attributes.get(key) or "").split()]


def _opens_something_else(control: LexborNode, panel: LexborNode | None = None) -> bool:
    attributes = control.attributes
    named = (attributes.get("aria-controls") or "").split()
    return (
        attributes.get("aria-haspopup", "false") != "false"
        or attributes.get("type") == "submit"
        or bool(panel and panel.id and named and panel.id not in named)
    )


def _element_before(node: LexborNode) -> LexborNode | None:
    before = node.prev
    for _ in range(_MAX_NODES_BACK):
        if before is None or before.is_element_node:
            return before
        if before.is_text_node and (before.text_content or "").strip():
            return None
        before = before.prev
    return None
