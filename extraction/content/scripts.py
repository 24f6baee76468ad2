"""Raised and lowered text is written so that it keeps its meaning on one line: 10⁵ must not become 105."""

import re

_OWN_FORMS = {
    "^": str.maketrans("0123456789+-−–=()n", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁻⁼⁽⁾ⁿ"),
    "_": str.maketrans("0123456789+-−–=()n", "₀₁₂₃₄₅₆₇₈₉₊₋₋₋₌₍₎ₙ"),
}
_HAS_OWN_FORM = re.compile(r"[0-9+\-−–=()n]+")
# Ordinals' endings, signs, notes that have their own brackets, and whole phrases in small type.
_READS_ON_THE_LINE = re.compile(r"(?i:st|nd|rd|th|tm|sm|e|er|re|ème)|[\W_]*|[\[(（［【〔].*|.{16,}", re.S)
_LIST_OF_NOTES = re.compile(r"\d{1,3}(?:\s?[,，、]\s?\d{1,3})+")
_ALIGNMENT = re.compile(r"vertical-align\s*:\s*([-+.%\w]+)")
_RAISING = re.compile(r"(?:text-)?top|\+?[0.]*[1-9].*")
_LOWERING = re.compile(r"(?:text-)?bottom|-[0.]*[1-9].*")
_SMALL_TYPE = re.compile(r"font-size\s*:\s*(?:(?:x+-)?small|0?\.\d+r?em|\d\d(?:\.\d+)?%)")


def tag_of_style(declarations: str) -> str | None:
    """Return `sup` or `sub` if this CSS imitates one. Other alignments also lay out boxes, so they need small type."""
    if not (alignments := _ALIGNMENT.findall(css := declarations.lower())):
        return None
    alignment, is_small = alignments[-1], _SMALL_TYPE.search(css)
    if alignment == "super" or (is_small and _RAISING.fullmatch(alignment)):
        return "sup"
    return "sub" if alignment == "sub" or (is_small and _LOWERING.fullmatch(alignment)) else None


def own_form(text: str, sign: str) -> str:
    """Return the text in raised (`^`) or lowered (`_`) characters, or an empty string if it has no such form."""
    return text.translate(_OWN_FORMS[sign]) if _HAS_OWN_FORM.fullmatch(text) else ""


def shifted(text: str, *, is_raised: bool, is_link: bool) -> str:
    """Return a superscript or a subscript as it is written on the line. A raised link is a note's mark."""
    core, sign = text.strip(), "^" if is_raised else "_"
    if is_raised and (is_link or _LIST_OF_NOTES.fullmatch(core)):
        written = f"[{core}]" if core[:1].isalnum() and len(core) < 16 else core
    elif own := own_form(core, sign):
        written = own
    elif _READS_ON_THE_LINE.fullmatch(core):
        written = core
    else:
        written = f"{sign}{{{core}}}"
    return text.replace(core, written, 1)
