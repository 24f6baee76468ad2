"""Some pages are only a frame around another page of the same site."""

import re

from ada_url import URL
from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.content.hidden import Concealment
from extraction.content.links import absolute
from extraction.metadata.strings import weight
from extraction.nodes import ancestors

_MAIN = re.compile(r"main|content|body|right", re.I)
_MIN_PIXELS = 100  # A smaller frame holds a counter or a button.
_MAX_FRAMES = 20
_LONGEST_CAPTION = 120  # Bytes of UTF-8. A page with more text, or with a sentence, has content of its own.


def framed_url(tree: LexborHTMLParser, text: str, url: str, base_url: str) -> str | None:
    """Return the address in the page's only same-site frame or, of several, in the one that is named as the main."""
    if weight(text[: _LONGEST_CAPTION + 1]) > _LONGEST_CAPTION or text.endswith(("。", ".", "！", "!")):
        return None
    concealment = Concealment(tree)
    frames = {
        address: f"{frame.attrs.get('name')} {frame.id}"
        for frame in tree.css("frame[src], iframe[src]")[:_MAX_FRAMES]
        if (address := absolute(frame.attrs.sget("src"), base_url))
        and _is_another_page_of_the_site(URL(address), URL(url))
        and _is_in_view(frame, concealment)
    }
    chosen = list(frames) if len(frames) == 1 else [key for key, name in frames.items() if _MAIN.search(name)]
    return chosen[0] if len(chosen) == 1 else None


def _is_another_page_of_the_site(frame: URL, page: URL) -> bool:
    site, host = page.hostname.removeprefix("www."), frame.hostname.removeprefix("www.")
    is_itself = (frame.host, frame.pathname, frame.search) == (page.host, page.pathname, page.search)
    return not is_itself and (host == site or host.endswith(f".{site}"))


def _is_in_view(frame: LexborNode, concealment: Concealment) -> bool:
    sizes = [frame.attrs.sget(name).removesuffix("px") for name in ("width", "height")]
    if any(size.isdecimal() and int(size[:6]) < _MIN_PIXELS for size in sizes):
        return False
    return not any(
        concealment.hides(node, node.tag or "", node.attributes) for node in (frame, *ancestors(frame))
    )
