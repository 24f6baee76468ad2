"""This package finds a page's main content. `docs/contributing/extraction-model.md` explains how."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
from selectolax.lexbor import LexborHTMLParser

from extraction.content.head import Head, head_of
from extraction.content.images import images_of
from extraction.content.model import Model, evidence_of, shipped_model
from extraction.content.outline import Outline
from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.sampling import MAX_BLOCKS, Sample
from extraction.content.selection import Selection, choose
from extraction.content.structure import Structure
from extraction.content.tables import HtmlTable, data_tables
from extraction.document import Image


@dataclass(frozen=True)
class PageContent:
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
    tree: LexborHTMLParser,
    *,
    base_url: str,
    title: str | None,
    inline_links: bool = True,
    model: Model | None = None,
) -> PageContent:
    """Find and write the main content. Cross-validation passes a `model` that has not seen the page's site."""
    outline = visible_outline(tree)
    if not outline.blocks:
        return PageContent("", "", (), 0.0)
    tables, head, model = data_tables(outline), head_of(tree, title), model or shipped_model()
    if len(outline.blocks) <= MAX_BLOCKS:
        selection = _selection(outline, [table.blocks for table in tables], head, model)
    else:
        sample = Sample(outline)
        cells = [table.blocks for table in tables]
        selection = sample.spread(_selection(sample.outline, sample.ranges(cells), head, model), cells)
    return _written(outline, tables, selection, base_url, inline_links)


@_collector_paused()
def whole_content(outline: Outline, *, base_url: str, inline_links: bool) -> PageContent:
    """Write every block of an outline, with no model to choose among them."""
    everything = Selection(np.ones(len(outline.blocks), bool), set(), 1.0)
    return _written(outline, data_tables(outline), everything, base_url, inline_links)


def _selection(outline: Outline, tables: list[range], head: Head, model: Model) -> Selection:
    structure = Structure(outline)
    evidence = evidence_of(structure, head)
    return choose(model.chances(evidence), structure, evidence.features, tables)


def _written(
    outline: Outline, tables: list[HtmlTable], selection: Selection, base_url: str, inline_links: bool
) -> PageContent:
    kept = selection.kept.tolist()
    written = render(outline, tables, kept, selection.post_starts, base_url if inline_links else None)
    return PageContent(
        written.markdown, written.text, images_of(outline, kept, base_url), selection.confidence
    )
