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
