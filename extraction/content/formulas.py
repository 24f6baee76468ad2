"""This module reads formulas as TeX."""

from typing import NamedTuple

from selectolax.lexbor import LexborNode

from extraction.content.hidden import Attributes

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


class Formula(NamedTuple):
    tex: str
    displayed: bool


def formula(node: LexborNode, attributes: Attributes) -> Formula | None:
    """Read a `<math>`, or a `<script>` that holds a formula for MathJax."""
    if node.tag == "script":
        kind = attributes.get("type") or ""
        return Formula(node.text(), "display" in kind) if kind.startswith("math/tex") else None
    source = node.css_first('annotation[encoding="application/x-tex"]')
    tex = source.text() if source else attributes.get("alttext") or _from_mathml(node, _MAX_DEPTH)
    return Formula(tex, attributes.get("display") == "block")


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
