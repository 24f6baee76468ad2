"""This module trains the pointer to give each token the log odds that the answer starts there, and ends there."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from retrieval.models.pointing import FIRST_POINTER_LAYER, POINTER_LAYERS
from training.distil.network import WIDTH, Batch, Weights, dense, run_layer
from training.distil.teacher import Teacher
from training.pointer.lessons import Lesson

# These were chosen by judgement.
_TOKENS = 300
_LEARNING_RATE = 2e-4
_LEARNING_RATE_OF_HEAD = 3e-3  # It starts from nothing, unlike the layers.
_WARM_UP_STEPS = 30
_LAYERS = [f"encoder.layer.{FIRST_POINTER_LAYER + number}" for number in range(POINTER_LAYERS)]


@dataclass(frozen=True)
class Row:
    """Both masks have a column for starts and one for ends. The first token stands for "no answer"."""

    tokens: list[int]
    is_allowed: Tensor
    is_right: Tensor


def row_of(teacher: Teacher, lesson: Lesson) -> Row | None:
    passage = teacher.encoder.passage(lesson.question, lesson.heading, lesson.sentences, _TOKENS)
    is_allowed, is_right = torch.zeros(2, len(passage.tokens), 2, dtype=torch.bool)
    is_allowed[0], is_right[0] = True, not lesson.answer
    for sentence, places in zip(lesson.sentences, passage.places, strict=True):
        is_allowed[list(places)] = True
        for found in re.finditer(re.escape(lesson.answer), sentence) if lesson.answer else ():
            within = [
                at for at, (start, end) in places.items() if start < found.end() and found.start() < end
            ]
            if within:
                is_right[within[0], 0] = is_right[within[-1], 1] = True
    return Row(passage.tokens, is_allowed, is_right) if is_right.any() else None


def train(teacher: Teacher, batches: Iterator[Sequence[Row]], steps: int) -> Iterator[tuple[Weights, float]]:
    """Yield the weights after each step, with the loss of its batch."""
    prefixes = tuple(f"{layer}." for layer in _LAYERS)
    layers = {name: value.clone() for name, value in teacher.weights.items() if name.startswith(prefixes)}
    head = {"head.weight": torch.zeros(2, WIDTH), "head.bias": torch.zeros(2)}
    weights = {name: value.requires_grad_() for name, value in (layers | head).items()}
    groups = [(layers, _LEARNING_RATE), (head, _LEARNING_RATE_OF_HEAD)]
    optimiser = torch.optim.AdamW(
        [{"params": each.values(), "lr": rate} for each, rate in groups], fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / _WARM_UP_STEPS, 1 - step / steps)
    )
    for rows in islice(batches, steps):
        loss = _loss(teacher, weights, rows)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(weights.values(), 1)
        optimiser.step()
        schedule.step()
        yield weights, float(loss.detach())


def _loss(teacher: Teacher, weights: Weights, rows: Sequence[Row]) -> Tensor:
    batch = Batch.of([row.tokens for row in rows])
    states = teacher.label(batch)[1][FIRST_POINTER_LAYER - 1]
    for layer in _LAYERS:
        states = run_layer(weights, layer, states, states, batch)
    scores = dense(weights, "head", states)
    every, right = (
        scores.masked_fill(~pad_sequence(masks, batch_first=True), -torch.inf).logsumexp(1)
        for masks in ([row.is_allowed for row in rows], [row.is_right for row in rows])
    )
    return (every - right).mean()
