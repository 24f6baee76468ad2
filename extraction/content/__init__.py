"""This package finds a page's main content. `docs/contributing/extraction-model.md` explains how."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from extraction.content import opinion
from extraction.content.images import images_of
from extraction.content.model import Model, evidence_of, shipped_model
from extraction.content.outline import Outline
from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.selection import Selection, choose, post_starts
from extraction.content.tables import HtmlTable, data_tables
from extraction.content.terms import Floats
from extraction.content.wording import Features, head_of
from extraction.document import Image


@dataclass(frozen=True)
class MainContent:
    markdown: str
    text: str
    images: tuple[Image, ...]
    confidence: float  # The F1 that the model expects of its choice.


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A page makes thousands of objects and no cycles, so looking for cycles among them is wasted."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_collector_paused()
def main_content(
    tree: LexborHTMLParser, *, base_url: str, title: str | None, model: Model | None = None
) -> MainContent:
    """Find and write the content, perhaps pruning the tree. Cross-validation passes its own `model`."""
    outline = visible_outline(tree)
    if not outline.blocks:
        return MainContent("", "", (), 0.0)
    tables, evidence = data_tables(outline), evidence_of(outline, head_of(tree, title))
    kept, confidence = _choice(
        (model or shipped_model()).chances(evidence), evidence.features, outline, tables, tree
    )
    written = render(outline, tables, flags := kept.tolist(), post_starts(kept, evidence.features), base_url)
    return MainContent(written.markdown, written.text, images_of(outline, flags, base_url), confidence)


def _choice(
    chances: Floats, features: Features, outline: Outline, tables: list[HtmlTable], tree: LexborHTMLParser
) -> Selection:
    cells = [table.blocks for table in tables]
    choice = choose(chances, features, cells)
    if choice.confidence >= opinion.BELOW_CONFIDENCE or len(outline.boxes) > opinion.MAX_BOXES:
        return choice
    return choose(opinion.with_second_opinion(chances, outline.blocks, tree), features, cells)
