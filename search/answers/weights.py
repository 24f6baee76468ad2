"""These small linear models choose an answer and give its confidence. `python -m training.answers` fits them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from retrieval.bm25 import Floats
from retrieval.formula import sigmoid
from search.answers.shortlist import Shortlist

WEIGHTS_FILE = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    choice: dict[str, float]  # By feature. They give each candidate its mark.
    confidence: dict[str, float]  # By feature. With `bias`, they give the log odds that a candidate is right.
    bias: float = 0
    credit_for_rewording: float = 0  # Log odds, for an everyday question or another language.
    least_confidence: float = 0  # Below it there is no answer.

    def marks(self, listed: Shortlist) -> Floats:
        return _weighted(listed.features, self.choice)

    def evidence(self, listed: Shortlist) -> dict[str, Floats]:
        """Return the features, and the log of each candidate's chance against the others."""
        marks = self.marks(listed)
        return listed.features | {"preference": marks - np.logaddexp.reduce(marks)}

    def confidences(self, listed: Shortlist) -> Floats:
        log_odds = _weighted(self.evidence(listed), self.confidence) + self.bias
        # An answer that is already likely was not underrated, so the credit fades.
        credit = self.credit_for_rewording * listed.features["is_reworded"] * sigmoid(-log_odds)
        return sigmoid(log_odds + credit)


def _weighted(features: Mapping[str, Floats], weights: Mapping[str, float]) -> Floats:
    return np.asarray(sum(weight * features[name] for name, weight in weights.items()))


@cache
def fitted(name: str) -> Weights:
    return Weights(**json.loads(WEIGHTS_FILE.read_text())[name])
