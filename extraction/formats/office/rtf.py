"""This module reads RTF. Alone, anydoc would show hidden and deleted text, and flatten 10⁵ to 105."""

import re

from extraction.document import Document, Omission, Unreadable
from extraction.formats.office.writing import LEVEL, LOWERED, RAISED, flowing_document, parsed

# Each pattern passes over escaped signs first, so that the text `\\v` is not taken for a control word.
_HIDDEN = re.compile(rb"\\[\\{}]|\\(v|deleted)(?![a-z])")
_SCOPE = re.compile(rb"\\[\\{}]|[{}]|\\(super|sub|nosupersub|plain)(?![a-z])\d* ?")
# An item's label is stored as it is shown, before the control word that names its list.
_ITEM = re.compile(rb"\{\\listtext([^{}]{0,1000})\}((?:(?!\\par\b).){0,1000}?)\\ls\d+ ?", re.S)
_BULLET = re.compile(rb"(?: o|[ \d]\\'[0-9a-f]{2}|\\bullet ?)\s*\\tab ?\Z")
_SIGN = re.compile(rb"\\u(-?\d+)")
_DECIMAL = re.compile(rb" \d+\.\\tab ?\Z")
# A phonetic guide is a field that overstrikes its character: EQ \o\ad(\s\up 9(guide),character).
_OVERSTRUCK = re.compile(
    rb"\{\\field\{\\\*\\fldinst[ {]+EQ [^{}]{0,1000}\),([^{}(),]{1,200})\)\}+(?=\{\\fldrslt)"
)
_SHIFTS = {b"super": RAISED, b"sub": LOWERED}
_LEFT_OUT = {
    "comments": rb"\\annotation\b",
    "embedded": rb"\\objdata\b",
    "form_fields": rb"FORMCHECKBOX|FORMDROPDOWN",
    "phonetic_guides": rb"\bEQ [^{}]{0,200}\\o",
    "pictures": rb"\\pict\b",
    "running_heads": rb"\{\\(?:header|footer)[lrf]?\b",
}


def read_rtf(body: bytes) -> Document:
    if not body.rstrip(b"\0\x1a \r\n").endswith(b"}"):
        raise Unreadable("damaged_file")
    omissions = [Omission(code) for code, pattern in _LEFT_OUT.items() if re.search(pattern, body)]
    body = _HIDDEN.sub(
        lambda word: rb"\strike" if word[1] else word[0], body
    )  # The writer drops struck text.
    body = _OVERSTRUCK.sub(lambda field: b"{%s}%s" % (field[1], field[0]), _ITEM.sub(_labelled, body))
    if rb"\super" in body or rb"\sub" in body:
        body = _with_shifts_marked(body)
    return flowing_document(parsed(body, "rtf"), omissions)


def _labelled(item: re.Match[bytes]) -> bytes:
    """Make a label ordinary text, unless anydoc gets it right: a bullet, or a plain number outside a table."""
    label, rest = item.groups()
    signs = [chr(int(code) % 0x10000) for code in _SIGN.findall(label)]
    is_bullet = not any(map(str.isalnum, signs)) and len(signs) < 2 and _BULLET.search(label)
    if is_bullet or (_DECIMAL.search(label) and rb"\intbl" not in label + rest):
        return item[0]
    return b"{%s}%s{}" % (label, rest)


def _with_shifts_marked(body: bytes) -> bytes:
    """A shift lasts until its group closes, or until a control word ends it."""
    shifts = [LEVEL]

    def marked(token: re.Match[bytes]) -> bytes:
        before = shifts[-1]
        if token[1]:
            shifts[-1] = _SHIFTS.get(token[1], LEVEL)
        elif token[0] == b"{":
            shifts.append(before)
        elif token[0] == b"}" and len(shifts) > 1:
            shifts.pop()
        if shifts[-1] == before:
            return token[0]
        mark = rb"{\uc0\u%d }" % (ord(shifts[-1]) - 0x10000)
        return token[0] + mark if before == LEVEL else mark + token[0]

    return _SCOPE.sub(marked, body)
