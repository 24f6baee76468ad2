"""This module writes a block's runs as one line of plain text and one line of Markdown."""

import re
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from extraction.content.links import absolute
from extraction.content.outline import (
    BOLD,
    CODE,
    DISPLAYED,
    FOLDED,
    FORMULA,
    ITALIC,
    STRUCK,
    SUBSCRIPT,
    SUPERSCRIPT,
    Block,
    Run,
)
from extraction.content.scripts import shifted
from extraction.escapes import escape_offsets
from retrieval.visible import visible

Cleaner = Callable[[str], str]

_WIDE = "\u2e80-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U000323af“”‘’…—"
_BOTH_WIDE = re.compile(f"[{_WIDE}]{{2}}")
# A line break in the source is no space between Chinese characters, as in a browser.
_WRAPPED = re.compile(rf"\s(?<=[{_WIDE}]\s)(?:(?<=\n)|[^\S\n]*\n)\s*(?=[{_WIDE}])")
_BRACKET = re.compile(r"[\[\]]")
_ACTIVE_IN_FORMULA = re.compile(r"<(?=\S)|\](?=[(:])|`")
_SHIFTS = SUPERSCRIPT | SUBSCRIPT
_OUTER_TILDE = re.compile(r"^\\?~|\\?~$")
_EMPHASIS = BOLD | ITALIC
_VERBATIM = CODE | FORMULA | DISPLAYED
_STARS = {BOLD: "**", ITALIC: "*", _EMPHASIS: "***"}


@dataclass(slots=True)
class Line:
    markdown: str
    text: str


@dataclass(slots=True)
class _Span:
    """A span is a link, some code or plain text. Emphasis goes around a span and never into it."""

    gap: str  # The space before it, if any.
    text: str
    marks: int
    url: str | None


def line_of_block(block: Block, base_url: str | None, *, starts_line: bool = True) -> Line:
    """Do what `line_of` does, with a shortcut for the many blocks that are one plain run."""
    raw, marks, href = block.runs[0]
    # Its white space being collapsed already, this is the quickest test for invisible characters.
    clean: Cleaner = str if block.text.isprintable() else visible
    if len(block.runs) > 1 or marks & ~FOLDED or href is not None:
        return line_of(block.runs, base_url, starts_line=starts_line, clean=clean)
    text = block.text if clean is str and "\n" not in raw.strip() else _collapsed(clean(raw))
    escapes = escape_offsets(text, starts_line=starts_line, has_emphasis=False, has_code=False)
    return Line(_with_backslashes(text, escapes), text)


def line_of(
    runs: Sequence[Run],
    base_url: str | None,
    *,
    emphasis: bool = True,
    starts_line: bool = True,
    clean: Cleaner = visible,
) -> Line:
    spans = _spans(_merged(runs, _VERBATIM | STRUCK | _EMPHASIS * emphasis, clean), base_url)
    marks = 0
    for span in spans:
        marks |= span.marks
    if marks & STRUCK:
        _set_struck_apart(spans)
    text = "".join([span.gap + span.text for span in spans])
    # Found on the whole line, since a tag or a link could be put together from two spans.
    escapes = escape_offsets(
        text, starts_line=starts_line, has_emphasis=bool(marks & _EMPHASIS), has_code=bool(marks & CODE)
    )
    start = 0
    for span in spans:
        start, end = start + len(span.gap), start + len(span.gap) + len(span.text)
        own = escapes and [
            at - start for at in escapes[bisect_left(escapes, start) : bisect_left(escapes, end)]
        ]
        span.text, start = _marked_up(span, own, is_alone=len(spans) == 1), end
    if marks & STRUCK:
        spans = _struck_through(spans)
    return Line(_joined(_emphasised(spans) if marks & _EMPHASIS else spans), text)


def _set_struck_apart(spans: list[_Span]) -> None:
    """Put a space between an old price and the new one, so that they do not read as one number."""
    for before, span in pairwise(spans):
        last, first = before.text[-1], span.text[0]
        if (
            (before.marks ^ span.marks) & STRUCK
            and last.isdigit()
            and (first.isdigit() or _is_price(span.text))
        ):
            span.gap = " "


def _is_price(text: str) -> bool:
    return any(unicodedata.category(character) == "Sc" for character in text[:3])


def _struck_through(spans: list[_Span]) -> list[_Span]:
    """Put struck-out text between tildes, so that it does not read as current."""
    written: list[_Span] = []
    for is_struck, group in groupby(spans, lambda span: span.marks & STRUCK):
        run = list(group)
        written += [_Span(run[0].gap, _joined(run), STRUCK, None)] if is_struck else run
    for before, span, after in zip([None, *written], written, [*written[1:], None], strict=False):
        if span.marks & STRUCK:
            _strike(before, span, after)
    return written


def _strike(before: _Span | None, span: _Span, after: _Span | None) -> None:
    """Tildes around punctuation need a space outside them, and so does a tilde of the page's own."""
    if before and (
        (_is_boundary(span.text[0]) and not _is_boundary(before.text[-1])) or before.text[-1] == "~"
    ):
        span.gap = " "
    if after and ((_is_boundary(span.text[-1]) and not _is_boundary(after.text[0])) or after.text[0] == "~"):
        after.gap = " "
    span.text = f"~~{_OUTER_TILDE.sub('&#126;', span.text)}~~"


