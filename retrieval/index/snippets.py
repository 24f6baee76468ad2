"""This module chooses the passage of a section that matches a question, and what a result shows of it."""

from collections.abc import Callable, Iterator

from retrieval.index.layout import Piece
from retrieval.index.sections import Section
from retrieval.index.terms import IndexQuestion
from retrieval.passages import PASSAGE_SIZE, Passage, best_passages

_ENOUGH_WORDS = 0.4  # With less coverage than this, words cannot say where in a paragraph the match is.

Coverage = Callable[[str], float]


def narrowed(section: Section, piece: Piece, question: IndexQuestion, coverage: Coverage) -> Piece:
    """Return the best row of several, or the best run of sentences in a paragraph that was cut into passages."""
    if piece.header:
        return max(rows_in(section, piece), key=lambda row: coverage(section.in_context(row)))
    start = section.text.rfind("\n", 0, piece.start) + 1
    line = section.text[start:].partition("\n")[0]
    is_cut = len(line.encode()) > PASSAGE_SIZE and piece.end <= start + len(line)
    if not is_cut or coverage(section.in_context(piece)) < _ENOUGH_WORDS:
        return piece
    [best] = best_passages(question.terms, line, 1)
    return piece._replace(start=start + best.start, end=start + best.end)


def snippet(section: Section, piece: Piece, coverage: Coverage) -> Passage:
    """Return the passage with its neighbours, or the row under its header. Offsets are in the document."""
    if piece.header:
        rows = _rows_like(section, piece, coverage)
        text = "\n".join([piece.header, *(section.text[row.start : row.end] for row in rows)])
        return Passage(text, section.start + rows[0].start, section.start + rows[-1].end, 0)
    start, end = piece.start, piece.end
    for later in (each for each in section.pieces if each.end > piece.end):
        if later.header or _size(section, start, later.end) > PASSAGE_SIZE:
            break
        end = later.end
    for earlier in (each for each in reversed(section.pieces) if each.start < piece.start):
        if earlier.header or _size(section, earlier.start, end) > PASSAGE_SIZE:
            break
        start = earlier.start
    return Passage(section.text[start:end], section.start + start, section.start + end, 0)


def _rows_like(section: Section, chosen: Piece, coverage: Coverage) -> list[Piece]:
    """Return the row, with as many as fit of those that the question's words suit as well."""
    table = (
        each for each in section.pieces if (each.heading, each.header) == (chosen.heading, chosen.header)
    )
    chosen = _whole_row(section, chosen)
    rows = dict.fromkeys(_whole_row(section, row) for piece in table for row in rows_in(section, piece))
    rows.pop(chosen, None)
    least = coverage(section.in_context(chosen))
    kept, room = [chosen], PASSAGE_SIZE - _size(section, chosen.start, chosen.end)
    for row in rows:
        if (size := _size(section, row.start, row.end)) < room and coverage(section.in_context(row)) >= least:
            kept.append(row)
            room -= size
    return sorted(kept)


def _whole_row(section: Section, part: Piece) -> Piece:
    """A part of a long row would lack the cell that names it, and would stand under the wrong columns."""
    start = section.text.rfind("\n", 0, part.start) + 1
    return part._replace(start=start, end=start + len(section.text[start:].partition("\n")[0]))


def rows_in(section: Section, piece: Piece) -> Iterator[Piece]:
    start = piece.start
    for line in section.text[piece.start : piece.end].split("\n"):
        yield piece._replace(start=start, end=start + len(line))
        start += len(line) + 1


def _size(section: Section, start: int, end: int) -> int:
    return len(section.text[start:end].encode())
