"""The pointer points at the words of a passage that answer a question.

It is a copy of three of the reranker's layers, trained further, and it goes on from the reranker's states below them.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FIRST_POINTER_LAYER = 8  # Counted from 0.
POINTER_LAYERS = 3

_LEAST_LOG_ODDS = -15  # For a sentence that there was no room to read.


@dataclass(frozen=True, slots=True)
class TokenisedPassage:
    tokens: list[int]
    # For each sentence, the places of its tokens in `tokens`, each with its span of the sentence's characters.
    places: list[dict[int, tuple[int, int]]]


def log_odds_of_sentences(passage: TokenisedPassage, scores: NDArray[np.float32]) -> list[float]:
    """Sum up the pointer's scores, which have a row for each token, and columns for an answer's start and end."""
    of_tokens = scores - scores[0]  # The first token stands for "no answer".
    return [
        float(np.logaddexp.reduce(of_tokens[list(places)], initial=_LEAST_LOG_ODDS).mean())
        for places in passage.places
    ]
