"""This module makes the untrained student by removing the teacher's least useful attention heads and neurons.

This is the Optimal Brain Surgeon method. A head or neuron is worth the error in the logit that is left once the others
in its layer have made up for it as well as they can. What remains is then fitted to the teacher by least squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from training.distil import network
from training.distil.network import FULL_LAYERS, HEAD_WIDTH, LAYERS, WIDTH, Batch, Weights

_GROUP = HEAD_WIDTH  # Neurons are removed in groups as large as a head.
# The query is a fifth of the tokens, and small products run less efficiently than large ones.
_WORK_OF_QUERY = 0.3
_DAMPING = 0.01  # This share of the mean variance keeps each fit stable. It is the method's usual value.


@dataclass
class Block:
    """This holds what was measured of one layer's attention, or of its feed-forward network."""

    layer: int
    is_attention: bool
    features: Tensor  # The covariance of the inputs to the block's last matrix.
    gradients: Tensor  # The covariance of the logit's gradient at the block's output.

    @property
    def name(self) -> str:
        return f"encoder.layer.{self.layer}.{'attention.output' if self.is_attention else 'output'}"

    @property
    def work_of_group(self) -> float:
        """Count a group's work in matrices of `_GROUP` rows. Attention itself costs about one more."""
        share = 1 if self.layer < FULL_LAYERS else _WORK_OF_QUERY
        return 2 + 3 * share if self.is_attention else 2 * share


def measure(teacher: Weights, batches: Sequence[Batch]) -> list[Block]:
    blocks = [
        Block(layer, is_attention, torch.zeros(size, size), torch.zeros(WIDTH, WIDTH))
        for layer in range(LAYERS)
        for is_attention, size in ((True, WIDTH), (False, 4 * WIDTH))
    ]
    for batch in batches:
        with torch.enable_grad():
            states, features, sums = network.embed(teacher, batch).requires_grad_(), [], []
            for block in blocks:
                features.append(_features(teacher, block, states, batch))
                sums.append(states + network.dense(teacher, f"{block.name}.dense", features[-1]))
                states = network.normalise(teacher, block.name, sums[-1])
            gradients = torch.autograd.grad(network.classify(teacher, states).sum(), sums)
        for block, inputs, gradient in zip(blocks, features, gradients, strict=True):
            inputs, gradient = (_rows(each, batch, block.layer) for each in (inputs.detach(), gradient))
            weight = gradient.norm(dim=1, keepdim=True)
            weight /= weight.sum()
            inputs = (inputs - (weight * inputs).sum(0)) * weight.sqrt()
            block.features += inputs.T @ inputs
            block.gradients += gradient.T @ gradient
    return blocks


def choose(teacher: Weights, blocks: Sequence[Block], share_of_work: float) -> list[Tensor]:
    """Return the inputs that each block keeps, so that the student does this share of the teacher's work."""
    removals = [_removals(teacher[f"{block.name}.dense.weight"], block) for block in blocks]
    # The teacher's last layer is nearly free, since it updates only the first token.
    whole = (LAYERS - 1) * sum(len(removals[number]) * blocks[number].work_of_group for number in (0, 1))
    spare = share_of_work * whole - sum(block.work_of_group for block in blocks)
    kept = [[groups.pop()[1]] for groups in removals]
    while spare > 0:
        best = max(
            (number for number, groups in enumerate(removals) if groups),
            key=lambda number: removals[number][-1][0] / blocks[number].work_of_group,
        )
        kept[best].append(removals[best].pop()[1])
        spare -= blocks[best].work_of_group
    return [torch.cat(groups).sort().values for groups in kept]


