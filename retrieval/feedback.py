"""What the best texts share, and the rest lack, is probably the answer. This is pseudo-relevance feedback."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from retrieval.bm25 import Floats
from retrieval.chinese import CJK

# These were compared by hand on the queries that `training.ranking` fits to.
_CHARACTERS = 400  # From the start of each text.
_TELLING_TERMS = 20
_HALF_BELIEVED = 5  # A text this many logits behind the best is as likely to be relevant as not.
_WEIGHT_OF_REST = (
    0.4  # Other texts often hold the answer too, so their holding a term counts less against it.
)

_TERM = re.compile(rf"(?=([{CJK}]{{2}}))|([^\W_{CJK}]+(?:\.\d+)?)")


def shared_terms(folded_texts: Sequence[str], folded_query: str) -> Floats:
    """Return a row for each text, with a 1 for each term that it shares with another and not with the query."""
    terms = [dict.fromkeys(_TERM.findall(text[:_CHARACTERS])) for text in folded_texts]
    asked = set(_TERM.findall(folded_query))
    shared = [term for term, count in Counter(chain(*terms)).items() if count > 1 and term not in asked]
    columns = {term: column for column, term in enumerate(shared)}
    holds = np.zeros((len(terms), len(shared)))
    for row, own in zip(holds, terms, strict=True):
        row[[columns[term] for term in own if term in columns]] = 1
    return holds


def agreement(holds: Floats, logits: Floats) -> Floats:
    """Return each text's share, from 0 to 1, of the terms that mark out the texts with the best logits."""
    belief = (1 + np.tanh((logits - max(logits.max(), 0) + _HALF_BELIEVED) / 4)) / 2
    among_good, among_rest = belief @ holds, (1 - belief) @ holds
    contrast = among_good / (belief.sum() + 1) - _WEIGHT_OF_REST * among_rest / ((1 - belief).sum() + 1)
    contrast[(contrast < 0) | (among_good <= belief.max())] = 0
    telling = np.argsort(-contrast, kind="stable")[:_TELLING_TERMS]
    weights = contrast[telling] ** 2
    # The constant keeps a few chance terms from counting as much as strong agreement.
    return np.asarray(holds[:, telling] @ weights / (weights.sum() + 0.5))
