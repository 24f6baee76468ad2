"""Trains the pointer that ships with Kaiwu."""

import argparse
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from random import Random
from statistics import mean

import torch

from retrieval.models.catalog import POINTER_GRAPH
from retrieval.models.graph import build_pointer
from training.distil import corpus
from training.distil.teacher import Teacher
from training.pointer.excerpts import excerpt_lessons
from training.pointer.lessons import Lessons
from training.pointer.records import RecordLessons
from training.pointer.trainer import Row, row_of, train

STEPS = 1400  # They take about 35 minutes on one core, and show each of Wikipedia's questions twice.
_STEPS_BETWEEN_SAVES = 50
_BATCH_SIZE = 16
_BATCHES_A_ROUND = 20
_DRCD_QUESTIONS = slice(2651)  # The `answers` benchmark asks the last third.


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.pointer", description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folder retrieval/")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument(
        "--output", type=Path, default=POINTER_GRAPH, help="by default, the pointer in the package"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    teacher, random = Teacher(), Random(0)
    lessons = Lessons(corpus.wikipedia(arguments.data, drcd=_DRCD_QUESTIONS, cmrc=slice(None)), random)
    sources = [*4 * [lessons.endless()], *2 * [excerpt_lessons(random)], RecordLessons(random).endless()]
    mixed = chain.from_iterable(zip(*sources, strict=True))
    rows = filter(None, (row_of(teacher, lesson) for lesson in mixed))
    losses = []
    for step, (weights, loss) in enumerate(train(teacher, _batches(rows, random), arguments.steps), 1):
        losses.append(loss)
        if step % _STEPS_BETWEEN_SAVES == 0 or step == arguments.steps:
            arrays = {name: value.detach().numpy() for name, value in weights.items()}
            arguments.output.write_bytes(build_pointer(teacher.config, arrays).SerializeToString())
            print(f"Step {step}: the loss is {mean(losses[-_STEPS_BETWEEN_SAVES:]):.2f}.", flush=True)


def _batches(rows: Iterator[Row], random: Random) -> Iterator[list[Row]]:
    """Yield batches in which the rows are of much the same length, so that little work goes to padding."""
    while True:
        chosen = sorted(islice(rows, _BATCHES_A_ROUND * _BATCH_SIZE), key=lambda row: len(row.tokens))
        batches = [chosen[start : start + _BATCH_SIZE] for start in range(0, len(chosen), _BATCH_SIZE)]
        yield from random.sample(batches, len(batches))


if __name__ == "__main__":
    main()
