"""Distils the reranker into the student that ships with Kaiwu."""

import argparse
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random
from statistics import mean

import torch

from retrieval.models.catalog import STUDENT_GRAPH
from retrieval.models.graph import build_graph
from training.distil import pruning
from training.distil.network import FULL_LAYERS, SEPARATOR, Batch, Weights
from training.distil.pairs import Pair, endless_pairs
from training.distil.teacher import Teacher
from training.distil.trainer import train
from training.distil.translation import token_dictionary

SHARE_OF_WORK = 0.27  # Four of the teacher's layers, whole, would do as much work.
STEPS = 680  # They take about 25 minutes on one core.
_STEPS_BETWEEN_SAVES = 100
# The rest were chosen by judgement.
_BATCH_SIZE = 32
_BATCHES_TO_PRUNE = 36
# Each round of pairs is cut to one of these numbers of tokens. A search reads about 64.
_TOKEN_LIMITS = (64, 64, 64, 64, 64, 64, 56, 56, 48, 120)
_BATCHES_A_ROUND = 4
_PAIRS_FOR_DICTIONARY = 20_000
_SHARE_TRANSLATED = 0.25


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.distil", description=__doc__)
    parser.add_argument("data", type=Path, help="holds the folders retrieval/ and papers/")
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument(
        "--output", type=Path, default=STUDENT_GRAPH, help="by default, the student in the package"
    )
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    teacher, random = Teacher(), Random(0)
    batches = _batches(teacher, endless_pairs(arguments.data, random), random)
    student = _pruned(teacher.weights, list(islice(batches, _BATCHES_TO_PRUNE)))
    errors = []
    for step, (weights, error) in enumerate(train(teacher, student, batches, arguments.steps), 1):
        errors.append(error)
        if step % _STEPS_BETWEEN_SAVES == 0 or step == arguments.steps:
            arrays = {name: value.detach().numpy() for name, value in weights.items()}
            graph = build_graph(teacher.config | {"full_layers": FULL_LAYERS}, arrays)
            arguments.output.write_bytes(graph.SerializeToString())
            print(f"Step {step}: logits are off by {mean(errors[-_STEPS_BETWEEN_SAVES:]):.2f}.", flush=True)


def _batches(teacher: Teacher, pairs: Iterator[Pair], random: Random) -> Iterator[Batch]:
    """Yield batches in which the rows are of much the same length, so that little work goes to padding."""
    dictionary = token_dictionary(teacher, islice(pairs, _PAIRS_FOR_DICTIONARY))

    def row(pair: Pair, limit: int) -> list[int]:
        tokens = teacher.encoder.pair(*pair, limit)
        if random.random() < _SHARE_TRANSLATED:
            end = tokens.index(SEPARATOR)
            tokens[:end] = [dictionary.get(token, token) for token in tokens[:end]]
        return tokens

    while True:
        batches = []
        for limit in _TOKEN_LIMITS:
            chosen = islice(pairs, _BATCHES_A_ROUND * _BATCH_SIZE)
            rows = sorted((row(pair, limit) for pair in chosen), key=len)
            batches += [
                Batch.of(rows[start : start + _BATCH_SIZE]) for start in range(0, len(rows), _BATCH_SIZE)
            ]
        yield from random.sample(batches, len(batches))


def _pruned(teacher: Weights, batches: list[Batch]) -> Weights:
    blocks = pruning.measure(teacher, batches[::2])
    return pruning.refit(teacher, blocks, pruning.choose(teacher, blocks, SHARE_OF_WORK), batches)


if __name__ == "__main__":
    main()
