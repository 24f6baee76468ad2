from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser, SelectolaxError


@dataclass(frozen=True)
class View:
    """A view says which part of a web page the caller wants, and how. It is part of the page cache's key."""

    scope: str = "main"  # Or "page".
    selectors: tuple[str, ...] = ()
    exclude_selectors: tuple[str, ...] = ()
    include_links: bool = False
    inline_links: bool = True


MAIN_CONTENT = View()


def is_valid_css(selector: str) -> bool:
    """CSS closes whatever is left open at its end, but selectors are joined here, so each must be complete."""
    return _parses(selector) and not any(_parses(selector + closing) for closing in (")", "]", '"]', "']"))


def _parses(selector: str) -> bool:
    try:
        LexborHTMLParser("").css(selector)
    except SelectolaxError:
        return False
    return True
