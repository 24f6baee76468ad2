"""Runs a prepared model on the calling thread. Calls release the GIL, and may run side by side."""

from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from retrieval.models.catalog import GRAPH, VOCABULARY, WORDS

_START = 0  # This and the next two are XLM-R's numbers for its special tokens.
_END = 2
_UNKNOWN = 3


class Encoder:
    def __init__(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(folder / GRAPH, options, ["CPUExecutionProvider"])
        self._words = np.load(folder / WORDS, mmap_mode="r")
        self._pieces = _pieces((folder / VOCABULARY).read_bytes())

    def tokens(self, text: str, limit: int) -> list[int]:
        # XLM-R numbers SentencePiece's pieces one higher, and has its own number for an unknown one.
        return [piece + 1 if piece else _UNKNOWN for piece in self._pieces.encode(text[: limit * 12])[:limit]]

    def run(self, tokens: list[int]) -> NDArray[np.float32]:
        rows = self._words[[_START, *tokens, _END]]
        words = rows["vector"] * rows["scale"][:, None]
        return np.asarray(self._session.run(None, {"words": words[None]})[0][0, 0])

    def relevance(self, query: str, text: str, limit: int) -> float:
        """Return the reranker's logit. It reads `limit` tokens in all, or a few more to fit a long query."""
        asked = self.tokens(query, limit * 2 // 3)
        read = self.tokens(text, max(limit - 4 - len(asked), limit // 2))
        return float(self.run([*asked, _END, _END, *read])[0])

    def embedding(self, text: str) -> NDArray[np.float32]:
        """Return the embedder's vector, of length 1. The embedder was trained on 128 tokens."""
        vector = self.run(self.tokens(text, 126))
        return np.asarray(vector / np.linalg.norm(vector))


@cache
def _pieces(vocabulary: bytes) -> SentencePieceProcessor:
    """Load a vocabulary only once, because it is large and both models have the same one."""
    return SentencePieceProcessor(model_proto=vocabulary)
