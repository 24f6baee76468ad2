"""This module finds the headline, without the name of the site."""

import re
from collections.abc import Iterable, Sequence

from selectolax.lexbor import LexborHTMLParser, LexborNode

from extraction.metadata.declarations import Declarations
from extraction.metadata.strings import letters, tidy, weight
from extraction.nodes import ancestors
from retrieval.chinese import CJK, has_han

# Chinese sites put no spaces around a separator, where English has hyphens and underscores inside words.
_SEPARATOR = re.compile(
    rf"(\s*[|｜│丨]+\s*|\s+(?:[-–—_»·•]+|::)\s+|(?<=[{CJK}）)》」”？！?!])\s?(?:[-_－]+|[–—](?<!——)(?!—))\s?"
    rf"|(?:_+|--+|(?<![\d-])-)(?=[{CJK}]))"
)
_SITE_WORD = re.compile(
    r"(?:[网網报報站刊]|新[闻聞]|[论論][坛壇]|[频頻]道|社[区區群]|博客|部落格|政府|百科|在[线線]|\.\w{2,3})$"
)
_PARTS = re.compile(rf"({_SEPARATOR.pattern[1:-1]}|: |：|\s[>/›]\s)")
_MANUAL = re.compile(
    r"(?i)(?: v?\d[\d.]*)? ?(?:documentation|docs|manual|wiki|[說说]明文件|文件|文[檔档]|手[冊册])$"
)
_VERSIONED_MANUAL = re.compile(r"(?i)\d\.\d+ ?(?:documentation|docs|manual|[說说]明文件|文[檔档])$")
_SECTION_NUMBER = re.compile(r"\d\d?\. ")
_LESSER_HEADINGS = "h2, h3, h4, [class*=itle], [id*=itle], [class*=headline]"
_MAX_HEADINGS = 60
_LONGEST_SITE_NAME = 45  # Bytes of UTF-8.
_MASTHEAD = re.compile(
    r"(?i)logo|masthead|navbar|brand\b|sidebar(?:$| )|(?:^| |site-?)(?:header|top|banner)(?:$| )"
)
_DRAWINGS = ("svg", "g", "path", "symbol", "defs")
_LOGO = re.compile(r"logo|site-?(?:title|name)|menu-title|brand\b", re.I)

Heading = tuple[str, LexborNode]


