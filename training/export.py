"""This module writes several networks as one ONNX graph, which gives the mean of their chances."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from training.network import MAX_DEVIATIONS, NEIGHBOURS, OFFSET, SECOND_WIDTH, Scaling, Weights

Value = str | NDArray[Any]


def exported(networks: Sequence[Weights], scaling: Scaling, feature_names: Sequence[str]) -> bytes:
    graph = _Graph()
    output = graph.chances(
        [_unscaled(weights, scaling) for weights in networks], graph.squashed("features", scaling)
    )
    inputs = [
        helper.make_tensor_value_info("features", TensorProto.FLOAT, [len(feature_names), "blocks"]),
        helper.make_tensor_value_info("groups", TensorProto.INT64, ["groupings", "blocks"]),
        helper.make_tensor_value_info("shares", TensorProto.FLOAT, ["groupings", "blocks"]),
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, ["blocks"])]
    whole = helper.make_graph(graph.nodes, "content", inputs, outputs, graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, {"features": " ".join(feature_names)})
    return bytes(model.SerializeToString())


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def squashed(self, features: str, scaling: Scaling) -> str:
        ceiling = scaling.mean + MAX_DEVIATIONS * scaling.spread
        logarithm = self._op("Log", self._op("Add", features, np.array(OFFSET, np.float32)))
        return self._op("Min", logarithm, ceiling[:, None])

    def chances(self, networks: Sequence[Weights], inputs: str) -> str:
        first, first_bias, second, second_bias, last, last_bias = map(np.array, zip(*networks, strict=True))
        count = len(networks)
        hidden = self._op(
            "Relu", self._op("Gemm", inputs, np.hstack(list(first)), first_bias.ravel(), transA=1)
        )
        hidden = self._op("Transpose", self._op("Reshape", hidden, np.array([0, count, -1])), perm=[1, 0, 2])
        total: Value = second_bias.ravel()
        for part, matrix in enumerate(np.split(second, second.shape[2] // SECOND_WIDTH, axis=2)):
            messages = self._op("Transpose", self._op("MatMul", hidden, matrix), perm=[1, 0, 2])
            total = self._op("Add", self._received(self._op("Flatten", messages), part), total)
        each = self._op(
            "Reshape", self._op("Mul", self._op("Relu", total), last.ravel()), np.array([0, count, -1])
        )
        logits = self._op("Add", self._op("ReduceSum", each, np.array([2]), keepdims=0), last_bias.ravel())
        return self._op("ReduceMean", self._op("Sigmoid", logits), axes=[1], keepdims=0)

    def _received(self, messages: str, part: int) -> str:
        if part < len(NEIGHBOURS):
            return self._shifted(messages, NEIGHBOURS[part])
        row = np.array(part - len(NEIGHBOURS))
        groups, shares = (self._op("Gather", name, row) for name in ("groups", "shares"))
        weighted = self._op("Mul", messages, self._op("Unsqueeze", shares, np.array([1])))
        zeros = self._op("ConstantOfShape", self._op("Shape", messages))
        sums = self._op(
            "ScatterND", zeros, self._op("Unsqueeze", groups, np.array([1])), weighted, reduction="add"
        )
        return self._op("Gather", sums, groups)

    def _shifted(self, rows: str, step: int) -> str:
        """Each row gives way to the one `step` further on; the first and the last stand in for those beyond."""
        if not step:
            return rows
        padded = self._op("Pad", rows, np.array([max(-step, 0), 0, max(step, 0), 0]), mode="edge")
        start, end = (step, 1 << 62) if step > 0 else (0, step)
        return self._op("Slice", padded, np.array([start]), np.array([end]), np.array([0]))

    def _op(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(
            helper.make_node(operator, names, [output := f"node{len(self.nodes)}"], **attributes)
        )
        return output

    def _constant(self, value: NDArray[Any]) -> str:
        self.constants.append(numpy_helper.from_array(value.copy(), name := f"constant{len(self.constants)}"))
        return name


def _unscaled(weights: Weights, scaling: Scaling) -> Weights:
    """Fold the scaling into the first layer."""
    first = weights.first / scaling.spread[:, None]
    return weights._replace(first=first, first_bias=weights.first_bias - scaling.mean @ first)
