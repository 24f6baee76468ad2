"""This module finds sentences by the rare words that they share with a query."""

import re

import numpy as np
from scipy.sparse import csr_matrix

from training.distil.corpus import Article

Place = tuple[Article, int]  # With the number of one of its sentences.

_FOUND = 12
_TERM = re.compile(r"(?=([一-鿿]{2}))|([a-z0-9]{3,})")


class SentenceIndex:
    def __init__(self, places: list[Place]) -> None:
        self._places = places
        self._terms: dict[str, int] = {}
        cells = [
            (self._terms.setdefault(term, len(self._terms)), column)
            for column, (article, number) in enumerate(places)
            for term in terms_in(article.sentences[number][:300])
        ]
        self._postings = csr_matrix((np.ones(len(cells), np.float32), tuple(np.array(cells).T)))
        self._rarity = np.log(len(places) / np.diff(self._postings.indptr))

    def nearest(self, query: str) -> list[Place]:
        rows = [self._terms[term] for term in terms_in(query) if term in self._terms]
        scores = self._postings[rows].T @ self._rarity[rows]
        best = np.argpartition(-scores, _FOUND)[:_FOUND]
        return [self._places[column] for column in best[np.argsort(-scores[best])]]


def terms_in(text: str) -> list[str]:
    return list(dict.fromkeys(pair or word for pair, word in _TERM.findall(text.lower())))
