"""An excerpt is a text shortened for a model that has time for only a few dozen tokens."""

import re

import numpy as np

from retrieval.bm25 import Floats, Terms

_CLAUSE = re.compile(r"[^。！？；，,!?;]{1,30}[a-zA-Z0-9.]{0,20}[。！？；，,!?;]*")
# Engines put a day before a snippet, and ellipses all through it.
_FILLER = re.compile(r"^[A-Z][a-z]{2} \d\d?, (?=\d{4} )|\s*(?:\.{3}|…)[\s.…]*")


def excerpt(terms: Terms, weights: Floats, text: str, size: int) -> str:
    """Return about `size` bytes: the clauses that between them cover most of the query, and their neighbours."""
    text = _FILLER.sub(" ", text).strip()
    clauses = _CLAUSE.findall(text) if len(text.encode()) > size else []
    if not clauses:
        return text
    holds = np.minimum(terms.count_in(clauses), 1)
    matches = holds @ weights
    # The answer tends to follow the words of the question.
    nearby = 0.3 * np.r_[0, matches[:-1]] + 0.15 * np.r_[matches[1:], 0]
    covered, chosen = np.zeros(len(weights)), list[int]()
    while size > 0 and len(chosen) < len(clauses):
        marks = (holds * (1 - 0.75 * covered)) @ weights + nearby
        marks[chosen] = -1
        chosen.append(best := int(marks.argmax()))
        covered = np.maximum(covered, holds[best])
        size -= len(clauses[best].encode())
    return "".join(clauses[index] for index in sorted(chosen))
