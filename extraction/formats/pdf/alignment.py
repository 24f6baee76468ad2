"""This module finds the columns of a table that has no upright rules, from how its phrases line up."""

from itertools import combinations_with_replacement

from extraction.formats.pdf.cells import SPACE_GAP, TIGHT_GAP, CellPhrase, phrases_of
from extraction.formats.pdf.characters import Glyphs
from extraction.formats.pdf.drawing import SNAP, Rule

Line = list[CellPhrase]
Span = tuple[float, float]
Row = list[tuple[CellPhrase, list[int]]]  # Each phrase, with the columns that it is in.


def spans_of(lines: list[Line]) -> list[Span]:
    spans: list[Span] = []
    for left, right in sorted((phrase.left, phrase.right) for line in lines for phrase in line):
        if spans and left < spans[-1][1] + 1:
            spans[-1] = spans[-1][0], max(right, spans[-1][1])
        else:
            spans.append((left, right))
    return spans


def covered_by(columns: list[Span], left: float, right: float) -> list[int]:
    return [number for number, (start, end) in enumerate(columns) if left < end and start < right]


def columns_under(phrase: CellPhrase, columns: list[Span]) -> list[int]:
    def distance(number: int) -> float:
        return max(columns[number][0] - phrase.right, phrase.left - columns[number][1])

    return covered_by(columns, phrase.left, phrase.right) or [min(range(len(columns)), key=distance)]


def table_columns(lines: list[Line]) -> list[Span]:
    """The fullest lines set the columns. A phrase of another line widens one or adds one, but joins none."""
    most = max(map(len, lines))
    columns = spans_of([line for line in lines if len(line) == most])
    for line in sorted((line for line in lines if 1 < len(line) < most), key=len, reverse=True):
        own = [phrase for phrase in line if len(covered_by(columns, phrase.left, phrase.right)) < 2]
        columns = spans_of([own, [line[0]._replace(left=left, right=right) for left, right in columns]])
    return columns


def parted(glyphs: Glyphs, phrase: CellPhrase, columns: list[Span]) -> list[CellPhrase]:
    """Split a phrase between columns, since a crowded table's cells are as close together as words."""
    if len(covered := covered_by(columns, phrase.left, phrase.right)) < 2:
        return [phrase]
    words = phrases_of(glyphs, phrase.places, gap=SPACE_GAP)
    if [columns_under(word, columns) for word in words] == [[column] for column in covered]:
        return words
    return phrases_of(glyphs, phrase.places, gap=TIGHT_GAP)


def headings(line: Line, columns: list[Span], rules: list[Rule], *, is_last: bool) -> Row:
    """An upper heading is over the columns that its own rule spans, or else those that it is centred on."""
    places = [columns_under(phrase, columns) for phrase in line]
    for number, phrase in enumerate([] if is_last else line):
        middle = (phrase.left + phrase.right) / 2
        under = [
            rule
            for rule in rules
            if 0 < rule.at - phrase.y < phrase.height and rule.start < middle < rule.end
        ]
        if under and sum(under[0].start < other.right and other.left < under[0].end for other in line) == 1:
            places[number] = covered_by(columns, under[0].start + SNAP, under[0].end - SNAP) or places[number]
        elif len(covered_by(columns, phrase.left, phrase.right)) != 1 or _is_off_centre(
            phrase, columns[places[number][0]]
        ):
            first = places[number - 1][-1] + 1 if number else 1
            end = places[number + 1][0] if line[number + 1 :] else len(columns)
            centred = [
                list(range(a, b + 1))
                for a, b in combinations_with_replacement(range(first, end), 2)
                if abs((columns[a][0] + columns[b][1]) / 2 - middle) < phrase.height
            ]
            # A table that rules its other groups of columns would have ruled a wide one.
            places[number] = (min if rules else max)(centred or [places[number]], key=len)
    return list(zip(line, places, strict=True))


def _is_off_centre(phrase: CellPhrase, column: Span) -> bool:
    return not column[0] < (phrase.left + phrase.right) / 2 < column[1]
