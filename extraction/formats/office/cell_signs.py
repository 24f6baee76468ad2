"""Excel can show a negative number by its colour alone. Text has no colour, so it needs the minus sign."""

import re

_SECTION = re.compile(r'(?:"[^"]*"|[\\_*].|[^;])+')
_COLOUR = re.compile(r"\[(?:[a-z]{3,}|color ?\d+|.色)\]", re.I)
_UNSEEN = re.compile(rf'{_COLOUR.pattern}|[_*].|[\\" ]', re.I)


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
