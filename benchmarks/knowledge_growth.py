"""This measures one organisation's knowledge, from 100,000 passages to ten times that.

It takes about a quarter of an hour. `BENCH_PASSAGES` sets a smaller size to start from.
"""

import os
from collections.abc import Iterator
from itertools import islice

from benchmarks.support.knowledge import Tenant
from benchmarks.support.passage_load import CORPUS, passages, questions, seconds_to_add, time_searches
from benchmarks.support.report import Row, Table
from tests.support.process import KaiwuProcess

_STEP = int(os.environ.get("BENCH_PASSAGES", "100000"))
_STEPS, _QUERIES = 10, 300


def run() -> Iterator[Table]:
    source, queries, measured = passages(), questions(_QUERIES), []
    with KaiwuProcess() as server:
        tenant = Tenant(server, "growth")
        for step in range(1, _STEPS + 1):
            seconds = seconds_to_add(tenant, list(islice(source, _STEP)))
            if step in (1, _STEPS):
                timing = time_searches(tenant, queries)
                measured.append(
                    [_STEP / seconds, timing.milliseconds(50), timing.milliseconds(95), *_sizes(server)]
                )
    small, large = measured
    growth = [after / before for before, after in zip(small, large, strict=True)]
    yield Table(
        "Knowledge at ten times the size",
        f"{CORPUS} {_QUERIES} `fast` searches through HTTP, one at a time. The rate of adding is that of the last "
        f"{_STEP:,}. Memory is the web process's, without the mapped files that the system can take back. No vectors.",
        ["Passages", "Added a second", "Median, ms", "p95, ms", "Index, MB", "Memory, MB"],
        [
            Row([f"{_STEP:,}", *(f"{figure:,.0f}" for figure in small)]),
            Row([f"{_STEP * _STEPS:,}", *(f"{figure:,.0f}" for figure in large)]),
            Row(
                ["Growth", *(f"×{factor:.1f}" for factor in growth)],
                "time and memory ≤ ×10",
                max(growth[1], growth[2], growth[4]) <= _STEPS,
            ),
        ],
    )


def _sizes(server: KaiwuProcess) -> tuple[float, float]:
    on_disk = sum(file.stat().st_size for file in server.data_dir.glob("index/**/*") if file.is_file())
    memory = server.processes()[0].memory_info()
    return on_disk / 1e6, (memory.rss - getattr(memory, "shared", 0)) / 1e6
