"""This module joins lines into paragraphs where only the edge of the column broke them."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise

from extraction.formats.pdf.columns import MIN_COLUMN_EMS, PrintedLine
from extraction.formats.sections import Written
from extraction.metadata.strings import weight
from retrieval.chinese import HAN, KANA

_UNSPACED = f"[{HAN}{KANA}\u3000-\u303f\uff00-\uffef]"
_IS_UNSPACED = re.compile(_UNSPACED)
_STRAY_SPACE = re.compile(f"(?<={_UNSPACED}) (?={_UNSPACED})")
_ITEM = re.compile(
    r"[•●■◆▪◦※☐☒☑]|\[\d+\] |\d{1,2}(?:\. (?![a-z])|、)"
    r"|[一二三四五六七八九十]+、|[(（][一二三四五六七八九十]+[)）]|第.{1,5}[條条] "
    r"|(?:Figure|Fig\.|Table|[图圖表]) ?\d+ ?[:：|]"
)
_SECTION_NUMBER = re.compile(r"\d+(?:\.\d+)*\.? |第.{1,3}[章節节]|[一二三四五六七八九十壹貳參]、")
_SENTENCE_END = re.compile(r"[.!?:。！？：；][\"”」』)）]?$")
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_BROKEN_WORD = re.compile(r"([a-zA-ZÀ-ɏ-]+)-$")


@dataclass
class Paragraph:
    size: float
    breaks: int  # Newlines before it.
    pieces: list[tuple[int, str]] = field(default_factory=list)  # Each line's page and text.
    lines: list[PrintedLine] = field(default_factory=list)
    table: Written | None = None  # A table has no size, so that it is never taken for a heading.

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.pieces)

    def is_large(self, body_size: float) -> bool:
        if self.size < 1.08 * body_size or len(self.pieces) > 4 or self.breaks < 2:
            return False
        text = self.text
        return 3 < weight(text) < 250 and not text.endswith(("。", ",", "，")) and bool(_WORD.search(text))


def headings_among(paragraphs: list[Paragraph], size: float) -> list[bool]:
    """Large lines in a row, such as a paper's authors and addresses, head nothing."""
    return [
        part.is_large(size)
        and (
            not after.is_large(size)
            or after.size < 0.95 * part.size
            or bool(_SECTION_NUMBER.match(part.text))
        )
        for part, after in pairwise(paragraphs)
    ] + [False] * bool(paragraphs)


def body_size(pages: list[list[PrintedLine]]) -> float:
    sizes: Counter[float] = Counter()
    for lines in pages:
        for line in lines:
            sizes[round(line.size, 1)] += 0 if line.table else len(line.text)
    return max(sizes, key=sizes.__getitem__, default=0)


def paragraphs_of(pages: list[list[PrintedLine]]) -> list[Paragraph]:
    placed = [(page, line) for page, lines in enumerate(pages) for line in lines]
    lines = [line for _, line in placed]
    words = set(_WORD.findall(" ".join(_inner(line.text) for line in lines).lower()))
    leading, size = _usual_leading(lines), body_size(pages)
    paragraphs: list[Paragraph] = []
    for index, (page, line) in enumerate(placed):
        if line.table:
            paragraphs.append(Paragraph(0, 2, [(page, line.text)], [line], line.table))
            continue
        text = line.text if line.has_cells or line.size > 1.05 * size else _closed_up(line.text)
        if index and _continues(lines[max(0, index - 2) : index + 1], leading, size):
            last_page, last = paragraphs[-1].pieces[-1]
            paragraphs[-1].pieces[-1] = last_page, _ready_to_join(last, text, words)
        else:
            is_next_row = index and line.has_cells and lines[index - 1].has_cells and not paragraphs[-1].table
            paragraphs.append(Paragraph(line.size, breaks=1 if is_next_row else 2))
        paragraphs[-1].pieces.append((page, text))
        paragraphs[-1].lines.append(line)
    return paragraphs


def cell_text(lines: list[PrintedLine]) -> str:
    """Join the lines of a table's cell. A space follows one that ends early, and parts two figures."""
    widest = max(line.right - line.left for line in lines)
    texts = [_closed_up(line.text) for line in lines]
    for number, (line, following) in enumerate(pairwise(lines)):
        ends_early = line.right - line.left < widest - 1.5 * line.size and not line.text.endswith("-")
        is_apart = ends_early or (line.text[-1].isdigit() and following.text[0].isdigit())
        texts[number] = (
            f"{texts[number]} " if is_apart else _ready_to_join(texts[number], following.text, set())
        )
    return "".join(texts)


def _inner(text: str) -> str:
    """Drop a line's first and last words, which may be halves of hyphenated ones."""
    return text.partition(" ")[2].rpartition(" ")[0]


def _closed_up(text: str) -> str:
    """Justified Chinese can be spread so far that every character seems a word."""
    closed, count = _STRAY_SPACE.subn("", text)
    return closed if 3 * count > len(closed) else text


def _usual_leading(lines: list[PrintedLine]) -> float:
    steps = Counter(
        round((b.y - a.y) / a.size, 1) for a, b in pairwise(lines) if 0.8 < (b.y - a.y) / a.size < 3
    )
    return max(steps, key=steps.__getitem__, default=1.2)


def _continues(recent: list[PrintedLine], leading: float, body_size: float) -> bool:
    *_, last, line = recent
    em, step = last.size, line.y - last.y
    if last.has_cells or line.has_cells or abs(line.size - em) > 0.06 * em or _ITEM.match(line.text):
        return False
    if step > 1.25 * max(leading, 1.2) * em:
        return False
    ended = bool(_SENTENCE_END.search(last.text))
    if not last.column_width:
        return not ended  # Vertical or turned text.
    width = last.right - last.left
    if width < MIN_COLUMN_EMS * em or width < 0.5 * last.column_width:
        return False
    if step <= 0:  # A new column or page.
        return not ended and width > 0.7 * last.column_width
    if em > 1.2 * body_size:
        return not ended  # A title is broken wherever it looks best.
    if ended and line.left - last.left > 0.7 * em:
        return False
    edge = max(other.right for other in recent if other.column_width == last.column_width or other is line)
    return edge - last.right < _first_word_width(line) + (1 if ended else 2) * em


def _first_word_width(line: PrintedLine) -> float:
    word = _IS_UNSPACED.split(line.text.partition(" ")[0], maxsplit=1)[0]
    return line.size * max(1, 0.55 * len(word))


def _ready_to_join(text: str, following: str, words: set[str]) -> str:
    if broken := _BROKEN_WORD.search(text[-40:]):
        return text if _is_compound(broken[1], following, words) else text[:-1]
    is_tight = text.endswith(("-", "–", "—", "/")) and not text[-2:].startswith(" ")
    return text if is_tight or _IS_UNSPACED.search(text[-1] + following[0]) else f"{text} "


def _is_compound(head: str, following: str, words: set[str]) -> bool:
    word = _WORD.match(following)
    if not word or (word[0][0].isupper() and not head.isupper()):
        return True
    head, tail = head.lower(), word[0].lower()
    if head + tail in words:
        return False
    are_both_words = min(len(head), len(tail)) > 2 and {head, tail} <= words
    return f"{head}-{tail}" in words or "-" in head or are_both_words
