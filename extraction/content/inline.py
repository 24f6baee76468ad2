"""A block's runs as one line of plain text, and as one line of Markdown."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from extraction.content.escapes import escape_offsets
from extraction.content.links import absolute
from extraction.content.outline import BOLD, CODE, DISPLAYED, FORMULA, ITALIC, SUPERSCRIPT, Run
from retrieval.visible import visible

_WIDE = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af“”‘’…—"
_BOTH_WIDE = re.compile(f"[{_WIDE}]{{2}}")
# A line break in the source is no space between Chinese characters, as in a browser.
_WRAPPED = re.compile(rf"(?<=[{_WIDE}])[^\S\n]*\n\s*(?=[{_WIDE}])")
_ACTIVE_IN_FORMULA = re.compile(r"<(?=\S)|\](?=[(:])|`")
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_EXPONENT = re.compile(r"[+\-−]?\d{1,3}")
_STARS = {0: "", BOLD: "**", ITALIC: "*", BOLD | ITALIC: "***"}
_SHOWN = BOLD | ITALIC | CODE | FORMULA | DISPLAYED


class Line(NamedTuple):
    markdown: str
    text: str


class _Span(NamedTuple):
    start: int
    end: int
    marks: int
    url: str | None


class _Piece(NamedTuple):
    gap: str
    markdown: str
    emphasis: int


def line_of(runs: Sequence[Run], base_url: str, *, emphasis: bool = True, opening: str = "") -> Line:
    """After an `opening`, such as a heading's, nothing can start a block."""
    if len(runs) == 1 and not runs[0][1] and runs[0][2] is None:  # Most lines, by a shorter way.
        text = _collapsed(visible(runs[0][0]))
        escapes = escape_offsets(text, starts_line=not opening, has_emphasis=False, has_code=False)
        return Line(opening + (_escaped(text, 0, len(text), escapes, None) if escapes else text), text)
    text, spans = _spans(runs, base_url, _SHOWN if emphasis else _SHOWN & ~(BOLD | ITALIC))
    marks = 0
    for span in spans:
        marks |= span.marks
    escapes = escape_offsets(
        text, starts_line=not opening, has_emphasis=bool(marks & (BOLD | ITALIC)), has_code=bool(marks & CODE)
    )
    return Line(opening + _emphasised(list(_pieces(text, spans, escapes))), text)


def _spans(runs: Sequence[Run], base_url: str, shown: int) -> tuple[str, list[_Span]]:
    """The text with its white space collapsed, and the stretches of it that are styled alike."""
    parts: list[str] = []
    spans: list[_Span] = []
    gap, length = "", 0
    for (marks, href), group in groupby(runs, lambda run: (run[1] & shown, run[2])):
        raw = visible("".join(map(_written, group)))
        if not (core := raw.strip()):
            gap += raw
            continue
        gap += raw[: len(raw) - len(raw.lstrip())]
        if parts and gap and not ("\n" in gap and _BOTH_WIDE.match(parts[-1][-1] + core[0])):
            parts.append(" ")
            length += 1
        parts.append(_collapsed(core))
        url = absolute(href, base_url, mail=True) if href and href[0] != "#" else None
        spans.append(_Span(length, length := length + len(parts[-1]), marks, url))
        gap = raw[len(raw.rstrip()) :]
    return "".join(parts), spans


def _collapsed(text: str) -> str:
    return " ".join((_WRAPPED.sub("", text) if "\n" in text and not text.isascii() else text).split())


def _written(run: Run) -> str:
    """10<sup>3</sup> is not 103."""
    text, marks, href = run
    return (
        text.translate(_RAISED)
        if marks & SUPERSCRIPT and href is None and _EXPONENT.fullmatch(text)
        else text
    )


def _pieces(text: str, spans: list[_Span], escapes: list[int]) -> Iterator[_Piece]:
    """Links, code and plain stretches: all that emphasis goes around and never into."""
    end = 0
    for (url, code, _), group in groupby(spans, lambda s: (s.url, s.marks & CODE, s.url is None and s.marks)):
        members = list(group)
        first, last = members[0], members[-1]
        gap, end = text[end : first.start], last.end
        if first.marks & FORMULA:
            yield _Piece(gap, _formula(text[first.start : end], first.marks), 0)
            continue
        written = _code(text[first.start : end]) if code else _escaped(text, first.start, end, escapes, url)
        target = url and url.replace("(", "%28").replace(")", "%29")
        yield _Piece(
            gap, f"[{written}]({target})" if url else written, first.marks & last.marks & (BOLD | ITALIC)
        )


def _escaped(text: str, start: int, end: int, escapes: list[int], url: str | None) -> str:
    offsets = escapes[bisect_left(escapes, start) : bisect_left(escapes, end)]
    if url:
        offsets += [start + match.start() for match in re.finditer(r"[\[\]]", text[start:end])]
    # Markup may come next, and a backslash would disarm it.
    if text[end - 1] == "\\" and (url or end < len(text) or start):
        offsets.append(end - 1)
    cuts = [start, *sorted(set(offsets)), end]
    return "\\".join([text[a:b] for a, b in zip(cuts, cuts[1:], strict=False)])


def _code(text: str) -> str:
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    pad = " " if "`" in (text[0], text[-1]) else ""
    return f"{ticks}{pad}{text}{pad}{ticks}"


def _formula(tex: str, marks: int) -> str:
    """TeX ignores spaces, and with them it cannot open a tag or a link."""
    dollars = "$$" if marks & DISPLAYED else "$"
    return dollars + _ACTIVE_IN_FORMULA.sub(lambda m: "'" if m[0] == "`" else f"{m[0]} ", tex) + dollars


def _emphasised(pieces: list[_Piece]) -> str:
    groups = [_joined(list(group)) for _, group in groupby(pieces, lambda piece: piece.emphasis)]
    written = [" "]
    for index, (gap, inner, emphasis) in enumerate(groups, 1):
        after = (groups[index].gap or groups[index].markdown)[0] if index < len(groups) else " "
        inner = _starred(inner, _STARS[emphasis], (gap or written[-1])[-1], after) if emphasis else inner
        _append(written, gap + inner)
    return "".join(written[1:])


def _joined(pieces: list[_Piece]) -> _Piece:
    written = [pieces[0].markdown]
    for piece in pieces[1:]:
        _append(written, piece.gap + piece.markdown)
    return pieces[0]._replace(markdown="".join(written))


def _append(written: list[str], markdown: str) -> None:
    """Keeps two neighbours from reading as one construct: an image, or a longer run of backticks."""
    last = written[-1]
    if last[-1] == "!" and markdown[0] == "[":
        written[-1] = last[:-1] + "\\!"
    written.append(f" {markdown}" if last[-1] == markdown[0] == "`" and last[-2:] != "\\`" else markdown)


def _starred(inner: str, stars: str, before: str, after: str) -> str:
    """CommonMark sees no emphasis between punctuation and a letter, as in `**注意：**请`."""
    core = inner if _is_boundary(after) else inner.rstrip("，。：；！？、")
    if not core or before == "*" or core[-1].isspace() or (core[-1] == "\\" and core[-2:] != "\\\\"):
        return inner
    opens = _is_boundary(before) or not _is_boundary(core[0])
    closes = _is_boundary(after) or core != inner or not _is_boundary(core[-1])
    return f"{stars}{core}{stars}{inner[len(core) :]}" if opens and closes else inner


def _is_boundary(character: str) -> bool:
    return character == " " or unicodedata.category(character)[0] in "PS"
