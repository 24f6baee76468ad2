"""A parsed page's main content. `docs/extraction-model.md` says how it is found."""

from dataclasses import dataclass

from selectolax.lexbor import LexborHTMLParser

from extraction.content.images import images_of
from extraction.content.rendering import render
from extraction.content.reveal import visible_outline
from extraction.content.tables import data_tables
from extraction.document import Image


@dataclass(frozen=True)
class Content:
    markdown: str
    text: str
    images: tuple[Image, ...]
    confidence: float  # The F1 that the model expects of its choice.


def main_content(tree: LexborHTMLParser, *, base_url: str, title: str | None) -> Content:
    outline = visible_outline(tree)
    if not outline.blocks:
        return Content("", "", (), 0.0)
    kept = [
        any(run.href is None and len(run.text.strip()) > 1 for run in block.runs) for block in outline.blocks
    ]
    markdown, text = render(outline, data_tables(outline), kept, base_url)
    return Content(markdown, text, images_of(outline, kept, base_url), 0.5)
