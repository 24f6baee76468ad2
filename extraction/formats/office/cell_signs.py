"""A spreadsheet can show a negative number by its colour alone. Text has no colour, so it needs the minus sign."""

import re

from extraction.formats.office.package import Element, attribute

_SECTION = re.compile(r'(?:"[^"]*"|[\\_*].|[^;])+')
_COLOUR = re.compile(r"\[(?:[a-z]{3,}|color ?\d+|.色)\]", re.I)
_UNSEEN = re.compile(rf'{_COLOUR.pattern}|[_*].|[\\" ]', re.I)
_FIGURES = re.compile(r"[\d\s.,'’]")
_ODF_FORMATS = ("{*}number-style", "{*}currency-style", "{*}percentage-style")


def signed_formats(custom: dict[int, str]) -> dict[int, str]:
    """Return the format to give anydoc in place of each such as `0;[Red]0`, by its id."""
    signed = {}
    for number, code in custom.items():
        sections = list(_SECTION.finditer(code))
        if len(sections) > 1 and (colour := _COLOUR.match(code, sections[1].start())):
            positive, negative = (_UNSEEN.sub("", section[0]) for section in sections[:2])
            if positive == negative:
                signed[number] = f"{code[: colour.end()]}\\-{code[colour.end() :]}"
    return signed


def sign_odf_cells(content: Element, roots: list[Element]) -> None:
    """Put a minus in each negative cell that is worded as a positive one is. OpenDocument stores the shown text."""
    formats = {attribute(each, "name"): each for root in roots for each in root.iter(*_ODF_FORMATS)}
    unsigned = set()
    for whole in formats.values():
        # A format is its own last section, and names the others. The first is for positive numbers.
        names = (attribute(each, "apply-style-name") for each in whole.iter("{*}map"))
        positive, *others = [*(formats[name] for name in names if name in formats), whole]
        is_coloured = any(each.find("{*}text-properties") is not None for each in others[:1])
        if is_coloured and _wording(others[0]) == _wording(positive):
            unsigned.add(_wording(positive))
    for cell in content.iter("{*}table-cell") if unsigned else ():
        shown = cell.find("{*}p") if attribute(cell, "value").startswith("-") else None
        if (
            shown is not None
            and _wording(shown) in unsigned
            and re.search("[1-9]", "".join(shown.itertext()))
        ):
            shown.text = f"-{shown.text or ''}"


def _wording(element: Element) -> str:
    return _FIGURES.sub("", "".join(element.itertext()))
