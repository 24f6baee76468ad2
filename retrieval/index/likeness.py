"""Texts that answer one question tend to be alike, so a match gains from resembling the other good ones."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from retrieval.bm25 import Floats
from retrieval.index.terms import terms_of


def support(texts: Sequence[str], belief: Floats) -> Floats:
    """Return each text's mean cosine with the others, from 0 to 1, weighting each other text by its `belief`."""
    counts = [Counter(terms_of(text)) for text in texts]
    columns = {term: column for column, term in enumerate({term: 0 for own in counts for term in own})}
    vectors = np.zeros((len(texts), len(columns)))
    for row, own in zip(vectors, counts, strict=True):
        row[[columns[term] for term in own]] = list(own.values())
    vectors = np.log1p(vectors) * np.log((len(texts) + 1) / np.count_nonzero(vectors, axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-9)
    others = (1 - np.eye(len(texts))) * belief
    cosines = np.einsum("ik,jk->ij", vectors, vectors)
    return np.asarray((cosines * others).sum(axis=1) / (others.sum(axis=1) + 1e-3))
