"""This module measures what the reranker costs a search, in CPU and in time, and what happens to it under load.

`BENCH_RELEASE` names a checkout of an earlier release, with its own `.venv`, whose CPU is measured in the same run.
"""

import os
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.ranking import Query, hits_of
from benchmarks.support.load import Reply, send
from benchmarks.support.relevance import Rig, with_models
from benchmarks.support.report import Row, Table, require
from benchmarks.support.rig import UNLIMITED
from benchmarks.support.usage import cpu_seconds, peak_megabytes, wait_until_quiet, web_processes
from tests.support.data import rows
from tests.support.engines import Hit, Parameters
from tests.support.process import KaiwuProcess

HITS = 20
SEARCHES = 30
SEARCHES_A_TURN = 5  # The servers take turns, so that a change in the machine's load falls on both.
CALLERS = 16


def run() -> Iterator[Table]:
    everything = rows("data/retrieval/rgb-zh/rerank.jsonl.gz")
    queries = [query for query in everything if len(query["candidates"]) >= HITS]
    with with_models(3) as rig:
        _serve(rig, queries)
        with _with_release(rig) as rigs:
            for each in rigs:
                send([each.call("/v1/search", query=query["query"]) for query in queries[-3:]])
                wait_until_quiet(each.server)
            table = [
                _cpu_row(rigs, queries[:SEARCHES]),
                _added_row(rigs, queries[SEARCHES : 2 * SEARCHES], [0.2, 0.2, 0.2]),
                _added_row(rigs, queries[2 * SEARCHES : 3 * SEARCHES], [0.2, 0.26, 0.32]),
                *_load_rows(rigs, queries),
                _row(
                    "Peak resident MB, web process", [peak_megabytes(web_processes(r.server)) for r in rigs]
                ),
            ]
    method = (
        f"Three engines return {HITS} different real results (rgb-zh) between them, and every search is an uncached "
        f"`basic` one for 10 results. CPU is the whole server's, over {SEARCHES} searches. Added time is the median "
        f"of {SEARCHES} searches, one at a time, less the slowest engine's delay. The {CALLERS} callers belong to "
        f"one organisation, and send {len(queries)} searches to engines that answer at once."
    )
    yield Table("Cost of a basic search", method, ["Measure", "Kaiwu", "The release"][: len(rigs) + 1], table)


@contextmanager
def _with_release(rig: Rig) -> Iterator[list[Rig]]:
    if not (checkout := os.environ.get("BENCH_RELEASE")):
        yield [rig]
        return
    program = Path(checkout).resolve() / ".venv/bin/kaiwu"
    require(program.exists(), f"there is no {program}: run `make install` in that checkout.")
    server = KaiwuProcess()
    server.argv[0], server.env = str(program), rig.server.env | {"KAIWU_DATA_DIR": str(server.data_dir)}
    with server:
        yield [rig, Rig(server, rig.engines, server.create_key(credits=UNLIMITED, rate=UNLIMITED))]


def _serve(rig: Rig, queries: Sequence[Query]) -> None:
    """Make the engines answer each query as typed, and find nothing for its variants."""
    by_text = {query["query"]: hits_of(query, titled=False)[:HITS] for query in queries}
    for number, engine in enumerate(rig.engines):

        def results(params: Parameters, number: int = number) -> list[Hit]:
            return by_text.get(params["q"], [])[number::3]

        engine.results = results


def _search(rig: Rig, queries: Sequence[Query], callers: int = 1) -> list[Reply]:
    replies = send(
        [rig.call("/v1/search", query=query["query"], max_results=10) for query in queries], callers
    )
    for reply in replies:
        require(reply.status == 200 and not reply.json()["usage"]["cached"], f"a search went wrong: {reply}")
        require(callers > 1 or _was_reranked(reply), f"not reranked: {reply}")
    return replies


def _was_reranked(reply: Reply) -> bool:
    """Tell by the price, since a search that no model ranked is charged as `fast`."""
    return bool(reply.json()["usage"]["credits"] == 1)


def _row(label: str, figures: Sequence[float], target: str = "", met: bool | None = None) -> Row:
    return Row([label, *(f"{figure:.{0 if figure >= 20 else 1}f}" for figure in figures)], target, met)


def _cpu_row(rigs: list[Rig], queries: Sequence[Query]) -> Row:
    spent = [0.0] * len(rigs)
    for start in range(0, len(queries), SEARCHES_A_TURN):
        for number, rig in enumerate(rigs):
            before = cpu_seconds(rig.server)
            _search(rig, queries[start : start + SEARCHES_A_TURN])
            spent[number] += (cpu_seconds(rig.server) - before) * 1000 / len(queries)
    if len(rigs) == 1:
        return _row("CPU-ms a search", spent)
    return _row("CPU-ms a search", spent, f"≤ {spent[1] / 2:.0f}", spent[0] <= spent[1] / 2)


def _added_row(rigs: list[Rig], queries: Sequence[Query], delays: list[float]) -> Row:
    for engine, delay in zip(rigs[0].engines, delays, strict=True):
        engine.delay = delay
    added = [(median(reply.seconds for reply in _search(rig, queries)) - max(delays)) * 1000 for rig in rigs]
    label = f"Added ms, engines at {', '.join(f'{delay * 1000:.0f}' for delay in delays)} ms"
    return _row(label, added, "≤ 250", added[0] <= 250)


def _load_rows(rigs: list[Rig], queries: Sequence[Query]) -> list[Row]:
    for engine in rigs[0].engines:
        engine.delay = 0
    shares, rates, times = [], [], []
    for rig in rigs:
        # Caches belong to an organisation, so a new one starts with nothing cached.
        key = rig.server.create_key("crowd@example.com", credits=UNLIMITED, rate=UNLIMITED)
        started = time.perf_counter()
        reranked = list(filter(_was_reranked, _search(replace(rig, key=key), queries, CALLERS)))
        rates.append(len(reranked) / (time.perf_counter() - started))
        shares.append(100 * len(reranked) / len(queries))
        times.append(1000 * median([reply.seconds for reply in reranked] or [0]))
    return [
        _row(f"{CALLERS} callers: % ranked by a model", shares, "≥ 95", shares[0] >= 95),
        _row(f"{CALLERS} callers: such searches a second", rates),
        _row(f"{CALLERS} callers: their median ms", times),
    ]
