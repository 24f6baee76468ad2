"""A caller can ask for other parts of a page than its main content, and so get back whatever was dropped."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.content import PageContent, whole_content
from extraction.content.reveal import chosen_outline, visible_outline
from extraction.document import Unreadable
from extraction.nodes import outermost
from extraction.view import View


def unmatched_selectors(tree: LexborHTMLParser, view: View) -> tuple[str, ...]:
    selectors = dict.fromkeys((*view.selectors, *view.exclude_selectors))
    unmatched = tuple(selector for selector in selectors if tree.css_first(selector) is None)
    if view.selectors and set(view.selectors) <= set(unmatched):
        raise Unreadable("no_match", selectors=", ".join(view.selectors))
    return unmatched


def viewed_content(tree: LexborHTMLParser, view: View, base_url: str) -> PageContent | None:
    """Take the excluded elements out of the tree, and return the content, or None if it is the main content."""
    chosen = _matching(tree, view.selectors)  # First, so that `:nth-child` counts as it does in a browser.
    excluded = _matching(tree, view.exclude_selectors)
    left = {node.mem_id for node in outermost([*excluded, *chosen])} - {node.mem_id for node in excluded}
    for node in excluded:
        # A cell is only emptied, or those after it would move under the wrong headings.
        for part in list(node.iter(include_text=True)) if node.tag in ("td", "th") else [node]:
            part.decompose(recursive=False)
    if view.selectors:
        outline = chosen_outline(tree, [node for node in chosen if node.mem_id in left])
    elif view.scope == "page":
        outline = visible_outline(tree, with_furniture=True)
    else:
        return None
    return whole_content(outline, base_url=base_url, inline_links=view.inline_links)


def _matching(tree: LexborHTMLParser, selectors: tuple[str, ...]) -> list[LexborNode]:
    """Return the matches in page order. The root stands for all that is in the body."""
    found = outermost(tree.css(", ".join(selectors))) if selectors else []
    if tree.body and any(node.tag in ("html", "body") for node in found):
        return list(tree.body.iter(include_text=True))
    return found
