"""This module reads the headings, sentences, list items and table rows of a text, with their offsets."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from extraction.formats.plain_markdown import plain_text
from retrieval.passages import PASSAGE_SIZE, sentence_spans
from search.answers.citations import MARK

Span = tuple[int, int]

_BULLET = r"[ \t]*(?:[-*+•][ \t]|\d{1,2}[.)][ \t]|\d{1,2}、)"
_BLOCK = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})[^`\n]*\n(?P<code>(?s:.*?))(?:^[ \t]*(?P=fence)|\Z)"
    r"|^(?:#{1,6}[ \t]+(?P<hashed>.+)|(?P<ruled>\w.{0,200})\n[=~^-]{3,}$|\*\*(?P<bold>[^*\n。]{1,80})(?<!\.)\*\*$)"
    r"|^(?P<table>\|.*(?:\n\|.*)+)"
    rf"|^(?P<prose>(?P<bullet>{_BULLET})?.*\S.*(?:\n(?!{_BULLET}|[ \t]*(?:[#|]|```|\*\*)|.*\n[=~^-]{{3,}}$).*\S.*)*)",
    re.MULTILINE,
)
_ROW = re.compile(r"^(?![ :|-]+$).+", re.MULTILINE)
_CELL_EDGE = re.compile(r"(?<!\\)\|")
# Engines put a date before a snippet, and an ellipsis wherever they cut it.
_UNCUT = re.compile(
    r"(?:^[A-Z][a-z]{2} \d\d?, \d{4}\b)?(?:\s*(?:\.{3}|…)[\s.…]*)?((?:(?!\.{3}|…).)*)", re.DOTALL
)
_QUESTION_END = re.compile(r"[?？][\s*_]*\Z")
_STRUCK = re.compile(r"(?<![~`])~~[^~`\s][^~`]*~~(?!~)")
_ANSWER_LABEL = re.compile(r"^(?:A\d*|答|Answer)\s?[:：]\s*")


class LineRole(Enum):
    HEADING = auto()
    QUESTION = auto()  # A heading or a sentence that asks something.
    SENTENCE = auto()
    ITEM = auto()  # A sentence in a list, or a line of code.
    ROW = auto()


@dataclass(frozen=True, slots=True)
class OutlineLine:
    role: LineRole
    text: str  # Without markup, and on one line.
    start: int
    end: int
    cells: Sequence[tuple[str, str]] = ()  # A row's, each after its column's name.


def snippet_lines(snippet: str) -> Iterator[OutlineLine]:
    for piece in _UNCUT.finditer(snippet):
        yield from _sentences(snippet, piece.span(1), LineRole.SENTENCE)


def markdown_lines(markdown: str, regions: Sequence[Span]) -> Iterator[OutlineLine]:
    """Yield the lines that lie in the regions, and the heading before each region."""
    heading = None
    for block in _BLOCK.finditer(markdown):
        parts = [(max(start, block.start()), min(end, block.end())) for start, end in regions]
        parts = [(start, end) for start, end in parts if start < end]
        if block["hashed"] or block["ruled"] or block["bold"]:
            heading = block
        if heading and parts:
            text = _plain(heading["hashed"] or heading["ruled"] or heading["bold"]).rstrip(" ¶#")
            yield OutlineLine(
                LineRole.QUESTION if _QUESTION_END.search(text) else LineRole.HEADING, text, *heading.span()
            )
            heading = None
        for part in parts:
            yield from _block_lines(block, part)


def _block_lines(block: re.Match[str], part: Span) -> Iterator[OutlineLine]:
    if block["table"]:
        yield from _rows(block, part)
    elif block["prose"]:
        yield from _sentences(block.string, part, LineRole.ITEM if block["bullet"] else LineRole.SENTENCE)
    elif block["code"]:
        for line in _ROW.finditer(
            block.string, max(part[0], block.start("code")), min(part[1], block.end("code"))
        ):
            yield OutlineLine(LineRole.ITEM, _without_marks(line[0]), *line.span())


def _sentences(source: str, part: Span, role: LineRole) -> Iterator[OutlineLine]:
    offset, spans = part[0], list[Span]()
    for start, end in sentence_spans(source[offset : part[1]]):
        # A full stop inside `code` ends no sentence.
        so_far = source[offset + spans[-1][0] : offset + start] if spans else ""
        is_in_code = so_far.count("`") % 2 and len(so_far) < PASSAGE_SIZE
        spans.append((spans.pop()[0] if is_in_code else start, end))
    for start, end in spans:
        text = _ANSWER_LABEL.sub("", _plain(source[offset + start : offset + end]))
        if any(map(str.isalnum, text)):
            yield OutlineLine(
                LineRole.QUESTION if _QUESTION_END.search(text) else role, text, offset + start, offset + end
            )


def _rows(table: re.Match[str], part: Span) -> Iterator[OutlineLine]:
    """Each cell is given its column's name, without which a row is a string of bare values."""
    header, *rows = _ROW.finditer(table.string, *table.span())
    names = _cells(header[0])
    for row in rows:
        if row.end() > part[0] and row.start() < part[1]:
            cells = _cells(row[0])
            named = list(zip([*names, *[""] * len(cells)], cells, strict=False))
            text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)
            yield OutlineLine(LineRole.ROW, text, *row.span(), named)


def _cells(row: str) -> list[str]:
    return [_plain(cell) for cell in _CELL_EDGE.split(row.strip().removeprefix("|"))]


def _plain(markdown: str) -> str:
    return _without_marks(plain_text(_STRUCK.sub("", " ".join(markdown.split()))))


def _without_marks(text: str) -> str:
    """A page's own footnote marks would pass for the answer's citations."""
    return " ".join(MARK.sub("", text).split())