def _spans(runs: Sequence[Run], base_url: str | None) -> list[_Span]:
    spans: list[_Span] = []
    gap = ""
    for raw, marks, href in runs:
        if not (core := raw.strip()):
            gap += raw
            continue
        before, _, after = raw.partition(core)
        gap, text = gap + before, _collapsed(core)
        if not spans or ("\n" in gap and _BOTH_WIDE.match(spans[-1].text[-1] + text[0])):
            gap = ""
        url = (
            absolute(href, base_url, mail=True) if href and href[0] != "#" and base_url is not None else None
        )
        spans.append(_Span(" " if gap else "", text, marks, url))
        gap = after
    return spans


def _merged(runs: Sequence[Run], shown: int, clean: Cleaner) -> list[Run]:
    """Neighbours that are styled alike become one, and so does all of a link's text."""
    groups: list[tuple[list[str], int, str | None]] = []
    for text, marks, href in _on_one_line(runs) if any(run[1] & _SHIFTS for run in runs) else runs:
        marks &= shown
        if groups and groups[-1][2] == href and (href or groups[-1][1] == marks):
            groups[-1][0].append(text)
            groups[-1] = (groups[-1][0], groups[-1][1] & marks, href)
        else:
            groups.append(([text], marks, href))
    return [(clean("".join(texts)), marks, href) for texts, marks, href in groups]


def _on_one_line(runs: Sequence[Run]) -> Iterator[Run]:
    around = None  # The link that the text before is in. An exponent within a link is not a note's mark.
    for (shift, href), group in groupby(runs, lambda run: (run[1] & _SHIFTS, run[2])):
        if not shift:
            around = href
            yield from group
            continue
        parts = list(group)
        text, is_link = "".join([run[0] for run in parts]), href not in (None, around)
        yield shifted(text, is_raised=bool(shift & SUPERSCRIPT), is_link=is_link), parts[0][1], href


def _collapsed(text: str) -> str:
    return " ".join((_WRAPPED.sub("", text) if "\n" in text and not text.isascii() else text).split())


def _marked_up(span: _Span, escapes: list[int], *, is_alone: bool) -> str:
    text = span.text
    if span.marks & FORMULA:
        return _formula(text, span.marks)
    if span.url and ("[" in text or "]" in text):
        escapes = [*escapes, *(match.start() for match in _BRACKET.finditer(text))]
    if text[-1] == "\\" and (span.url or span.marks or not is_alone):  # It would disarm the markup after it.
        escapes = [*escapes, len(text) - 1]
    written = _code(text) if span.marks & CODE else _with_backslashes(text, escapes)
    return f"[{written}]({span.url.replace('(', '%28').replace(')', '%29')})" if span.url else written


def _with_backslashes(text: str, offsets: list[int]) -> str:
    if not offsets:
        return text
    return "\\".join([text[start:end] for start, end in pairwise([0, *sorted(set(offsets)), len(text)])])


def _code(text: str) -> str:
    if "`" not in text:
        return f"`{text}`"
    ticks = "`" * (max(map(len, re.findall("`+", text))) + 1)
    return f"{ticks} {text} {ticks}"


def _formula(tex: str, marks: int) -> str:
    """Put TeX between dollars, adding spaces (which TeX ignores) where it could open a tag or a link."""
    dollars = "$$" if marks & DISPLAYED else "$"
    return (
        dollars
        + _ACTIVE_IN_FORMULA.sub(lambda found: "'" if found[0] == "`" else f"{found[0]} ", tex)
        + dollars
    )


def _joined(spans: list[_Span]) -> str:
    """Join the spans so that no two read as one construct, such as an image or a longer run of backticks."""
    written = [span.text for span in spans[:1]]
    for before, span in pairwise(spans):
        if not span.gap and before.text[-1] == "!" and span.text[0] == "[":
            written[-1] = written[-1][:-1] + "\\!"
        are_both_code = before.text[-1] == span.text[0] == "`" and before.marks & CODE
        written += (" " if are_both_code else span.gap, span.text)
    return "".join(written)


def _emphasised(spans: list[_Span]) -> list[_Span]:
    groups = [list(group) for _, group in groupby(spans, lambda span: span.marks & _EMPHASIS)]
    whole = [_Span(group[0].gap, _joined(group), group[-1].marks, None) for group in groups]
    for index, span in enumerate(whole):
        if stars := _STARS.get(span.marks & _EMPHASIS):
            before = span.gap or (whole[index - 1].text[-1] if index else " ")
            after = (whole[index + 1].gap or whole[index + 1].text[0]) if index + 1 < len(whole) else " "
            span.text = _starred(span.text, stars, before, after)
    return whole


def _starred(inner: str, stars: str, before: str, after: str) -> str:
    """CommonMark sees no emphasis between punctuation and a letter, as in `**注意：**请`."""
    core = inner if _is_boundary(after) else inner.rstrip("，。：；！？、")
    if not core or before == "*" or core[-1] in " \\":
        return inner
    opens = _is_boundary(before) or not _is_boundary(core[0])
    closes = _is_boundary(after) or core != inner or not _is_boundary(core[-1])
    return f"{stars}{core}{stars}{inner[len(core) :]}" if opens and closes else inner


def _is_boundary(character: str) -> bool:
    return character == " " or unicodedata.category(character)[0] in "PS"
