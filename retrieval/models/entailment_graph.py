"""This module builds the entailment model's files from a DeBERTa-v3 checkpoint."""

import json
from base64 import b64decode
from collections.abc import Mapping
from functools import cached_property, reduce
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper
from safetensors.numpy import load_file
from sentencepiece import sentencepiece_model_pb2

from retrieval.models.catalog import GRAPH, VOCABULARY, WORDS
from retrieval.models.graph import _RUNTIME, _WEIGHT_RANGE, Array, _Builder, quantise_rows, word_table

# This is a Hadamard matrix of 64 rows, scaled so that it is its own inverse.
_ROTATION = reduce(np.kron, [np.array([[1, 1], [1, -1]], np.float32)] * 6) / 8


def build_deberta(checkpoint: Path, folder: Path) -> None:
    config = json.loads((checkpoint / "config.json").read_bytes())
    weights = {
        name.removeprefix("deberta."): value
        for name, value in load_file(checkpoint / "model.safetensors").items()
    }
    folder.mkdir(exist_ok=True)
    name = "embeddings.word_embeddings.weight"
    blocks = np.array_split(weights.pop(name), 25)  # All at once in float32, they would take 770 MB.
    np.save(
        folder / WORDS, np.concatenate([word_table({name: block.astype(np.float32)}) for block in blocks])
    )
    del blocks
    weights = {name: value.astype(np.float32) for name, value in weights.items()}
    (folder / GRAPH).write_bytes(_DebertaBuilder(config, weights).classifier().SerializeToString())
    (folder / VOCABULARY).write_bytes(_vocabulary(json.loads((checkpoint / "tokenizer.json").read_bytes())))


def _vocabulary(tokenizer: Mapping[str, Any]) -> bytes:
    """Return the checkpoint's vocabulary in the form that SentencePiece loads."""
    model = sentencepiece_model_pb2.ModelProto()
    kinds, unknown = model.SentencePiece, tokenizer["model"]["unk_id"]
    for number, (piece, score) in enumerate(tokenizer["model"]["vocab"]):
        # A text that spells out "[SEP]" must not give that token.
        kind = kinds.CONTROL if number < unknown else kinds.UNKNOWN if number == unknown else kinds.NORMAL
        model.pieces.add(piece=piece, score=score, type=kind)
    [normaliser] = [each for each in tokenizer["normalizer"]["normalizers"] if each["type"] == "Precompiled"]
    model.normalizer_spec.precompiled_charsmap = b64decode(normaliser["precompiled_charsmap"])
    return bytes(model.SerializeToString())


class _DebertaBuilder(_Builder):
    def classifier(self) -> onnx.ModelProto:
        """Return a graph that gives each label's probability.

        It takes word vectors, the `rows` of the table of relative positions that the text needs, and `distances`,
        which say which of those rows each two tokens use.
        """
        width, layers = self._config["hidden_size"], self._config["num_hidden_layers"]
        gain, bias = (self._weights[f"embeddings.LayerNorm.{part}"] for part in ("weight", "bias"))
        states = self.node("LayerNormalization", "words", gain, bias, epsilon=self._config["layer_norm_eps"])
        for name in (f"encoder.layer.{number}" for number in range(layers)):
            attended = self._dense(
                self._attend(states, f"{name}.attention.self"), f"{name}.attention.output.dense"
            )
            states = self._add_and_normalise(attended, states, f"{name}.attention.output")
            if name.endswith(f".{layers - 1}"):  # The classifier reads only the first token.
                states = self.leading(states, np.array([1]))
            widened = self.node("Gelu", self._dense(states, f"{name}.intermediate.dense"), domain=_RUNTIME)
            states = self._add_and_normalise(
                self._dense(widened, f"{name}.output.dense"), states, f"{name}.output"
            )
        pooled = self.node("Gelu", self.exact(states, "pooler.dense"), domain=_RUNTIME)
        inputs = [
            helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", width]),
            helper.make_tensor_value_info("rows", TensorProto.INT64, ["rows"]),
            helper.make_tensor_value_info("distances", TensorProto.INT64, ["heads", "tokens", "tokens"]),
        ]
        output = self.node("Softmax", self.exact(pooled, "classifier"))
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, 1, "labels"])]
        graph = helper.make_graph(self.nodes, "entailment", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def _attend(self, states: str, name: str) -> str:
        """A token attends by content to content, by content to position, and by position to content."""
        width, heads = self._config["hidden_size"], self._config["num_attention_heads"]

        def by_head(part: str) -> str:
            split = self.node(
                "Reshape", self._dense(states, f"{name}.{part}_proj"), np.array([-1, heads, width // heads])
            )
            return self.node("Transpose", split, perm=[1, 0, 2])

        def against_positions(content: str, part: str, distances: str) -> str:
            table = (
                self._positions @ self._weights[f"{name}.{part}_proj.weight"].T
                + self._weights[f"{name}.{part}_proj.bias"]
            )
            used = self.node(
                "Gather", table.reshape(len(table), heads, -1).transpose(1, 0, 2), "rows", axis=1
            )
            return self.node(
                "GatherElements", self.node("MatMul", content, self._turned(used)), distances, axis=2
            )

        query, key, value = map(by_head, ("query", "key", "value"))
        scores = self.node(
            "Sum",
            self.node("MatMul", query, self._turned(key)),
            against_positions(query, "key", "distances"),
            self._turned(against_positions(key, "query", self._turned("distances"))),
        )
        shares = self.node(
            "Softmax", self.node("Div", scores, np.sqrt([3 * width / heads], dtype=np.float32))
        )
        attended = self.node("Transpose", self.node("MatMul", shares, value), perm=[1, 0, 2])
        return self.node("Reshape", attended, np.array([1, -1, width]))

    def _dense(self, states: str, name: str) -> str:
        """Multiply in int8.

        A few of DeBERTa's activations are so large that rounding to their scale erases the rest. So the input and
        the weights are rotated alike, which spreads those out, and each token gets a scale of its own.
        """
        weights, block = self._weights[f"{name}.weight"], len(_ROTATION)
        matrix, scales = quantise_rows(
            (weights.reshape(-1, block) @ _ROTATION).reshape(weights.shape), _WEIGHT_RANGE
        )
        rotated = self.node("MatMul", self.node("Reshape", states, np.array([-1, block])), _ROTATION)
        rotated = self.node("Reshape", rotated, np.array([1, -1, weights.shape[1]]))
        peaks = self.node("ReduceMax", self.node("Abs", rotated), axes=[2])
        product = self.node(
            "DynamicQuantizeMatMul", self.node("Div", rotated, peaks), matrix.T, scales, domain=_RUNTIME
        )
        return self.node("Add", self.node("Mul", product, peaks), self._weights[f"{name}.bias"])

    def _turned(self, matrices: str) -> str:
        return self.node("Transpose", matrices, perm=[0, 2, 1])

    @cached_property
    def _positions(self) -> Array:
        table = self._weights["encoder.rel_embeddings.weight"]
        spread = np.sqrt(table.var(axis=1, keepdims=True) + self._config["layer_norm_eps"])
        gain, bias = (self._weights[f"encoder.LayerNorm.{part}"] for part in ("weight", "bias"))
        return np.asarray((table - table.mean(axis=1, keepdims=True)) / spread * gain + bias)
