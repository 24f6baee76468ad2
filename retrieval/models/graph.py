"""This module builds an int8 ONNX graph from a BERT or XLM-R checkpoint, so that Kaiwu needs no torch.

The graph takes one text's word vectors. With no batch there is no padding, and a text's score never depends
on its neighbours. The table of word vectors stays outside, memory-mapped, since a search touches little of it.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from retrieval.models.pointing import FIRST_POINTER_LAYER, POINTER_LAYERS

Array = NDArray[Any]

# Weights have seven bits: without VNNI the processor adds products in 16 bits, which eight would overflow.
_WEIGHT_RANGE = 63
_MOST_TOKENS = 512  # The models have no position beyond this.
_RUNTIME = "com.microsoft"


def quantise_rows(matrix: Array, limit: int) -> tuple[Array, Array]:
    scales = np.maximum(np.abs(matrix).max(axis=1), 1e-12) / limit
    return np.rint(matrix / scales[:, None]).astype(np.int8), scales.astype(np.float32)


def word_table(weights: Mapping[str, Array]) -> Array:
    vectors = weights["embeddings.word_embeddings.weight"]
    table = np.empty(len(vectors), [("scale", np.float32), ("vector", np.int8, vectors.shape[1])])
    for start in range(0, len(vectors), 10_000):
        rows = table[start : start + 10_000]
        rows["vector"], rows["scale"] = quantise_rows(vectors[start : start + 10_000], 127)
    return table


def build_graph(config: Mapping[str, Any], weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Return a graph that gives a classifier's logit, or for any other model the mean of its tokens' vectors.

    The student's `config` has `full_layers`. Its later layers update only the query's tokens, so its graph takes
    their number as a second input.
    """
    builder = _Builder(config, weights)
    classifies = "classifier.dense.weight" in weights
    states, layers = builder.embed("words"), config["num_hidden_layers"]
    full_layers = config.get("full_layers", layers)
    for number in range(layers):
        name = f"encoder.layer.{number}"
        if classifies and number == layers - 1:  # A classifier reads only the first token.
            states = builder.layer(builder.leading(states, np.array([1])), states, name)
        elif number >= full_layers:
            query = builder.layer(builder.leading(states, "query_tokens"), states, name)
            text = builder.node("Slice", states, "query_tokens", np.array([_MOST_TOKENS]), np.array([1]))
            states = builder.node("Concat", query, text, axis=1)
        else:
            states = builder.layer(states, states, name)
    if classifies:
        pooled = builder.node("Tanh", builder.exact(states, "classifier.dense"))
        output = builder.exact(pooled, "classifier.out_proj")
    else:
        output = builder.node("ReduceMean", states, axes=[1], keepdims=1)
    inputs = [helper.make_tensor_value_info("words", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])]
    if full_layers < layers:
        inputs.append(helper.make_tensor_value_info("query_tokens", TensorProto.INT64, [1]))
    return builder.model(inputs, output)


def build_pointer(config: Mapping[str, Any], weights: Mapping[str, Array]) -> onnx.ModelProto:
    """Return a graph that takes the reranker's states, and scores each token as an answer's start and end."""
    builder, states = _Builder(config, weights), "states"
    for number in range(FIRST_POINTER_LAYER, FIRST_POINTER_LAYER + POINTER_LAYERS):
        states = builder.layer(states, states, f"encoder.layer.{number}")
    taken = helper.make_tensor_value_info("states", TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])
    return builder.model([taken], builder.exact(states, "head"))


class _Builder:
    def __init__(self, config: Mapping[str, Any], weights: Mapping[str, Array]) -> None:
        self._config, self._weights = config, weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [f"n{len(self.nodes)}"], **attributes))
        return f"n{len(self.nodes) - 1}"

    def model(self, inputs: list[onnx.ValueInfoProto], output: str) -> onnx.ModelProto:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "rows", "size"])]
        graph = helper.make_graph(self.nodes, "encoder", inputs, outputs, self.constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)

    def embed(self, words: str) -> str:
        first = self._config["pad_token_id"] + 1 if "roberta" in self._config["model_type"] else 0
        positions = self._weights["embeddings.position_embeddings.weight"][first:]
        positions = positions + self._weights["embeddings.token_type_embeddings.weight"][0]
        used = self.leading(positions[None], self.node("Shape", words, start=1, end=2))
        return self._add_and_normalise(words, used, "embeddings")

    def layer(self, wanted: str, states: str, name: str) -> str:
        """Return the new states of the `wanted` tokens, which attend to all of `states`."""
        query = self._dense(wanted, f"{name}.attention.self.query")
        key, value = (self._dense(states, f"{name}.attention.self.{part}") for part in ("key", "value"))
        head_width = self._config["hidden_size"] // self._config["num_attention_heads"]
        heads = len(self._weights[f"{name}.attention.self.key.bias"]) // head_width  # The student has fewer.
        attended = self.node("MultiHeadAttention", query, key, value, num_heads=heads, domain=_RUNTIME)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        attended = self._add_and_normalise(attended, wanted, f"{name}.attention.output")
        widened = self.node("Gelu", self._dense(attended, f"{name}.intermediate.dense"), domain=_RUNTIME)
        narrowed = self._dense(widened, f"{name}.output.dense")
        return self._add_and_normalise(narrowed, attended, f"{name}.output")

    def exact(self, states: str, name: str) -> str:
        product = self.node("MatMul", states, self._weights[f"{name}.weight"].T)
        return self.node("Add", product, self._weights[f"{name}.bias"])

    def _dense(self, states: str, name: str) -> str:
        matrix, scales = quantise_rows(self._weights[f"{name}.weight"], _WEIGHT_RANGE)
        bias = self._weights[f"{name}.bias"]
        return self.node("DynamicQuantizeMatMul", states, matrix.T, scales, "", bias, domain=_RUNTIME)

    def _add_and_normalise(self, states: str, other: str, name: str) -> str:
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        epsilon = self._config["layer_norm_eps"]
        return self.node("LayerNormalization", self.node("Add", states, other), gain, bias, epsilon=epsilon)

    def leading(self, tokens: str | Array, count: str | Array) -> str:
        return self.node("Slice", tokens, np.array([0]), count, np.array([1]))

    def _constant(self, value: Array) -> str:
        self.constants.append(numpy_helper.from_array(np.ascontiguousarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name
