"""What the reranker adds to a search's time, and how many such searches two cores sustain."""

import time
from collections.abc import Iterator, Sequence
from statistics import median

from benchmarks.ranking import Query, hits_of
from benchmarks.support.load import Reply, send
from benchmarks.support.relevance import Rig, with_models
from benchmarks.support.report import Row, Table, require
from benchmarks.support.usage import peak_megabytes, wait_until_quiet, web_processes
from tests.support.data import rows
from tests.support.engines import Hit, Parameters

HITS, SEARCHES = 20, 30


def run() -> Iterator[Table]:
    queries = [
        query for query in rows("data/retrieval/rgb-zh/rerank.jsonl.gz") if len(query["candidates"]) >= HITS
    ]
    together, staggered, sustained = (queries[n * SEARCHES : (n + 1) * SEARCHES] for n in range(3))
    with with_models(3) as rig:
        _serve(rig, queries)
        rig.search(queries[-1]["query"])
        wait_until_quiet(rig.server)
        table = [
            _added_row("Added ms, engines all at 200 ms", rig, together, [0.2, 0.2, 0.2]),
            _added_row("Added ms, engines at 200, 260 and 320 ms", rig, staggered, [0.2, 0.26, 0.32]),
            _rate_row(rig, sustained),
            Row(["Peak resident MB, web process", f"{peak_megabytes(web_processes(rig.server)):.0f}"]),
        ]
    method = (
        f"Three engines return {HITS} different real results (rgb-zh) between them. Added time is the median of "
        f"{SEARCHES} uncached `basic` searches, one at a time, less the slowest engine's delay."
    )
    yield Table("Time of a basic search", method, ["Measure", "Kaiwu"], table)


def _serve(rig: Rig, queries: Sequence[Query]) -> None:
    """The engines answer the query as typed, and find nothing for its variants."""
    by_text = {query["query"]: hits_of(query, titled=False)[:HITS] for query in queries}
    for number, engine in enumerate(rig.engines):

        def results(params: Parameters, number: int = number) -> list[Hit]:
            return by_text.get(params["q"], [])[number::3]

        engine.results = results


def _search(rig: Rig, queries: Sequence[Query], callers: int) -> list[Reply]:
    replies = send(
        [rig.call("/v1/search", query=query["query"], max_results=10) for query in queries], callers
    )
    for reply in replies:
        require(
            reply.status == 200 and reply.json()["usage"] == {"credits": 1, "cached": False},
            f"not reranked: {reply}",
        )
    return replies


def _added_row(label: str, rig: Rig, queries: Sequence[Query], delays: list[float]) -> Row:
    for engine, delay in zip(rig.engines, delays, strict=True):
        engine.delay = delay
    added = (median(reply.seconds for reply in _search(rig, queries, 1)) - max(delays)) * 1000
    return Row([label, f"{added:.0f}"], "≤ 250", added <= 250)


def _rate_row(rig: Rig, queries: Sequence[Query]) -> Row:
    started = time.perf_counter()
    _search(rig, queries, 4)
    return Row(
        [
            "Searches a second from four callers, all reranked",
            f"{len(queries) / (time.perf_counter() - started):.1f}",
        ]
    )
