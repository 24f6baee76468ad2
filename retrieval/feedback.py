"""Relevance feedback: what the best texts share, and the rest lack, is probably the answer."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from retrieval.bm25 import Floats
from retrieval.chinese import CJK, fold

_CHARACTERS, _TELLING_TERMS = 400, 20
_TERM = re.compile(rf"(?=([{CJK}]{{2}}))|([^\W_{CJK}]+(?:\.\d+)?)")


def agreement(texts: Sequence[str], belief: Floats) -> Floats:
    """From 0 to 1: each text's share of the terms that mark out those believed, from 0 to 1, to be relevant."""
    terms = [dict.fromkeys(_TERM.findall(fold(text[:_CHARACTERS]))) for text in texts]
    shared = [term for term, count in Counter(term for own in terms for term in own).items() if count > 1]
    holds = np.array([[term in own for term in shared] for own in terms], np.float64).reshape(len(texts), -1)
    among_good, among_rest = belief @ holds, (1 - belief) @ holds
    contrast = among_good / (belief.sum() + 1) - among_rest / ((1 - belief).sum() + 1)
    contrast[(contrast < 0) | (among_good <= belief.max())] = 0
    telling = np.argsort(-contrast, kind="stable")[:_TELLING_TERMS]
    weights = contrast[telling] ** 2
    # The constant keeps a few chance terms from counting as much as strong agreement.
    return np.asarray(holds[:, telling] @ weights / (weights.sum() + 0.5))
