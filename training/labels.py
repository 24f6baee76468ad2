from collections import Counter
from collections.abc import Sequence
from itertools import groupby

import numpy as np

from extraction.content.terms import Floats
from training.scoring import WIDTH, shingles_of, tokens_of


def labels_of(texts: Sequence[str], gold: str) -> tuple[Floats, Floats]:
    """Return for each block the share of its tokens that the gold text has, and the number of its tokens."""
    blocks = [tokens_of(text) for text in texts]
    sizes = np.array([len(tokens) for tokens in blocks])
    covered = _covered([token for tokens in blocks for token in tokens], tokens_of(gold))
    found = np.bincount(np.repeat(np.arange(len(blocks)), sizes), covered, len(blocks))
    return found / np.maximum(sizes, 1), sizes.astype(float)


def _covered(tokens: list[str], gold: list[str]) -> Floats:
    """Where a page says a thing twice and the gold once, the copy in the longer match gets the credit."""
    shingles, unclaimed = shingles_of(tokens), Counter(shingles_of(gold))
    runs = groupby(range(len(shingles)), lambda start: shingles[start] in unclaimed)
    covered = np.zeros(len(tokens))
    for run in sorted((list(starts) for is_match, starts in runs if is_match), key=len, reverse=True):
        for start in run:
            if unclaimed[shingles[start]]:
                unclaimed[shingles[start]] -= 1
                covered[start : start + WIDTH] = 1
    return covered
