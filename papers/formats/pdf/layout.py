import re
from collections import defaultdict
from dataclasses import replace

from extraction.formats.pdf import written
from extraction.formats.pdf.columns import PrintedLine
from extraction.formats.pdf.paragraphs import Paragraph
from papers.formats.jats.images import image_link
from papers.formats.jats.inline import escaped
from papers.formats.pdf.pictures import PictureBox, PlacedPicture

CAPTION = re.compile(r"(?:Fig(?:ure|\.)?|Scheme|Table|[图圖表]) ?[A-Z]?\d+", re.I)

_MAX_DESCRIPTION = 300
_REACH = 60  # In points, from a picture to its caption.


def markdown_of(
    paragraphs: list[Paragraph], marks: list[str], pictures: list[PlacedPicture], pages: int
) -> tuple[str, tuple[int, ...]]:
    """Return the text, and where each page starts in it."""
    on_page: defaultdict[int, list[tuple[int, Paragraph]]] = defaultdict(list)
    for index, paragraph in enumerate(paragraphs):
        on_page[paragraph.pieces[0][0]].append((index, paragraph))
    before: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    at_page_end: list[tuple[int, str]] = []
    for picture in pictures:
        position, caption = _position(picture.place, on_page[picture.page])
        link = image_link(_description(caption), picture.name)
        (at_page_end if position is None else before[position]).append((picture.page, link))
    at_page_end.reverse()
    parts: list[tuple[Paragraph, str]] = []
    for index, (paragraph, mark) in enumerate(zip(paragraphs, marks, strict=True)):
        parts += _overdue(at_page_end, paragraph.pieces[0][0])
        parts += [_picture(page, link) for page, link in before[index]]
        parts += _around(replace(paragraph, breaks=2) if before[index] else paragraph, mark, at_page_end)
    parts += _overdue(at_page_end, pages)
    return written([part for part, _ in parts], [mark for _, mark in parts], pages, escape=True)


def _picture(page: int, link: str) -> tuple[Paragraph, str]:
    """The link is the mark of an empty paragraph, since marks are not escaped."""
    return Paragraph(0, 2, [(page, "")]), link


def _overdue(waiting: list[tuple[int, str]], page: int) -> list[tuple[Paragraph, str]]:
    parts = []
    while waiting and waiting[-1][0] < page:
        parts.append(_picture(*waiting.pop()))
    return parts


def _around(paragraph: Paragraph, mark: str, waiting: list[tuple[int, str]]) -> list[tuple[Paragraph, str]]:
    """A paragraph that runs on to another page is parted if a picture has nowhere else to go."""
    parts = [(current := replace(paragraph, pieces=[]), mark)]
    for piece in paragraph.pieces:
        if overdue := _overdue(waiting, piece[0]):
            parts += [*overdue, (current := Paragraph(paragraph.size, 2), "")]
        current.pieces.append(piece)
    return parts


def _position(place: PictureBox, paragraphs: list[tuple[int, Paragraph]]) -> tuple[int | None, str]:
    """Return the paragraph that a picture goes before, and its caption."""
    near = [(index, part) for index, part in paragraphs if _shares_column(place, part.lines[0])]
    below = sorted(
        (pair for pair in near if pair[1].lines[0].y > place.bottom - 5), key=lambda pair: pair[1].lines[0].y
    )
    for index, part in below:
        if CAPTION.match(part.text):
            return index, part.text
        if len(part.lines) > 2 and part.lines[0].y > place.bottom + _REACH:
            break
    for index, part in near:
        if CAPTION.match(part.text) and -5 < place.top - part.lines[-1].y < _REACH / 2:
            return index, part.text
    return (below[0][0] if below else None), ""


def _shares_column(place: PictureBox, line: PrintedLine) -> bool:
    return line.left < place.right and place.left < max(line.right, line.left + line.column_width / 2)


def _description(caption: str) -> str:
    text = caption if len(caption) <= _MAX_DESCRIPTION else f"{caption[:_MAX_DESCRIPTION].rsplit(' ', 1)[0]}…"
    return escaped(text) or "Figure"
