"""These are the reranker's layers in torch. They match the graph in `retrieval/models/graph.py`."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

Weights = dict[str, Tensor]

LAYERS = 12
WIDTH = 384
HEAD_WIDTH = 32
# Later layers update only the query's tokens. Before any training, the teacher's logits correlated with its own at
# 0.93 when it was cut short like this after six layers, 0.90 after five and 0.82 after four.
FULL_LAYERS = 6
_PADDING = 1  # This and the next are XLM-R's numbers for its special tokens.
SEPARATOR = 2


@dataclass(frozen=True)
class Batch:
    tokens: Tensor

    @classmethod
    def of(cls, rows: Sequence[list[int]]) -> "Batch":
        longest = max(map(len, rows))
        return cls(torch.tensor([row + [_PADDING] * (longest - len(row)) for row in rows]))

    @property
    def real(self) -> Tensor:
        return self.tokens != _PADDING

    def updated_by(self, layer: int) -> Tensor:
        """Mark the tokens that a layer of the student updates. Columns after the last mark are left off."""
        if layer < FULL_LAYERS:
            return self.real
        if layer == LAYERS - 1:
            return self.real[:, :1]
        counts = (self.tokens == SEPARATOR).int().argmax(1) + 1
        return torch.arange(int(counts.max())) < counts[:, None]


def dense(weights: Weights, name: str, inputs: Tensor) -> Tensor:
    return functional.linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])


def normalise(weights: Weights, name: str, states: Tensor) -> Tensor:
    gain, bias = weights[f"{name}.LayerNorm.weight"], weights[f"{name}.LayerNorm.bias"]
    return functional.layer_norm(states, (WIDTH,), gain, bias)


def embed(weights: Weights, batch: Batch) -> Tensor:
    words = weights["embeddings.word_embeddings.weight"][batch.tokens]
    places = weights["embeddings.position_embeddings.weight"][_PADDING + 1 :][: words.shape[1]]
    kind = weights["embeddings.token_type_embeddings.weight"][0]
    return normalise(weights, "embeddings", words + places + kind)


def attend(weights: Weights, layer: str, wanted: Tensor, states: Tensor, batch: Batch) -> Tensor:
    query, key, value = (
        dense(weights, f"{layer}.attention.self.{part}", inputs)
        .unflatten(2, (-1, HEAD_WIDTH))
        .transpose(1, 2)
        for part, inputs in (("query", wanted), ("key", states), ("value", states))
    )
    attended = functional.scaled_dot_product_attention(query, key, value, batch.real[:, None, None])
    return attended.transpose(1, 2).flatten(2)


def widen(weights: Weights, layer: str, states: Tensor) -> Tensor:
    return functional.gelu(dense(weights, f"{layer}.intermediate.dense", states))


def add(weights: Weights, name: str, features: Tensor, states: Tensor) -> Tensor:
    return normalise(weights, name, states + dense(weights, f"{name}.dense", features))


def run_layer(weights: Weights, layer: str, wanted: Tensor, states: Tensor, batch: Batch) -> Tensor:
    """Return the new states of the `wanted` tokens, which attend to all of `states`."""
    new = add(weights, f"{layer}.attention.output", attend(weights, layer, wanted, states, batch), wanted)
    return add(weights, f"{layer}.output", widen(weights, layer, new), new)


def merge(states: Tensor, new: Tensor, updated: Tensor) -> Tensor:
    count = updated.shape[1]
    return torch.cat([torch.where(updated[..., None], new, states[:, :count]), states[:, count:]], 1)


def classify(weights: Weights, states: Tensor) -> Tensor:
    return dense(weights, "classifier.out_proj", dense(weights, "classifier.dense", states[:, 0]).tanh())[
        :, 0
    ]


def run_student(weights: Weights, batch: Batch) -> tuple[Tensor, list[Tensor]]:
    """Return the logits, and the states after each layer."""
    states, history = embed(weights, batch), []
    for number in range(LAYERS):
        layer, updated = f"encoder.layer.{number}", batch.updated_by(number)
        new = run_layer(weights, layer, states[:, : updated.shape[1]], states, batch)
        states = new if number < FULL_LAYERS else merge(states, new, updated)
        history.append(states)
    return classify(weights, states), history
