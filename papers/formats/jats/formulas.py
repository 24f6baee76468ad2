import re

from papers.formats.jats.tree import Element, raw_text

_DOCUMENT = re.compile(r"\\begin\s*\{document\}(.*)\\end\s*\{document\}", re.S)
_COMMENT = re.compile(r"(?<!\\)%.*\n")
_DELIMITERS = [("$$", "$$"), ("$", "$"), (r"\[", r"\]"), (r"\(", r"\)")] + [
    (rf"\begin{{{name}}}", rf"\end{{{name}}}") for name in ("equation", "equation*", "displaymath")
]
_LAYOUTS = {
    "mfrac": r"\frac{{{1}}}{{{2}}}",
    "mroot": r"\sqrt[{2}]{{{1}}}",
    "msub": "{0}_{{{2}}}",
    "msup": "{0}^{{{2}}}",
    "msubsup": "{0}_{{{2}}}^{{{3}}}",
    "munder": "{0}_{{{2}}}",
    "mover": r"\overset{{{2}}}{{{1}}}",
    "munderover": "{0}_{{{2}}}^{{{3}}}",
}
_MARKS = {
    "mover": {"hat": "^ˆ\u0302", "bar": "¯‾―_-−\u0304\u0305", "tilde": "~˜∼\u0303", "vec": "→⇀\u20d7"}
    | {"dot": "˙.·\u0307", "ddot": "¨\u0308", "overbrace": "⏞︷"},
    "munder": {"underline": "_¯‾\u0332", "underbrace": "⏟︸"},
}
_ACCENTS = {(tag, sign): name for tag, marks in _MARKS.items() for name in marks for sign in marks[name]}
_VARIANTS = {"bold": "mathbf", "bold-italic": "boldsymbol", "double-struck": "mathbb", "script": "mathcal"}
_FUNCTIONS = frozenset({"sin", "cos", "tan", "tanh", "exp", "log", "ln", "lim", "max", "min", "det", "arg"})
_SYMBOLS = str.maketrans(
    {sign: f"\\{sign}" for sign in "{}$%#&_"}
    | {"\\": r"\backslash ", "~": r"\sim ", "∑": r"\sum ", "∏": r"\prod ", "∫": r"\int ", "−": "-"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # Unseen operators, such as "times".
)
_IN_TEXT = str.maketrans({sign: f"\\{sign}" for sign in "{}$%#&_"} | {"\\": "∖"})
_ONE_SYMBOL = re.compile(r"\\[a-z]+ ?|[^_^]*")
_NO_RULE = re.compile(r"0(?:\.0*)?[a-z]*")
_UNSEEN = frozenset({"annotation", "annotation-xml", "mphantom"})


def tex_of(formula: Element) -> str:
    """Return an empty string where the formula is only a picture or styled text."""
    given = (_unwrapped("".join(source.itertext())) for source in _sources(formula))
    converted = (_converted(math) for math in formula.iter("math"))
    return " ".join((" ".join(given).strip() or " ".join(converted)).split())


def _sources(formula: Element) -> list[Element]:
    notes = [note for note in formula.iter("annotation") if "tex" in _encoding(note)]
    return list(formula.iter("tex-math")) or notes


def _encoding(annotation: Element) -> list[str]:
    return re.split(r"[/-]|la", annotation.get("encoding", "").lower())


def _unwrapped(source: str) -> str:
    """PubMed Central wraps each formula in a whole LaTeX document."""
    found = _DOCUMENT.search(source)
    tex = _COMMENT.sub(" ", found[1] if found else source).strip()
    for opening, closing in _DELIMITERS:
        if tex.startswith(opening) and tex.endswith(closing):
            return tex[len(opening) : -len(closing)]
    return tex


def _converted(node: Element) -> str:
    if node.tag in _UNSEEN:
        return ""
    if node.tag in ("mi", "mn", "mo", "ms", "mtext", "mspace") or not len(node):
        return _token(node)
    parts = [_converted(child) for child in node]
    if accent := _ACCENTS.get((node.tag, raw_text(node[-1]))) if node.tag in _MARKS else None:
        return rf"\{accent}{{{parts[0]}}}"
    if node.tag == "mfrac" and _NO_RULE.fullmatch(node.get("linethickness", "")):
        return "{" + r" \atop ".join(parts) + "}"
    if node.tag in _LAYOUTS:
        return _LAYOUTS[node.tag].format(_base(parts[0]), *parts, "", "")
    return _grouped(node, parts)


def _base(tex: str) -> str:
    return tex if tex and (_ONE_SYMBOL.fullmatch(tex) or tex.endswith((")", "]"))) else f"{{{tex}}}"


def _grouped(node: Element, parts: list[str]) -> str:
    match node.tag:
        case "msqrt":
            return rf"\sqrt{{{''.join(parts)}}}"
        case "mfenced":
            opening, closing = node.get("open", "("), node.get("close", ")")
            separator = node.get("separators", ",").strip()[:1].translate(_SYMBOLS)
            return f"{opening.translate(_SYMBOLS)}{separator.join(parts)}{closing.translate(_SYMBOLS)}"
        case "mtable" if len(parts) > 1:
            return r"\begin{matrix} " + r" \\ ".join(parts) + r" \end{matrix}"
        case "mtr" | "mlabeledtr":
            return (" & " if len(node.getparent()) > 1 else r" \quad ").join(parts)
        case "mmultiscripts":
            cut = next((n for n, child in enumerate(node) if child.tag == "mprescripts"), len(parts))
            return _scripts(parts[cut + 1 :], "{}") + _base(parts[0]) + _scripts(parts[1:cut], "")
    return "".join(parts)


def _scripts(parts: list[str], base: str) -> str:
    written = "".join(f"{'_^'[n % 2]}{{{part}}}" for n, part in enumerate(parts) if part)
    return written and base + written


def _token(node: Element) -> str:
    text = raw_text(node)
    if node.tag == "mspace" or (node.tag == "mtext" and not text):
        return r"\,"
    if text in _FUNCTIONS:
        return f"\\{text} "
    if node.tag == "mtext":
        return rf"\text{{{''.join(node.itertext()).translate(_IN_TEXT)}}}"
    style = _VARIANTS.get(node.get("mathvariant"), "mathrm" if len(text) > 1 and text.isalpha() else "")
    tex = text.translate(_SYMBOLS)
    return rf"\{style}{{{tex}}}" if style and tex else tex
