from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from selectolax.lexbor import LexborHTMLParser

from extraction.content.features import matrix_of
from extraction.content.head import Head, head_of
from extraction.content.model import Evidence, evidence_of
from extraction.content.reveal import visible_outline
from extraction.content.structure import Structure
from extraction.content.terms import Floats, Integers
from training.grafts import distraction_in, grafted
from training.labels import labels_of
from training.pages import GoldPage
from training.scoring import tokens_of
from training.variants import Labelled, nameless, shortened

Array = NDArray[np.float32]

# Where less of the gold text than this is on the page, the two do not belong together.
_MIN_COVERAGE = 0.4


@dataclass(frozen=True)
class Example:
    page: GoldPage
    names: tuple[str, ...]
    features: Array
    groups: Integers
    shares: Array
    labels: Array
    weights: Array
    frequency: float  # How often it is drawn, beside the page that it was made from.


def examples_of(pages: Iterable[GoldPage]) -> list[Example]:
    """Make examples of the pages that may be trained on, and of altered copies of them."""
    usable = [found for page in pages if page.may_train and (found := _labelled(page))]
    grafts: dict[tuple[int, bool], list[Labelled]] = defaultdict(list)
    for page, _, labelled in usable:
        if graft := distraction_in(labelled):
            grafts[_circle(page)].append(graft)
    return [
        _example(
            page, evidence_of(Structure(variant.outline), head), variant.labels, variant.tokens, frequency
        )
        for page, head, labelled in usable
        for variant, frequency in _variants(page, labelled, grafts[_circle(page)])
    ]


def _circle(page: GoldPage) -> tuple[int, bool]:
    """Pages lend parts only within a fold, or a site would reach the model that is tested on it."""
    return page.fold, page.lang.startswith("zh")


def _labelled(page: GoldPage) -> tuple[GoldPage, Head, Labelled] | None:
    tree = LexborHTMLParser(page.html)
    outline = visible_outline(tree)
    if not outline.blocks:
        return None
    labels, tokens = labels_of([block.text for block in outline.blocks], page.text)
    is_usable = labels @ tokens > _MIN_COVERAGE * len(tokens_of(page.text))
    outline.hidden.clear()  # Its nodes would keep the whole tree in memory.
    return (page, head_of(tree, None), Labelled(outline, labels, tokens)) if is_usable else None


def _variants(page: GoldPage, labelled: Labelled, grafts: list[Labelled]) -> Iterator[tuple[Labelled, float]]:
    random = np.random.default_rng(crc32(page.id.encode()))
    yield labelled, 1
    yield nameless(labelled), 0.3
    if page.kind in ("article", "forum"):
        yield shortened(labelled, random.uniform(40, 250)), 0.4
    if page.kind == "article" and grafts:
        for index in random.integers(len(grafts), size=2):
            yield grafted(labelled, grafts[index], random), 0.25


def _example(page: GoldPage, evidence: Evidence, labels: Floats, tokens: Floats, frequency: float) -> Example:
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
