"""This module runs a prepared model on the calling thread. Calls release the GIL, and may run side by side."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from sentencepiece import SentencePieceProcessor

from retrieval.models.catalog import EMBEDDED_TOKENS, GRAPH, POINTER_GRAPH, VOCABULARY, WORDS
from retrieval.models.pointing import FIRST_POINTER_LAYER, TokenisedPassage, log_odds_of_sentences

# These are XLM-R's numbers for its special tokens.
_START = 0
_END = 2
_UNKNOWN = 3
_LONGEST_TOKEN = 12  # Characters. Tokens average far fewer, so more text than this allows is not tokenised.
_loading = Lock()


class Encoder:
    def __init__(self, folder: Path, graph: Path | None = None, *, reads: bool = False) -> None:
        """Load the model in `folder`, or run another `graph` on that model's vocabulary and word vectors.

        Only an encoder that `reads` can give a `reading`.
        """
        graph = graph or folder / GRAPH
        self._upper_half: onnxruntime.InferenceSession | None
        self._session, self._upper_half = _halves(graph) if reads else (_session(graph), None)
        self._takes_query_tokens = len(self._session.get_inputs()) > 1
        self._words = np.load(folder / WORDS, mmap_mode="r")
        with _loading:  # Models load side by side, and each would otherwise build its own copy.
            self._pieces = _pieces((folder / VOCABULARY).read_bytes())

    def tokens(self, text: str, limit: int) -> list[int]:
        return list(map(_token, self._pieces.encode(text[: limit * _LONGEST_TOKEN])[:limit]))

    def pair(self, query: str, text: str, limit: int) -> list[int]:
        """Return the reranker's input: `limit` tokens at most, or a few more to fit a long query."""
        asked = self.tokens(query, limit * 2 // 3)
        return [_START, *asked, _END, _END, *self.tokens(text, max(limit - 4 - len(asked), limit // 2)), _END]

    def run(self, tokens: list[int]) -> list[NDArray[np.float32]]:
        """Return the graph's outputs, which for an encoder that `reads` are those of its lower half."""
        rows = self._words[tokens]
        inputs = {"words": (rows["vector"] * rows["scale"][:, None])[None]}
        if self._takes_query_tokens:
            inputs["query_tokens"] = np.array([tokens.index(_END) + 1], np.int64)
        return [output[0] for output in self._session.run(None, inputs)]

    def relevance(self, query: str, text: str, limit: int) -> float:
        """Return the reranker's logit."""
        output = self.run(self.pair(query, text, limit))[0]
        return float((_continued(self._upper_half, output) if self._upper_half else output).item())

    def passage(self, query: str, heading: str, sentences: Sequence[str], limit: int) -> TokenisedPassage:
        """Return the pointer's input, which has `limit` tokens at most."""
        tokens = [_START, *self.tokens(query, limit // 3), _END, _END, *self.tokens(heading, limit // 6)]
        places: list[dict[int, tuple[int, int]]] = []
        for sentence in sentences:
            places.append({})
            found = self._pieces.encode(sentence[: limit * _LONGEST_TOKEN], return_type="offset_mapping")
            for piece, (start, end) in zip(found["ids"], found["offsets"], strict=True):
                if start < end and len(tokens) < limit - 1:  # SentencePiece puts a space before any text.
                    places[-1][len(tokens)] = (start, end)
                    tokens.append(_token(piece))
        return TokenisedPassage([*tokens, _END], places)

    def reading(self, query: str, texts: Sequence[str], limit: int) -> list[float]:
        """Read a heading and then sentences. Return for each sentence the log odds that it holds the answer."""
        passage = self.passage(query, texts[0], texts[1:], limit)
        return log_odds_of_sentences(passage, _continued(self._pointer, self.run(passage.tokens)[0]))

    @cached_property
    def _pointer(self) -> onnxruntime.InferenceSession:
        return _session(POINTER_GRAPH)

    def embedding(self, text: str) -> NDArray[np.float32]:
        """Return the embedder's vector, of length 1."""
        vector = self.run([_START, *self.tokens(text, EMBEDDED_TOKENS - 2), _END])[0][0]
        return np.asarray(vector / np.linalg.norm(vector))


def _session(graph: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def _token(piece: int) -> int:
    """XLM-R numbers SentencePiece's pieces one higher, and has its own number for an unknown one."""
    return piece + 1 if piece else _UNKNOWN


def _halves(graph: Path) -> list[onnxruntime.InferenceSession]:
    """Cut the reranker where the pointer branches off. Doing so here spares a new download of a prepared model."""
    import onnx

    model = onnx.load(graph)
    # The embeddings are normalised once and each layer twice, so every second one ends a layer.
    normalised = [node for node in model.graph.node if node.op_type == "LayerNormalization"]
    cut = normalised[2 * FIRST_POINTER_LAYER].output[0]
    model.graph.value_info.add(name=cut, type=model.graph.input[0].type)
    extractor, sessions = onnx.utils.Extractor(model), []
    with TemporaryDirectory() as folder:  # A session that is given bytes keeps a copy of them.
        for start, end in pairwise([model.graph.input[0].name, cut, model.graph.output[0].name]):
            onnx.save(extractor.extract_model([start], [end]), Path(folder, end))
            sessions.append(_session(Path(folder, end)))
    return sessions


def _continued(session: onnxruntime.InferenceSession, states: NDArray[np.float32]) -> NDArray[np.float32]:
    return np.asarray(session.run(None, {session.get_inputs()[0].name: states[None]})[0][0])


@cache
def _pieces(vocabulary: bytes) -> SentencePieceProcessor:
    """Load a vocabulary only once, because it is large and the models all have the same one."""
    return SentencePieceProcessor(model_proto=vocabulary)
