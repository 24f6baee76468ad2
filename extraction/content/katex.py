"""KaTeX can draw a formula with no MathML beside it. This module reads the TeX back from the drawing."""

from selectolax.lexbor import LexborNode

_MAX_DEPTH = 100  # Elements. A fraction takes about seven.
_ACCENTS = {"^": "hat", "ˉ": "bar", "~": "tilde", "˙": "dot", "¨": "ddot", "": "vec"}


def tex_of(node: LexborNode, depth: int = _MAX_DEPTH) -> str:
    if node.is_text_node or not depth:
        return node.text().replace("\u200b", "")
    classes = node.attrs.sget("class").split() if node.is_element_node else []
    if "vlist-t" in classes:
        return _stack(node, classes, depth)
    text = "".join([tex_of(child, depth - 1) for child in node.iter(include_text=True)])
    return rf"\sqrt{{{text}}}" if "sqrt" in classes else text


def _stack(node: LexborNode, classes: list[str], depth: int) -> str:
    """KaTeX lists whatever it stacks from the bottom up, and marks a stack that goes below the line `vlist-t2`."""
    stack = node.css_first(".vlist")
    rows = [text for row in (stack.iter() if stack else ()) if (text := tex_of(row, depth - 1).strip())]
    kind = node.parent.attrs.sget("class").split() if node.parent else []
    is_lowered = "vlist-t2" in classes
    match rows:
        case [below, above] if "mfrac" in kind:
            return rf"\frac{{{above}}}{{{below}}}"
        case [below, above] if "msupsub" in kind:
            return f"_{{{below}}}^{{{above}}}"
        case [script] if "msupsub" in kind:
            return f"{'_' if is_lowered else '^'}{{{script}}}"
        case [below, operator, above] if "op-limits" in kind:
            return f"{operator}_{{{below}}}^{{{above}}}"
        case [below, above] if "op-limits" in kind:
            return f"{above}_{{{below}}}" if is_lowered else f"{below}^{{{above}}}"
        case [base, *accent] if "accent" in kind and (name := _ACCENTS.get("".join(accent))):
            return rf"\{name}{{{base}}}"
    return r" \\ ".join(reversed(rows))
