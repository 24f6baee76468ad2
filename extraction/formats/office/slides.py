"""anydoc runs a presentation's slides together. A marker put at the start of each lets them be told apart."""

from collections.abc import Collection, Iterable

import anydoc

from extraction.document import Document, Omission, Place
from extraction.formats.office.writing import BlockWriter
from extraction.formats.sections import PlacedBlocks, Written, document_of

MARKER = "\ufdd4"  # A noncharacter, which the slide's number follows.


def split_slides(source: anydoc.Document, hidden: Collection[int], omissions: Iterable[Omission]) -> Document:
    writer, slides = BlockWriter(source, repeats_merged=True), dict[int, list[Written]]()
    current: list[Written] = []
    for block in writer.blocks(source.blocks):
        if block.text[0] == MARKER and block.text[1:].isdecimal():
            current = slides[int(block.text[1:])] = []
        else:
            current.append(block)
    return presentation(slides, hidden, writer.omissions(omissions))


def presentation(
    slides: dict[int, list[Written]], hidden: Collection[int], omissions: list[Omission]
) -> Document:
    """Slides keep the numbers that the editor shows, which count the hidden ones."""
    shown = [
        PlacedBlocks(Place("slide", number), blocks)
        for number, blocks in slides.items()
        if number not in hidden
    ]
    if hidden:
        omissions = [Omission("hidden_slides", {"names": ", ".join(map(str, hidden))}), *omissions]
    headings = (block.text for first in shown[:1] for block in first.blocks if block.markdown.startswith("#"))
    return document_of(shown, title=next(headings, None), omissions=omissions)
