"""This module finds where page text needs a backslash so that Markdown does not read it as markup."""

import re

_ALWAYS = re.compile(
    r"""\\(?=[!-/:-@\[-`{-~])
    | <(?=[A-Za-z/!?]|[^\s<>@]{1,64}@)
    | &(?=\#?\w{1,32};)
    | \](?=\()
    | ~(?=~)""",
    re.X,
)
# The match ends just before the character to escape.
_OPENS_A_BLOCK = re.compile(
    r"""(?=\#{1,6}(?:\ |$) | > | [-+*](?:\ |$) | ``` | =+$ | [*_][*_\ ]+$ | [|:\ ]*-[-|:\ ]*$ | \[(?:[^\]]*$|.*\]:))
    | \d{1,9}(?=[.)](?:\ |$))""",
    re.X,
)
_STAR = re.compile(r"(?<! )\*|\*(?! )")
_ANY_STAR = re.compile(r"\*")
_UNDERSCORES = re.compile(r"_+")
_BACKTICK = re.compile("`")


def escape_offsets(text: str, *, starts_line: bool, has_emphasis: bool, has_code: bool) -> list[int]:
    offsets = {opening.end()} if starts_line and (opening := _OPENS_A_BLOCK.match(text)) else set()
    # Looking for a character is far quicker than any pattern.
    if "\\" in text or "<" in text or "&" in text or "](" in text or "~~" in text:
        offsets.update(match.start() for match in _ALWAYS.finditer(text))
    if "*" in text:
        offsets.update(_paired(_ANY_STAR if has_emphasis else _STAR, text, has_emphasis))
    if "`" in text:
        offsets.update(_paired(_BACKTICK, text, has_code))
    if "_" in text:
        offsets.update(_underscores(text, has_emphasis or has_code))
    return sorted(offsets)


def _paired(delimiter: re.Pattern[str], text: str, has_partner: bool) -> list[int]:
    """Return the offsets of delimiters that could pair up. One alone, as in `2*3`, marks nothing."""
    offsets = [match.start() for match in delimiter.finditer(text)]
    return offsets if has_partner or len(offsets) > 1 else []


def _underscores(text: str, has_markup: bool) -> list[int]:
    """Return the offsets of underscores that could pair up. Those in `snake_case` cannot."""
    runs = [
        range(*match.span())
        for match in _UNDERSCORES.finditer(text)
        if not (
            text[match.start() - 1 : match.start()].isalnum()
            and text[match.end() : match.end() + 1].isalnum()
        )
    ]
    return [offset for run in runs for offset in run] if has_markup or len(runs) > 1 else []
