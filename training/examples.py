"""What the network learns from."""

from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser

from extraction.content.features import matrix_of
from extraction.content.model import Evidence, evidence_of
from extraction.content.reveal import visible_outline
from extraction.content.terms import Floats, Integers
from extraction.content.wording import head_of
from training.labels import labels_of
from training.pages import Page
from training.scoring import tokens_of
from training.variants import variants_of

Array = NDArray[np.float32]

# Where less of the gold text than this is on the page, the two do not belong together.
_MIN_COVERAGE = 0.4


@dataclass(frozen=True)
class Example:
    page: Page
    names: tuple[str, ...]
    features: Array
    groups: Integers
    shares: Array
    labels: Array
    weights: Array
    frequency: float  # How often it is drawn, beside the page that it was made from.


def examples_of(page: Page) -> list[Example]:
    """None, if the page may not be trained on."""
    if not page.may_train:
        return []
    tree = LexborHTMLParser(page.html)
    outline, head = visible_outline(tree), head_of(tree, None)
    if not outline.blocks:
        return []
    labels, tokens = labels_of([block.text for block in outline.blocks], page.text)
    if labels @ tokens <= _MIN_COVERAGE * len(tokens_of(page.text)):
        return []
    random = np.random.default_rng(crc32(page.id.encode()))
    return [
        _example(
            page,
            evidence_of(variant.outline, head),
            labels[variant.kept],
            tokens[variant.kept],
            variant.frequency,
        )
        for variant in variants_of(outline, labels, tokens, page.kind, random)
    ]


def _example(page: Page, evidence: Evidence, labels: Floats, tokens: Floats, frequency: float) -> Example:
    # F1 counts tokens against the size of the gold text; the power leaves short blocks a say.
    weights = (tokens + 1) ** 0.75 * (tokens > 0)
    weights /= 0.5 * weights @ labels + 0.15 * weights.sum() + 5
    return Example(
        page=page,
        names=tuple(evidence.features),
        features=matrix_of(evidence.features).T,
        groups=evidence.groups,
        shares=evidence.shares,
        labels=labels.astype(np.float32),
        weights=weights.astype(np.float32),
        frequency=frequency,
    )
