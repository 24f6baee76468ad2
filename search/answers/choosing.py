"""Two small linear models choose the answer from a shortlist, and say how likely it is to be right.

`python -m training.answers` fits the weights in `weights.json`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from retrieval.bm25 import Floats, rarity
from search.answers.candidates import Candidate
from search.answers.shortlist import Shortlist
from search.ranking.formula import sigmoid

WEIGHTS_FILE = Path(__file__).with_name("weights.json")

_MOST_CONFIDENCE = 0.99  # A source may itself be wrong, so no answer is certain.
_ALLOWANCE_FOR_A_PART = 0.25  # Of the least confidence; chosen by judgement.
_CLOSE_BEHIND = 1.5  # In marks: a neighbour about a fifth as likely as the best; chosen by judgement.
# Marks for a second sentence that has all the terms that the first lacks. The best of five values on rgb-compound-zh.
_WEIGHT_OF_NEW_WORDS = 10


@dataclass(frozen=True)
class Weights:
    choice: dict[str, float]  # By feature. They give each candidate its mark.
    confidence: dict[str, float]  # By feature. With `bias`, they give the log odds that a candidate is right.
    bias: float
    least_confidence: float  # Below it there is no answer.

    def marks(self, listed: Shortlist) -> Floats:
        return _weighted(listed, self.choice)

    def confidences(self, listed: Shortlist) -> Floats:
        return sigmoid(_weighted(listed, self.confidence) + self.bias)


def _weighted(listed: Shortlist, weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * listed.features[name] for name, weight in weights.items()))


@cache
def _weights(name: str) -> Weights:
    return Weights(**json.loads(WEIGHTS_FILE.read_text())[name])


def chosen(listed: Shortlist) -> list[tuple[Candidate, float]]:
    """Return one or two candidates with their confidence, best first, or none if the best is too doubtful."""
    weights = _weights("by_meaning" if "logit" in listed.features else "by_words")
    marks, confidences = weights.marks(listed), weights.confidences(listed)
    best = int(marks.argmax())
    if confidences[best] < weights.least_confidence:
        return []
    first = listed.candidates[best]
    others = [at for at, each in enumerate(listed.candidates) if not each.overlaps(first)]
    if listed.question.has_parts:
        # It answers a part, and so looks poor beside the whole question.
        others = [at for at in others if confidences[at] >= weights.least_confidence * _ALLOWANCE_FOR_A_PART]
        marks = marks + _WEIGHT_OF_NEW_WORDS * _new_words(listed, best)
    else:
        is_close = (marks > marks[best] - _CLOSE_BEHIND) & (confidences >= weights.least_confidence)
        others = [
            at
            for at in others
            if is_close[at] and not first.is_under_question and listed.candidates[at].adjoins(first)
        ]
    second = sorted(others, key=lambda at: -marks[at])[:1]
    return [
        (listed.candidates[at], round(min(float(confidences[at]), _MOST_CONFIDENCE), 2))
        for at in (best, *second)
    ]


def _new_words(listed: Shortlist, best: int) -> Floats:
    """Return each candidate's share of the question's terms, counting only those that the best one lacks."""
    held = np.minimum(listed.question.terms.count_in([each.text for each in listed.candidates]), 1)
    weights = rarity(held) * held.any(axis=0)
    return np.asarray(held * (1 - held[best]) @ weights / (weights.sum() or 1))
