"""This module has a server with its models on mock engines, and the measure of a ranking."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from benchmarks.support.load import Call, send
from benchmarks.support.report import require
from benchmarks.support.rig import UNLIMITED
from tests.support.data import SHARED
from tests.support.engines import MockEngine
from tests.support.models import MODELS_DIR, prepare_models
from tests.support.process import KaiwuProcess

T = TypeVar("T")


def held_out(queries: Sequence[T]) -> Sequence[T]:
    """Defaults are tuned on the even rows, which `BENCH_TUNING=1` selects, and reported on the odd."""
    return queries[0 if os.environ.get("BENCH_TUNING") else 1 :: 2]


def ndcg(ranked: Sequence[float], everything: Sequence[float]) -> float:
    def gain(grades: Sequence[float]) -> float:
        return sum(grade / math.log2(place) for place, grade in enumerate(grades[:10], 2))

    return gain(ranked) / gain(sorted(everything, reverse=True))


@dataclass(frozen=True)
class Rig:
    server: KaiwuProcess
    engines: list[MockEngine]
    key: str

    def call(self, path: str, **body: Any) -> Call:
        return Call(f"{self.server.url}{path}", body, {"X-API-Key": self.key})

    def search(self, query: str, **fields: Any) -> Any:
        [reply] = send([self.call("/v1/search", query=query, **fields)])
        require(reply.status == 200 and "notices" not in reply.json(), f"a search went wrong: {reply}")
        return reply.json()


@contextmanager
def with_models(engine_count: int = 1) -> Iterator[Rig]:
    require((SHARED / "data").is_dir(), "the evaluation data is missing.")
    problem = prepare_models()
    require(not problem, f"the models are missing: {problem}")
    with ExitStack() as running:
        engines = [running.enter_context(MockEngine()) for _ in range(engine_count)]
        server = KaiwuProcess(
            KAIWU_SEARXNG_URLS=",".join(engine.url() for engine in engines),
            KAIWU_FETCH_ALLOW="127.0.0.1/32",
            KAIWU_LOCAL_MODELS="true",
            KAIWU_MODELS_DIR=str(MODELS_DIR),
        )
        running.enter_context(server)
        yield Rig(server, engines, server.create_key(credits=UNLIMITED, rate=UNLIMITED))
