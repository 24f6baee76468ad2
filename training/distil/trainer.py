"""This module trains the pruned student to give the teacher's logits and hidden states."""

from collections.abc import Iterator
from itertools import islice

import torch
from torch import Tensor
from torch.nn import functional

from training.distil.network import Batch, Weights, run_student
from training.distil.teacher import Teacher

_LEARNING_RATE = 1.6e-4  # In trials of 40 steps, 1.3e-4 and 4e-4 did about equally well.
# These were chosen by judgement.
_WARM_UP_STEPS = 20
_WEIGHT_OF_LOGITS = 0.1
_BATCHES_FOR_AXES = 6
# These weights make the gradients of the layers about as large as that of the logits, which is far noisier.
_WEIGHT_OF_LAYER = {2: 4, 5: 8, 7: 5, 9: 4, 11: 0.2}


def train(
    teacher: Teacher, student: Weights, batches: Iterator[Batch], steps: int
) -> Iterator[tuple[Weights, float]]:
    """Yield the weights after each step, with the mean error of the logits on a batch not seen before.

    Adam learns each matrix's change along the principal axes of its gradients, as the SOAP optimiser does.
    """
    learnt = {name: value for name, value in student.items() if not name.startswith("embeddings")}
    changes = {name: torch.zeros_like(value, requires_grad=True) for name, value in learnt.items()}
    axes: Weights = {}

    def current() -> Weights:
        return student | {
            name: learnt[name] + (change @ axes[name].T if name in axes else change)
            for name, change in changes.items()
        }

    spreads = {name: torch.zeros(2 * value.shape[1:]) for name, value in learnt.items() if value.ndim == 2}
    for batch in islice(batches, _BATCHES_FOR_AXES):
        gradients = torch.autograd.grad(
            _loss(teacher, current(), batch)[0], [changes[name] for name in spreads]
        )
        for spread, gradient in zip(spreads.values(), gradients, strict=True):
            spread += gradient.T @ gradient
    axes |= {name: _axes(spread) for name, spread in spreads.items()}

    optimiser = torch.optim.Adam(changes.values(), betas=(0.9, 0.98), fused=True)
    for step, batch in enumerate(islice(batches, steps)):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
        loss, error = _loss(teacher, weights := current(), batch)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(changes.values(), 1)
        optimiser.step()
        yield weights, error


def _axes(spread: Tensor) -> Tensor:
    """Return the principal axes. The strong ones are shortened, since a step along them changes much."""
    variances, vectors = torch.linalg.eigh(spread.double())
    return (vectors * (variances / variances.median()).clamp(min=1).rsqrt()).float()


def _loss(teacher: Teacher, weights: Weights, batch: Batch) -> tuple[Tensor, float]:
    (logits, states), (right_logits, right_states) = run_student(weights, batch), teacher.label(batch)
    loss = _WEIGHT_OF_LOGITS * functional.smooth_l1_loss(logits, right_logits, beta=2)
    for layer, weight in _WEIGHT_OF_LAYER.items():
        marks = batch.updated_by(layer)
        ours, theirs = (each[layer][:, : marks.shape[1]][marks] for each in (states, right_states))
        loss = loss + weight * functional.mse_loss(ours, theirs) / theirs.var(0).mean()
    return loss, float((logits.detach() - right_logits).abs().mean())