def refit(
    teacher: Weights, blocks: Sequence[Block], kept: Sequence[Tensor], batches: Sequence[Batch]
) -> Weights:
    """Fit each matrix in turn, so that it also makes up for the errors of the layers before it."""
    student = dict(teacher)
    ours = theirs = [network.embed(teacher, batch) for batch in batches]
    for block, columns in zip(blocks, kept, strict=True):
        layer, last = f"encoder.layer.{block.layer}", f"{block.name}.dense"
        parts = ["attention.self.query", "attention.self.key", "attention.self.value"]
        for part in parts if block.is_attention else ["intermediate.dense"]:
            name, reads = f"{layer}.{part}", 0 if part.endswith(("key", "value")) else block.layer
            student |= {f"{name}.{each}": teacher[f"{name}.{each}"][columns] for each in ("weight", "bias")}
            targets = [network.dense(student, name, states) for states in theirs]
            _fit(student, name, _all_rows(ours, batches, reads), _all_rows(targets, batches, reads))
        sums = [
            states + network.dense(teacher, last, _features(teacher, block, states, batch))
            for states, batch in zip(theirs, batches, strict=True)
        ]
        features = [_features(student, block, *each) for each in zip(ours, batches, strict=True)]
        student[f"{last}.weight"] = teacher[f"{last}.weight"][:, columns]
        missing = _all_rows(sums, batches, block.layer) - _all_rows(ours, batches, block.layer)
        _fit(student, last, _all_rows(features, batches, block.layer), missing)
        theirs = [network.normalise(teacher, block.name, each) for each in sums]
        ours = [
            network.merge(
                states, network.add(student, block.name, inputs, states)[:, : marks.shape[1]], marks
            )
            for states, inputs, batch in zip(ours, features, batches, strict=True)
            for marks in [batch.updated_by(block.layer)]
        ]
    return student


def _features(weights: Weights, block: Block, states: Tensor, batch: Batch) -> Tensor:
    layer = f"encoder.layer.{block.layer}"
    if block.is_attention:
        return network.attend(weights, layer, states, states, batch)
    return network.widen(weights, layer, states)


def _removals(matrix: Tensor, block: Block) -> list[tuple[float, Tensor]]:
    """Return the groups of a matrix's inputs from least to most useful, each with the error of removing it."""
    matrix = torch.linalg.cholesky(damped(block.gradients)).T @ matrix
    inverse = torch.linalg.inv(damped(block.features))
    left, removals = torch.arange(len(inverse)), []

    def error(group: Tensor) -> float:
        return float((matrix[:, group] @ inverse[group][:, group].inverse() * matrix[:, group]).sum())

    while len(left):
        if block.is_attention:
            group = min(torch.arange(len(left)).split(_GROUP), key=error)
        else:
            group = (matrix.square().sum(0) / inverse.diag()).argsort()[:_GROUP]
        removals.append((error(group), left[group]))
        rest = ~torch.isin(torch.arange(len(left)), group)
        amends = torch.linalg.solve(inverse[group][:, group], inverse[group][:, rest])
        matrix = matrix[:, rest] - matrix[:, group] @ amends
        inverse, left = inverse[rest][:, rest] - inverse[rest][:, group] @ amends, left[rest]
    return removals


def _fit(weights: Weights, name: str, inputs: Tensor, targets: Tensor) -> None:
    errors, centred = targets - network.dense(weights, name, inputs), inputs - inputs.mean(0)
    change = torch.linalg.solve(damped(centred.T @ centred), centred.T @ errors).T
    weights[f"{name}.weight"] = (weights[f"{name}.weight"] + change).contiguous()
    weights[f"{name}.bias"] = weights[f"{name}.bias"] + errors.mean(0) - change @ inputs.mean(0)


def damped(covariance: Tensor) -> Tensor:
    return covariance + _DAMPING * covariance.diag().mean() * torch.eye(len(covariance))


def _rows(values: Tensor, batch: Batch, layer: int) -> Tensor:
    marks = batch.updated_by(layer)
    return values[:, : marks.shape[1]][marks]


def _all_rows(values: Sequence[Tensor], batches: Sequence[Batch], layer: int) -> Tensor:
    return torch.cat([_rows(each, batch, layer) for each, batch in zip(values, batches, strict=True)])
