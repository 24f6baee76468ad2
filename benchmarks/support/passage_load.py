"""This module makes up a large corpus, and measures the speed of adding and searching it."""

import random
import time
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.support.knowledge import Tenant
from benchmarks.support.relevance import held_out
from benchmarks.support.report import require
from retrieval.passages import PASSAGE_SIZE, sentence_spans
from tests.support.data import SHARED, rows

CORPUS = (
    "Each document is one passage of up to 600 bytes, made of sentences drawn at random from DRCD and CMRC. "
    "The queries are those sets' real questions, each asked once, for five results."
)
_SETS = ("drcd", "cmrc2018")


@dataclass(frozen=True)
class Timing:
    seconds: list[float]

    @property
    def rate(self) -> float:
        return len(self.seconds) / sum(self.seconds)

    def milliseconds(self, percentile: int) -> float:
        return float(np.percentile(self.seconds, percentile)) * 1000

    def cells(self) -> list[str]:
        return [f"{self.milliseconds(50):.1f}", f"{self.milliseconds(95):.1f}", f"{self.rate:.0f}"]


def passages() -> Iterator[dict[str, str]]:
    require((SHARED / "data").is_dir(), "the evaluation data is missing.")
    real = [row for name in _SETS for row in rows(f"data/retrieval/{name}/corpus.jsonl.gz")]
    sentences = [row["text"][start:end] for row in real for start, end in sentence_spans(row["text"])]
    chance = random.Random(1)
    for number in range(10**9):
        text = chance.choice(sentences)
        while len((longer := text + chance.choice(sentences)).encode()) <= PASSAGE_SIZE:
            text = longer
        yield {"title": chance.choice(real)["title"], "text": text, "url": f"https://corpus.example/{number}"}


def questions(count: int) -> list[str]:
    each = (held_out(rows(f"data/retrieval/{name}/queries.jsonl.gz"))[: count // 2] for name in _SETS)
    return [query["text"] for pair in zip(*each, strict=True) for query in pair]


def seconds_to_add(tenant: Tenant, documents: list[dict[str, str]]) -> float:
    started = time.perf_counter()
    tenant.add(documents)
    return time.perf_counter() - started


def time_searches(tenant: Tenant, queries: list[str]) -> Timing:
    tenant.search(["暖機 warming up"], search_depth="fast")
    replies = tenant.search(queries, search_depth="fast")
    answered = sum(bool(reply.json()["results"]) for reply in replies)
    require(answered > 0.9 * len(queries), f"only {answered} searches found anything.")
    return Timing([reply.seconds for reply in replies])
