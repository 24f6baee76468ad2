"""Fit the weights that choose an answer and give its confidence.

Only the first two thirds of rgb-zh and DRCD are used. It takes about ten CPU-minutes.
"""

import argparse
import asyncio
import dbm
import json
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np

from benchmarks.support.questions import Case, rgb_cases
from benchmarks.support.relevance import with_models
from retrieval.bm25 import Floats
from search.answers.reading import read_alone, read_in_passages
from search.answers.shortlist import Shortlist
from search.answers.weights import WEIGHTS_FILE, Weights
from training.answer_cases import (
    Cache,
    CachedReranker,
    Searched,
    remembered,
    searched_in_paragraphs,
    searched_on_web,
)

# The least confidence is the lowest that gives null for these shares of the questions whose answer is removed.
_SHARES_NULL = {"drcd": 0.85, "rgb-zh": 0.27}
# The pointer can afford more. On real pages this withheld about one wrong answer for each right one.
_SHARES_NULL_WITH_POINTER = _SHARES_NULL | {"drcd": 0.89}
# Log odds. The data sets' questions reuse their paragraphs' words, so this cannot be fitted on them. It is about the
# most that leaves the unanswerable questions of the handbook's tuning half without an answer.
_CREDIT_FOR_REWORDING = 2
_PULL_TO_ZERO = 0.3
_STEPS = 12
_CHECKS = ["lacks_name", "lacks_year_or_code", "lacks_kind", "has_other_scope", "is_cut"]
# The features of the choice, and then those of the confidence.
_MODELS = {
    "by_words": (
        ["own_words", "near_words", "lacks_kind", "lacks_name", "has_other_scope"],
        ["own_words", *_CHECKS],
    ),
    "by_meaning": (
        ["logit", "agreement", "passage_words", "lacks_kind", "lacks_name", "has_other_scope"],
        ["logit", "passage_lead", "preference", *_CHECKS],
    ),
    "by_pointer": (
        [
            *("pointed", "pointed_share", "logit", "passage_lag"),
            *("passage_words", "near_words", "refers_back", "lacks_kind", "has_other_scope"),
        ],
        # The pointer sees a missing year for itself, so the check would be fitted on too few cases.
        [
            "pointed",
            "best_logit",
            "bare_logit",
            "passage_lead",
            *(c for c in _CHECKS if c != "lacks_year_or_code"),
        ],
    ),
}


@dataclass(frozen=True)
class Example:
    case: Case
    listed: Shortlist

    @property
    def is_right(self) -> Floats:
        """Return 1 or 0 for each candidate. None is right if the answer's source was removed."""
        holds = [self.case.is_answered_by(each.text) for each in self.listed.candidates]
        return np.array(holds, np.float64) * self.case.is_answerable


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.answers", description=__doc__)
    parser.add_argument("--cache", type=Path, help="a file that keeps results and readings for the next run")
    path = parser.parse_args().cache
    with tempfile.TemporaryDirectory() as folder, dbm.open(str(path or Path(folder, "cache")), "c") as kept:
        asyncio.run(_fit_all(remembered(kept, "results", _search), kept))


def _search() -> list[Searched]:
    with with_models() as rig:
        return [*searched_on_web(rig, rgb_cases(held_out=False)), *searched_in_paragraphs(rig)]


async def _fit_all(searches: list[Searched], kept: Cache) -> None:
    cases, alone, pools = [each.case for each in searches], [], []
    for each in searches:
        pool, reranker = each.pool(), CachedReranker(each.case.query, kept)
        if (listed := pool.likeliest()).candidates:
            alone.append(Example(each.case, await read_alone(pool, listed, reranker)))
            pools.append((pool, reranker))
    fitted = {name: _fit(name, cases, alone) for name in ("by_words", "by_meaning")}

    in_passages = []
    for example, (pool, reranker) in zip(alone, pools, strict=True):
        marks = fitted["by_meaning"].marks(example.listed)
        listed = await read_in_passages(pool, example.listed, marks, reranker)
        in_passages.append(Example(example.case, listed))
    fitted["by_pointer"] = _fit("by_pointer", cases, in_passages)
    WEIGHTS_FILE.write_text(
        json.dumps({name: asdict(each) for name, each in fitted.items()}, indent=2) + "\n"
    )


