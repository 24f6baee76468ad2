"""A parsed page's main content. `docs/extraction-model.md` says how it is found."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from extraction.content import opinion
from extraction.content.images import images_of
from extraction.content.model import Model, evidence_of, shipped_model
from extraction.content.outline import Outline
from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.selection import Choice, choose
from extraction.content.tables import Table, data_tables
from extraction.content.wording import head_of
from extraction.document import Image


@dataclass(frozen=True)
class Content:
    markdown: str
    text: str
    images: tuple[Image, ...]
    confidence: float  # The F1 that the model expects of its choice.


def main_content(
    tree: LexborHTMLParser, *, base_url: str, title: str | None, model: Model | None = None
) -> Content:
    """May prune the tree. Cross-validation passes a `model` that has not seen the page's site."""
    outline = visible_outline(tree)
    if not outline.blocks:
        return Content("", "", (), 0.0)
    kept, confidence = _choice(outline, tables := data_tables(outline), tree, title, model or shipped_model())
    written = render(outline, tables, flags := kept.tolist(), base_url)
    return Content(written.markdown, written.text, images_of(outline, flags, base_url), confidence)


def _choice(
    outline: Outline, tables: list[Table], tree: LexborHTMLParser, title: str | None, model: Model
) -> Choice:
    evidence = evidence_of(outline, head_of(tree, title))
    chances, cells = model.chances(evidence), [table.blocks for table in tables]
    choice = choose(chances, evidence.features, cells)
    if choice.confidence >= opinion.BELOW_CONFIDENCE or len(outline.boxes) > opinion.MAX_BOXES:
        return choice
    return choose(opinion.with_second_opinion(chances, outline.blocks, tree), evidence.features, cells)
