"""This module reads formulas as TeX."""

import re
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from extraction.content.hidden import Attributes
from extraction.content.katex import tex_of

_LAYOUTS = {
    "mfrac": r"\frac{{{}}}{{{}}}",
    "mroot": r"\sqrt[{1}]{{{0}}}",
    "msub": "{}_{{{}}}",
    "msup": "{}^{{{}}}",
    "munder": "{}_{{{}}}",
    "mover": "{}^{{{}}}",
    "msubsup": "{}_{{{}}}^{{{}}}",
    "munderover": "{}_{{{}}}^{{{}}}",
}
_MAX_DEPTH = 30
_TEX = re.compile(
    r"\\(?:[a-zA-Z]+[{_^]|(?:times|cdot|pi|alpha|beta|sum|int|leq?|geq?)\b)|[\w)}][_^]\{|[\w)]\^\w"
)
_DRAWN_FROM_TEX = re.compile(
    r"(?<![a-z])(?:(?:la|mime|math)?tex|math(?:jax)?|equation|formula|eeimg)(?![a-z])"
)
_READS_AS_PROSE = re.compile(r"[A-Za-z]{3,} [A-Za-z]{2,}|[\u3400-\u9fff]{2}|\.(?:png|jpe?g|gif|svg|webp)$")
_DELIMITERS = re.compile(r"^(?:\$+|\\[(\[])|(?:\$+|\\[)\]])$")


class Formula(NamedTuple):
    tex: str
    displayed: bool


def formula(node: LexborNode, attributes: Attributes) -> Formula | None:
    """Read a `<math>`, a `<script>` for MathJax, a picture whose `alt` is TeX, or KaTeX's drawing."""
    if node.tag == "img":
        return _pictured(attributes)
    if node.tag == "span":
        return _drawn(node)
    if node.tag == "script":
        kind = attributes.get("type") or ""
        return Formula(node.text(), "display" in kind) if kind.startswith("math/tex") else None
    source = node.css_first('annotation[encoding="application/x-tex"]')
    tex = source.text() if source else attributes.get("alttext") or _from_mathml(node, _MAX_DEPTH)
    return Formula(tex, attributes.get("display") == "block")


def _pictured(attributes: Attributes) -> Formula | None:
    if not (alt := (attributes.get("alt") or "").strip()):
        return None
    is_tex = ("\\" in alt or "^" in alt or "{" in alt) and _TEX.search(alt)
    if not is_tex and _READS_AS_PROSE.search(alt):
        return None
    names = f"{attributes.get('class')} {(attributes.get('src') or '')[:100] if '=' in alt else ''}"
    if is_tex or "eeimg" in attributes or _DRAWN_FROM_TEX.search(names):
        return Formula(_DELIMITERS.sub("", alt), alt.startswith(("$$", "\\[")))
    return None


def _drawn(node: LexborNode) -> Formula | None:
    whole = node.parent
    if whole is None or whole.css_first("math"):
        return None
    around = whole.parent.attrs.sget("class") if whole.parent else ""
    return Formula(tex_of(node), "katex-display" in around)


def _from_mathml(node: LexborNode, depth: int) -> str:
    children = [
        child for child in node.iter() if child.tag not in ("annotation", "annotation-xml", "mphantom")
    ]
    if not children or not depth:
        return node.text(strip=True)
    parts = [_from_mathml(child, depth - 1) for child in children if child.is_element_node]
    if node.tag in _LAYOUTS:
        return _LAYOUTS[node.tag].format(*parts, "", "", "")
    return rf"\sqrt{{{''.join(parts)}}}" if node.tag == "msqrt" else "".join(parts)