def _fit(name: str, cases: list[Case], examples: list[Example]) -> Weights:
    choosing, judging = _MODELS[name]
    # rgb-zh has a fifth as many questions as DRCD, and is the more like a real search, so it counts three times.
    counted = [*examples, *2 * [each for each in examples if each.case.data_set == "rgb-zh"]]
    choices = [(_columns(each.listed.features, choosing), each.is_right) for each in counted]
    choice = _softmax_regression([(rows, is_right) for rows, is_right in choices if is_right.any()])
    weights = Weights(dict(zip(choosing, choice.tolist(), strict=True)), {})

    best = [(each, int(weights.marks(each.listed).argmax())) for each in counted]
    rows = np.array([[*_columns(weights.evidence(each.listed), judging)[at], 1] for each, at in best])
    right = np.array([each.is_right[at] for each, at in best])
    # Logistic regression is a choice between a candidate and nothing, whose features are all 0.
    confidence = _softmax_regression(
        [
            (np.array([row, 0 * row]), np.array([each, 1 - each]))
            for row, each in zip(rows, right, strict=True)
        ]
    )
    *judged, bias = confidence.tolist()
    credit = 0 if name == "by_words" else _CREDIT_FOR_REWORDING
    weights = Weights(weights.choice, dict(zip(judging, judged, strict=True)), bias, credit)
    outcomes = [
        (each.case, weights.confidences(each.listed)[at], each.is_right[at])
        for each, at in best[: len(examples)]
    ]
    return replace(weights, least_confidence=_least_confidence(name, cases, outcomes))


def _columns(features: dict[str, Floats], names: Sequence[str]) -> Floats:
    return np.column_stack([features[name] for name in names])


def _softmax_regression(choices: list[tuple[Floats, Floats]]) -> Floats:
    """Return the weights under which a right row is likeliest to be chosen, by Newton's method."""
    weights = np.zeros(choices[0][0].shape[1])
    for _step in range(_STEPS):
        slope, curvature = -_PULL_TO_ZERO * weights, _PULL_TO_ZERO * np.eye(len(weights))
        for rows, is_right in choices:
            odds = np.exp(rows @ weights - (rows @ weights).max())
            chances = odds / odds.sum()
            centred = rows - chances @ rows
            slope += (chances * is_right / (chances @ is_right)) @ centred
            curvature += centred.T * chances @ centred
        weights += np.linalg.solve(curvature, slope)
    return weights.round(3)


def _least_confidence(name: str, cases: list[Case], outcomes: list[tuple[Case, float, float]]) -> float:
    """Choose the threshold, and print what it gives. A case with no candidates has no outcome, and is null."""
    counts = {each: sum(case.data_set == each for case in cases) // 2 for each in _SHARES_NULL}
    removed = {
        each: sorted(
            chance for case, chance, _ in outcomes if case.data_set == each and not case.is_answerable
        )
        for each in counts
    }
    shares = _SHARES_NULL_WITH_POINTER if name == "by_pointer" else _SHARES_NULL
    least = max(removed[each][-round(counts[each] * (1 - share))] for each, share in shares.items())
    for each, count in counts.items():
        right = sum(
            is_right for case, chance, is_right in outcomes if case.data_set == each and chance >= least
        )
        null = 1 - sum(chance >= least for chance in removed[each]) / count
        print(f"{name}, {each}: {right / count:.3f} right; {null:.3f} null with the answer removed")
    return round(float(least), 3)


if __name__ == "__main__":
    main()
