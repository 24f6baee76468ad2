"""This module puts lines of Arabic, Hebrew and other right-to-left scripts in the order in which they are read.

PDFium turns each word round, but it also turns the letters of a ligature, and leaves words, figures and
punctuation in an order that depends on how they were drawn.
"""

import re
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from extraction.formats.pdf.characters import BREAK, SPACE, TOUCHING, Glyphs, letters_of, steps, stretches

_LETTERS = "\u0590-\u05ff\u0620-\u065f\u066e-\u06d3\u06d5-\u06ef\u06fa-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(f"[{_LETTERS}]")
_LEFT_TO_RIGHT = re.compile(f"[^\\W\\d_{_LETTERS}]")
_WORD = re.compile(f"[{_LETTERS}]{{2,}}")
_PART = re.compile(f"[{_LETTERS}]+|[^\\W{_LETTERS}]+(?:[-.,:/٫٬][^\\W{_LETTERS}]+)*|.", re.S)
_IN_ORDER = re.compile("ل[اأإآ]|ا?لله")  # PDFium spells these out rightly if the font names them as one sign.
_BRACKETS = {sign: pair for pair in ("()", "[]", "{}", "«»") for sign in pair}
_SPACE = 0.1  # In heights of a line.
_BACKWARD = 1.5  # Points. Kerning moves no letter so far back.


class _Part(NamedTuple):
    start: int
    end: int
    left: float
    right: float
    text: str


def is_right_to_left(text: str) -> bool:
    count = 0 if text.isascii() else len(RIGHT_TO_LEFT.findall(text))
    return bool(count) and count >= len(_LEFT_TO_RIGHT.findall(text))


def in_logical_order(glyphs: Glyphs) -> Glyphs:
    letters = letters_of(glyphs)
    if not RIGHT_TO_LEFT.search(letters):
        return glyphs
    is_whole_page = is_right_to_left(letters)
    is_new_line = (glyphs["before"][1:] == BREAK) | (np.abs(steps(glyphs)[1]) > 0.9)
    for start, end in stretches(is_new_line):
        if RIGHT_TO_LEFT.search(text := letters[start:end]):
            line = glyphs[start:end]
            _mend_ligatures(line, text)
            _mend_backward_words(line, text)
            line[:] = _reordered(line, text, from_right=_starts_at_right(line, text, is_whole_page))
    return glyphs


def _starts_at_right(line: Glyphs, text: str, is_whole_page: bool) -> bool:
    """A line that is mostly Latin still follows its page, unless it is Latin at both ends."""
    places = sorted((n for n, letter in enumerate(text) if letter.isalpha()), key=line["left"].__getitem__)
    ends = "".join(text[place] for place in places[:1] + places[-1:])
    return is_right_to_left(text) or (is_whole_page and bool(RIGHT_TO_LEFT.search(ends)))


def _mend_backward_words(line: Glyphs, text: str) -> None:
    """PDFium does not turn a word whose letters are each named by the file, as Chromium names them."""
    middles = (line["left"] + line["right"]) / 2
    for span in stretches(line["before"][1:] != TOUCHING):
        for word in _WORD.finditer(text, *span):
            places = np.arange(*word.span())
            is_letter = [letter.isalpha() for letter in word[0]]
            if (np.diff(middles[places[is_letter]]) > _BACKWARD).any():
                before = line["before"][places]
                line[places] = line[places[np.argsort(-middles[places], kind="stable")]]
                line["before"][places] = before


def _mend_ligatures(line: Glyphs, text: str) -> None:
    for start, end in stretches((np.diff(line["left"]) != 0) | (np.diff(line["right"]) != 0)):
        letters = text[start:end]
        if end - start > 1 and RIGHT_TO_LEFT.match(letters) and not _IN_ORDER.fullmatch(letters):
            line["code"][start:end] = line["code"][start:end][::-1].copy()


def _reordered(line: Glyphs, text: str, *, from_right: bool) -> Glyphs:
    lefts, rights = line["left"].tolist(), line["right"].tolist()
    height = float(np.max(line["bottom"] - line["top"]))
    parts = [
        _Part(*found.span(), min(lefts[slice(*found.span())]), max(rights[slice(*found.span())]), found[0])
        for word in stretches(line["before"][1:] != TOUCHING)
        for found in _PART.finditer(text, *word)
    ]
    parts.sort(key=lambda part: part.left + part.right, reverse=from_right)
    spaces = [BREAK, *(_between(one, other, line, height) for one, other in pairwise(parts))]
    _turn_opposed(parts, spaces, from_right=from_right)
    for part, space, following in zip(parts, spaces, [*spaces[1:], BREAK], strict=True):
        line["before"][part.start] = space
        # Writers and PDFium each may have mirrored a bracket, so the side on which it touches a word decides.
        if part.text in _BRACKETS and bool(space) != bool(following):
            line["code"][part.start] = ord(_BRACKETS[part.text][not space])
    line["is_ordered"] = True
    return line[[place for part in parts for place in range(part.start, part.end)]]


def _between(one: _Part, other: _Part, line: Glyphs, height: float) -> int:
    gap = max(one.left - other.right, other.left - one.right)
    if gap > height:
        return BREAK
    are_words = RIGHT_TO_LEFT.match(one.text) and RIGHT_TO_LEFT.match(other.text)
    if are_words and one.end == other.start:
        return int(line["before"][other.start])
    return SPACE if gap > _SPACE * height else TOUCHING


def _turn_opposed(parts: list[_Part], spaces: list[int], *, from_right: bool) -> None:
    """Turn round each phrase that runs against its line, such as an English name in Arabic."""
    own, opposed = (RIGHT_TO_LEFT, _LEFT_TO_RIGHT) if from_right else (_LEFT_TO_RIGHT, RIGHT_TO_LEFT)
    fences = np.cumsum([bool(own.search(p.text)) or s == BREAK for p, s in zip(parts, spaces, strict=True)])
    for _, group in groupby(range(len(parts)), fences.__getitem__):
        places = list(group)
        if words := [place for place in places if opposed.search(parts[place].text)]:
            start, end = words[0], words[-1] + 1
            if from_right and start - 1 in places and parts[start - 1].text[0].isdigit():
                start -= 1  # The figure of "Windows 11" stands to the right of its word.
            parts[start:end] = parts[start:end][::-1]
            spaces[start + 1 : end] = spaces[start + 1 : end][::-1]
