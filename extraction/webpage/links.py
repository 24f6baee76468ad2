import re
from collections import defaultdict
from urllib.parse import quote

from selectolax.lexbor import LexborHTMLParser

from extraction.content.links import absolute
from extraction.content.reveal import visible_outline
from extraction.document import Link
from extraction.metadata.strings import tidy

_MAX_TEXT = 200  # Characters.
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]+")
_QUERY = re.compile(r"\?[^#]*|#.*", re.S)


def encode_queries(tree: LexborHTMLParser, encoding: str) -> None:
    """Put each link's query in the page's own encoding, as a browser does. Paths are always UTF-8."""
    if encoding.startswith("utf"):
        return

    def encoded(part: re.Match[str]) -> str:
        if part[0][0] == "#":
            return part[0]
        return _BEYOND_ASCII.sub(
            lambda run: quote(run[0], safe="", encoding=encoding, errors="xmlcharrefreplace"), part[0]
        )

    for name in ("href", "src"):
        for node in tree.css(f'[{name}*="?"]'):
            if not (address := node.attrs.sget(name)).isascii():
                node.attrs[name] = _QUERY.sub(encoded, address)


def links_of(tree: LexborHTMLParser, base_url: str) -> tuple[Link, ...]:
    """List each address once, in page order. A hidden link, as in a closed menu, is listed without its text."""
    texts = _visible_texts(tree)
    found: dict[str, str] = {}
    for node in tree.css("a[href], area[href]"):
        href = node.attrs.sget("href")
        if href.strip()[:1] not in ("", "#") and (url := absolute(href, base_url)):
            found[url] = found.get(url) or texts.get(href, "")
    return tuple(Link(url, text) for url, text in found.items())


def _visible_texts(tree: LexborHTMLParser) -> dict[str, str]:
    texts: dict[str, str] = {}
    for block in visible_outline(tree, with_furniture=True).blocks:
        pieces: defaultdict[str, list[str]] = defaultdict(list)
        for text, _marks, href in block.runs:
            if href and not texts.get(href):
                pieces[href].append(text)
        texts |= {href: tidy("".join(parts))[:_MAX_TEXT] for href, parts in pieces.items()}
    return texts
