"""This module runs the prepared entailment model, which says whether one text follows from another."""

from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from retrieval.models.catalog import GRAPH, VOCABULARY, WORDS

MOST_TOKENS = 320  # Of a pair, which bounds its time to under a second.
# These come from the checkpoint's tokenizer.json and config.json.
_START = 1
_END = 2
_HEADS = 12
_EXACT_DISTANCES = 128  # Tokens. Greater distances share as many rows again, on a logarithmic scale.
_GREATEST_DISTANCE = 511


class EntailmentModel:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._words = np.load(folder / WORDS, mmap_mode="r")
        self._pieces = SentencePieceProcessor(model_proto=(folder / VOCABULARY).read_bytes())

    def entailment(self, premise: str, hypothesis: str) -> float:
        """Return the probability that the hypothesis follows. A long pair gets 0, as a cut could lose a "not"."""
        tokens = [_START, *self._pieces.encode(premise), _END, *self._pieces.encode(hypothesis), _END]
        if len(tokens) > MOST_TOKENS:
            return 0.0
        words, places = self._words[tokens], np.arange(len(tokens))
        rows = _rows(np.arange(1 - len(tokens), len(tokens)))
        distances = np.subtract.outer(places, places) + len(tokens) - 1
        inputs = {
            "words": (words["vector"] * words["scale"][:, None])[None],
            "rows": rows,
            "distances": np.repeat(distances[None], _HEADS, axis=0),
        }
        return float(self._session.run(None, inputs)[0].flat[0])


def _rows(distances: NDArray[np.int64]) -> NDArray[np.int64]:
    """Return the row of each distance in DeBERTa's table of relative positions."""
    sizes = np.abs(distances)
    beyond = np.log(np.maximum(sizes / _EXACT_DISTANCES, 1)) / np.log(_GREATEST_DISTANCE / _EXACT_DISTANCES)
    buckets = np.minimum(sizes, _EXACT_DISTANCES) + np.ceil(beyond * (_EXACT_DISTANCES - 1)).astype(np.int64)
    return np.asarray(np.sign(distances) * buckets + 2 * _EXACT_DISTANCES)
