"""How often the answer is right, how often it is null when it should be, and what its confidence is worth.

`BENCH_TUNING=1` measures the questions that the weights were fitted on. `BENCH_VECTORS` names a folder that keeps
the documents' vectors from one run to the next.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import mean

from benchmarks.support.knowledge import stocked
from benchmarks.support.questions import Case, paragraph_cases, paragraphs, reply_to, rgb_cases
from benchmarks.support.relevance import with_models
from benchmarks.support.report import Row, Table
from retrieval.passages import sentence_spans

_RIGHT = {"rgb-zh": 0.92, "drcd": 0.88}
_NULL = {"rgb-zh": 0.25, "drcd": 0.80}
_LONGEST_MEAN = 140  # Characters.
_BINS = (0, 0.5, 0.7, 0.9, 1)


@dataclass(frozen=True)
class Outcome:
    case: Case
    answer: str | None
    confidence: float

    @property
    def is_right(self) -> bool:
        """Tell whether the first sentence holds the answer. It never does if the answer's source was removed."""
        answer = self.answer if self.answer and self.case.is_answerable else ""
        return any(self.case.is_answered_by(answer[:end]) for _start, end in sentence_spans(answer, 3000)[:1])


def run() -> Iterator[Table]:
    held_out, outcomes = not os.environ.get("BENCH_TUNING"), []
    with with_models() as rig:
        tenant = stocked(rig.server, "drcd", paragraphs("drcd"))
        for case in [*rgb_cases(held_out=held_out), *paragraph_cases("drcd", held_out=held_out)]:
            reply = reply_to(case, tenant, rig.engines[0], include_answer=True)
            outcomes.append(Outcome(case, reply["answer"], reply.get("answer_confidence", 0)))
    method = (
        "Through `/v1/search` with `include_answer` and no other option, and no language model. One engine returns "
        "rgb-zh's real results, with or without those that hold the answer. DRCD's paragraphs are knowledge "
        "documents, and the question's own is left in or excluded; only articles that no model was trained on are "
        "asked about. Null counts as a miss. Weights were fitted on "
        f"the first two thirds of each set; these are from {'the last third' if held_out else 'those'}."
    )
    yield Table(
        "Answers",
        method,
        ["Queries", "Measure", "Value"],
        [row for name in _RIGHT for row in _rows(name, outcomes)],
    )
    method = "All the answers above, half of whose questions had their answer removed."
    yield Table("Their confidence", method, ["Confidence", "Answers", "Mean", "Right"], list(_bins(outcomes)))


def _rows(name: str, outcomes: Sequence[Outcome]) -> list[Row]:
    whole = [each for each in outcomes if each.case.data_set == name and each.case.is_answerable]
    removed = [each for each in outcomes if each.case.data_set == name and not each.case.is_answerable]
    right = mean(each.is_right for each in whole)
    length = mean(len(each.answer) for each in whole if each.answer)
    null = mean(each.answer is None for each in removed)
    label = f"{name} ({len(whole)})"
    return [
        Row(
            [label, "The first sentence holds the answer", f"{right:.3f}"],
            f"≥ {_RIGHT[name]}",
            right >= _RIGHT[name],
        ),
        Row(
            [label, "Characters in an answer", f"{length:.0f}"], f"< {_LONGEST_MEAN}", length < _LONGEST_MEAN
        ),
        Row([label, "Null, with the answer removed", f"{null:.3f}"], f"≥ {_NULL[name]}", null >= _NULL[name]),
    ]


def _bins(outcomes: Sequence[Outcome]) -> Iterator[Row]:
    for low, high in pairwise(_BINS):
        if within := [each for each in outcomes if each.answer and low < each.confidence <= high]:
            claimed, right = mean(each.confidence for each in within), mean(each.is_right for each in within)
            yield Row([f"{low} to {high}", str(len(within)), f"{claimed:.2f}", f"{right:.2f}"])