def headline_of(tree: LexborHTMLParser, declared: Declarations) -> tuple[str | None, LexborNode | None]:
    """Return the title, and the element that shows it."""
    headings = _headings(tree.tags("h1"))
    parts = [part for title in _window_title(tree) for part in _SEPARATOR.split(title)[::2]]
    manuals = [part for part in parts if len(parts) > 1 and _VERSIONED_MANUAL.search(part)]
    logos = [*manuals, *(text for text, node in headings if _is_logo(node))]
    site = _Site(declared, logos)
    full = [*declared.stated("headline"), *declared.meta("og:title", "articletitle"), *_window_title(tree)]
    titles = [site.removed_from(title) for title in full if not site.is_named(title)]
    main = [(text, node) for text, node in headings if not site.is_named(text)]
    found = (
        _after_the_site(tree, main, full)
        or _leading(main, full)
        or _echoed(main, titles, full)
        or _reworded(main, titles)
        or _echoed(_headings(tree.css(_LESSER_HEADINGS)), titles, full)
    )
    if found:
        text = _without_controls(found, titles)
        return site.removed_from(text) if text in full else text, found[1]
    title = next(iter(titles + full), None)
    shown = _showing(tree, title) if title else None
    if shown is None and len(main) == 1:
        # Some sites give every page their own name for a title.
        is_only_a_name = not title or weight(title) <= min(36, weight(main[0][0]) // 2)
        return main[0][0] if is_only_a_name else title, main[0][1]
    return title, shown


def names_in_title(tree: LexborHTMLParser, headline: str | None) -> list[str]:
    """Return the parts of the window's title that are not the headline: the names of the site and its section."""
    parts = [part for title in _window_title(tree) for part in _PARTS.split(title)[::2]]
    names = [part for part in parts if letters(part) not in letters(headline or "")]
    return [*names, *(_MANUAL.sub("", name) for name in names)]


class _Site:
    def __init__(self, declared: Declarations, logos: list[str]) -> None:
        host = declared.host
        self._names = {
            letters(name) for name in (*declared.site_names, *logos, host, *host.split(".")[:-1])
        } - {""}

    def is_named(self, text: str) -> bool:
        return letters(text) in self._names

    def removed_from(self, title: str) -> str:
        parts = _SEPARATOR.split(title)  # Texts, with the separators between them.
        if len(parts) > 1 and (self.is_named(parts[0]) or _is_prefix(parts)):
            del parts[:2]
        while len(parts) > 1 and self._is_suffix(parts):
            del parts[-2:]
        return "".join(parts) or title

    def _is_suffix(self, parts: list[str]) -> bool:
        *rest, separator, last = parts
        name = letters(last)
        if self.is_named(last) or any(len(known) > 3 and name.startswith(known) for known in self._names):
            return True
        if _SITE_WORD.search(last) and weight(last) <= _LONGEST_SITE_NAME:
            return True
        # A spaced dash also sets off a subtitle.
        is_plain = has_han(last) or separator.strip() not in "-–—"
        return is_plain and weight(last) <= max(map(weight, rest))


def _is_prefix(parts: Sequence[str]) -> bool:
    return bool(_SITE_WORD.search(parts[0])) and 2 * weight(parts[0]) < weight(parts[2]) > 36


def _window_title(tree: LexborHTMLParser) -> list[str]:
    titles = (node for node in tree.tags("title") if node.parent and node.parent.tag not in _DRAWINGS)
    return [title for node in titles if (title := tidy(node.text()))][:1]


def _headings(nodes: list[LexborNode]) -> list[Heading]:
    texts = ((node.text(), node) for node in nodes[:_MAX_HEADINGS] if node.tag not in ("a", "meta"))
    return [(line, node) for text, node in texts if len(text) < 1000 and (line := _shown(text, node))]


def _shown(text: str, node: LexborNode) -> str:
    """Drop any permalink sign, and text that a reader would not see."""
    if node.first_child is not None and (
        node.first_child.next is not None or node.first_child.is_element_node
    ):
        node = node.clone()
        for unseen in node.css(
            "script, style, svg, button, [hidden], [style*='display:none'], [style*='display: none']"
        ):
            if unseen.mem_id != node.mem_id:
                unseen.decompose(recursive=False)
        for line_break in node.css("br"):
            line_break.replace_with(" ")
        text = node.text()
    return tidy(text).removesuffix("¶").removesuffix(" #").rstrip()


def _without_controls(heading: Heading, titles: list[str]) -> str:
    """What follows the declared title in an element of its own is a badge or a button."""
    text, node = heading
    first = tidy(node.text(separator="\n", strip=True, skip_empty=True).partition("\n")[0])
    return first if first in titles and text.startswith(first) else text


def _is_logo(node: LexborNode) -> bool:
    return bool(_LOGO.search(f"{node.attrs.get('class')} {node.id}") or node.css_first('a[href="/"]'))


def _after_the_site(tree: LexborHTMLParser, headings: list[Heading], full: list[str]) -> Heading | None:
    """Find the page's own heading where the title begins with the site's name, as in "Acme Docs: Install"."""
    for first, *rest in (_PARTS.split(title) for title in full):
        endings = {letters("".join(rest[at:])) for at in range(1, len(rest), 2)} | set(
            map(letters, rest[1::2])
        )
        for text, node in headings[:3]:
            is_own = letters(text) in endings and not node.css_first("a[href]:not([href*='#'])")
            is_site = _SITE_WORD.search(text) and not _SITE_WORD.search(first)
            if is_own and not (is_site or _is_in_masthead(node)) and _is_site_name(tree, first, node):
                return text, node
    return None


def _is_in_masthead(node: LexborNode) -> bool:
    for above in (node, *ancestors(node)):
        if above.tag in ("main", "article", "body") or above.attrs.get("role") == "main":
            break
        if above.tag in ("nav", "aside", "a") or _MASTHEAD.search(f"{above.attrs.get('class')} {above.id}"):
            return True
        if above.tag == "header" and not any(outer.tag in ("main", "article") for outer in ancestors(above)):
            return True
    return False


def _is_site_name(tree: LexborHTMLParser, name: str, heading: LexborNode) -> bool:
    """Where the order is the usual one, the title's first part is the headline, and the page shows it as one."""
    shown = [node for text, node in _headings(tree.css("h1, h2, h3")) if letters(text) == letters(name)]
    if shown:
        return all(_is_in_masthead(node) or (node.css_first("a") and node.tag == "h1") for node in shown)
    is_in_content = any(above.tag in ("main", "article") for above in ancestors(heading))
    return weight(name) <= _LONGEST_SITE_NAME and bool(
        is_in_content
        or _MANUAL.search(name)
        or (line := _showing(tree, name)) is None
        or _is_in_masthead(line)
    )


def _leading(headings: list[Heading], full: list[str]) -> Heading | None:
    """Find a heading that is the whole first part of a declared title, unless a longer part is the headline."""
    divided = (title.partition(" | ") for title in full)
    firsts = {letters(parts[0]) for parts in divided if parts[1] and not _is_prefix(parts)}
    return next((heading for heading in headings if letters(heading[0]) in firsts), None)


def _showing(tree: LexborHTMLParser, title: str) -> LexborNode | None:
    """Older pages set their headline in a bold or coloured line, with no heading."""
    key = letters(title)
    if weight(key) < 12 or not tree.body:
        return None
    longest = max(re.findall(r"[^\W_]+", title), key=len)
    nodes = tree.body.css(f':lexbor-contains("{longest}")')[:_MAX_HEADINGS]
    found = [
        node for node in nodes if node.tag not in ("a", "title") and letters(node.text(deep=False)) == key
    ]
    # A breadcrumb or a menu may say it first, and less boldly.
    return next((node for node in found if node.tag in ("b", "strong", "font")), found[0] if found else None)


def _echoed(headings: Iterable[Heading], titles: list[str], full: list[str]) -> Heading | None:
    """Find the longest heading that a declared title repeats. A logo or a section's name is too small a part."""
    bare, whole = [letters(title) for title in titles], [letters(title) for title in full]

    def is_echoed(text: str) -> bool:
        key = letters(text)
        if any(key in title and 2 * weight(key) > weight(title) for title in bare):
            return True
        return (
            len(key) > 1
            and any(title.startswith(key) for title in whole)
            and any(
                title.startswith(key) and (5 * weight(key) > 2 * weight(title) or key.startswith(title))
                for title in bare
            )
        )

    echoed = [heading for heading in headings if is_echoed(heading[0])]
    exact = [heading for heading in echoed if letters(heading[0]) in bare]
    return max(exact or echoed, key=lambda heading: len(letters(heading[0])), default=None)


def _reworded(headings: list[Heading], titles: list[str]) -> Heading | None:
    """Titles are often rewritten for search engines, but stay on the headline's subject."""
    if not titles:
        return headings[0] if headings else None
    declared = _shingles(" ".join(titles))
    for heading in headings[:3]:
        own = _shingles(heading[0])
        is_a_section = len(headings) > 1 and _SECTION_NUMBER.match(heading[0])
        if len(own) > 1 and 3 * len(own & declared) >= len(own) and not is_a_section:
            return heading
    return None


def _shingles(text: str) -> set[str]:
    return set(re.findall(rf"(?=([{CJK}]{{2}}))", text)) | set(re.findall(rf"[^\W{CJK}]{{3,}}", text.lower()))
