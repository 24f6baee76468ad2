"""Fits the weights that choose an answer and give its confidence, on the first two thirds of rgb-zh and DRCD."""

import argparse
import asyncio
import dbm
import json
import tempfile
from collections.abc import Iterator, MutableMapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.support.knowledge import Tenant
from benchmarks.support.questions import Case, drcd_cases, drcd_documents, reply_to, rgb_cases
from benchmarks.support.relevance import with_models
from retrieval.bm25 import Floats
from retrieval.chinese import to_simplified
from retrieval.glossary import Glossary
from retrieval.models.catalog import RERANKER
from retrieval.models.local import Encoder
from search.answers.candidates import SourceText
from search.answers.choosing import WEIGHTS_FILE, Weights
from search.answers.question import Question
from search.answers.shortlist import Shortlist, shortlist, weighed
from search.ranking.formula import sigmoid
from tests.support.models import MODELS_DIR

_DRCD_QUERIES = 400
# The least confidence is the lowest that gives null for these shares of the questions whose answer is removed.
_SHARES_NULL = {"drcd": 0.81, "rgb-zh": 0.27}
_PULL_TO_ZERO = 0.1
_STEPS = 20
_CHECKS = ["lacks_name", "lacks_year_or_code", "lacks_kind"]
# The features of the choice, and then those of the confidence.
_MODELS = {
    "by_meaning": (
        ["logit", "context_gain", "referred_to", "agreement", "passage_words", "lacks_kind"],
        ["logit_in_context", "own_words", "passage_lag", *_CHECKS],
    ),
    "by_words": (["own_words", "near_words", "lacks_kind"], ["own_words", *_CHECKS]),
}

Cache = MutableMapping[Any, Any]


@dataclass(frozen=True)
class Example:
    case: Case
    listed: Shortlist
    is_right: Floats  # For each candidate, 1 or 0.

    def features(self, names: Sequence[str]) -> Floats:
        return np.column_stack([self.listed.features[name] for name in names])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.answers", description=__doc__)
    parser.add_argument("--cache", type=Path, help="a file that keeps results and logits for the next run")
    path = parser.parse_args().cache
    cases = [*rgb_cases(held_out=False), *drcd_cases(_DRCD_QUERIES, held_out=False)]
    with (
        tempfile.TemporaryDirectory() as folder,
        dbm.open(str(path or Path(folder, "cache")), "c") as cache,
    ):
        _search(cases, cache)
        examples = list(_examples(cases, cache))
    # rgb-zh has under a third as many questions as DRCD, and is the more like a real search, so it counts twice.
    counted = [*examples, *(each for each in examples if each.case.data_set == "rgb-zh")]
    fitted = {name: _fit(counted, *features) for name, features in _MODELS.items()}
    WEIGHTS_FILE.write_text(
        json.dumps({name: asdict(each) for name, each in fitted.items()}, indent=2) + "\n"
    )
    for name, weights in fitted.items():
        _report(name, weights, cases, examples)


def _key(case: Case) -> str:
    return json.dumps([case.query, case.is_answerable])


def _search(cases: list[Case], cache: Cache) -> None:
    """DRCD is searched at `fast`, which finds nearly the same paragraphs as `basic` and needs no vectors."""
    if not (new := [case for case in cases if _key(case) not in cache]):
        return
    with with_models() as rig:
        tenant = Tenant(rig.server, "drcd")
        tenant.add(drcd_documents())
        for case in new:
            reply = reply_to(case, tenant, rig.engines[0], search_depth="basic" if case.hits else "fast")
            cache[_key(case)] = json.dumps(reply["results"])


def _examples(cases: list[Case], cache: Cache) -> Iterator[Example]:
    glossary, encoder = Glossary(), Encoder(RERANKER.folder_in(MODELS_DIR))
    documents = {each["url"]: each["text"] for each in drcd_documents()}

    async def rerank(query: str, texts: list[str], tokens: int) -> list[float]:
        query, *texts = (to_simplified(glossary.reword(text, "CN")) for text in (query, *texts))
        keys = [json.dumps([query, text, tokens]) for text in texts]
        for key, text in zip(keys, texts, strict=True):
            if key not in cache:
                cache[key] = str(encoder.relevance(query, text, tokens))
        return [float(cache[key]) for key in keys]

    for case in cases:
        sources = [
            SourceText(
                each["title"],
                documents.get(each["url"], each["snippet"]),
                each["url"] in documents,
                [each["snippet"]],
            )
            for each in json.loads(cache[_key(case)])
        ]
        listed = shortlist(Question(case.query, glossary), sources)
        if listed.candidates:
            is_right = np.array([case.is_answered_by(each.text) for each in listed.candidates], np.float64)
            yield Example(case, asyncio.run(weighed(listed, partial(rerank, case.query))), is_right)


def _fit(examples: list[Example], choosing: list[str], judging: list[str]) -> Weights:
    solvable = [each for each in examples if each.case.is_answerable and each.is_right.any()]
    choice = _softmax_regression([(each.features(choosing), each.is_right) for each in solvable])
    best = [int((each.features(choosing) @ choice).argmax()) for each in examples]
    rows = np.array([[*each.features(judging)[at], 1] for each, at in zip(examples, best, strict=True)])
    # Logistic regression is a choice between a candidate and nothing, whose features are all 0.
    right = [each.is_right[at] * each.case.is_answerable for each, at in zip(examples, best, strict=True)]
    confidence = _softmax_regression(
        [
            (np.array([row, 0 * row]), np.array([is_right, 1 - is_right]))
            for row, is_right in zip(rows, right, strict=True)
        ]
    )
    chances = sigmoid(rows @ confidence)
    removed_from = np.array(["" if each.case.is_answerable else each.case.data_set for each in examples])
    least = max(np.quantile(chances[removed_from == name], share) for name, share in _SHARES_NULL.items())
    *judged, bias = confidence.tolist()
    return Weights(
        dict(zip(choosing, choice.tolist(), strict=True)),
        dict(zip(judging, judged, strict=True)),
        bias,
        round(float(least), 3),
    )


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


def _report(name: str, weights: Weights, cases: list[Case], examples: list[Example]) -> None:
    answered = [
        (each.case, each.is_right[best])
        for each in examples
        if weights.confidences(each.listed)[best := weights.marks(each.listed).argmax()]
        >= weights.least_confidence
    ]
    for data_set in dict.fromkeys(case.data_set for case in cases):
        count = sum(case.data_set == data_set and case.is_answerable for case in cases)
        right = sum(
            is_right for case, is_right in answered if case.data_set == data_set and case.is_answerable
        )
        given = sum(case.data_set == data_set and not case.is_answerable for case, _is_right in answered)
        print(
            f"{name}, {data_set}: {right / count:.3f} right; {1 - given / count:.3f} null with the answer removed"
        )


if __name__ == "__main__":
    main()
