"""This measures a `fast` search beside Debian's searx: its CPU, its time when an engine hangs, and 500 at once."""

import asyncio
import math
import resource
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice
from statistics import mean, median

from benchmarks.support import topics
from benchmarks.support.load import Reply
from benchmarks.support.report import Row, Table
from benchmarks.support.rig import (
    ENGINE_NAMES,
    KaiwuSide,
    Search,
    Side,
    kaiwu_on,
    reaching,
    searx_on,
    three_engines,
)
from benchmarks.support.usage import cpu_seconds, peak_megabytes, wait_until_quiet, web_processes
from tests.support.engines import Hit, MockEngine, Parameters
from tests.support.searx import ENGINE_TIMEOUT

CALLERS, ROUNDS, ROUND_SIZE, WARM_UP = 10, 5, 100, 50
FIRST_SEARCHES, LATER_SEARCHES = 5, 20
IN_FLIGHT, CROWD_SIZE, LONGEST_HOLD = 500, 2500, 10
FAST_PRICE = 0.5


def run() -> Iterator[Table]:
    yield cpu()
    yield hanging_engine()
    yield crowd()


def searches_in(language: topics.Language) -> Iterator[Search]:
    return ((query, language.code) for query in language.queries())


def take(searches: Iterator[Search], count: int) -> list[Search]:
    return list(islice(searches, count))


def in_each_script(searches: Sequence[Search]) -> list[Search]:
    simplified = [(topics.to_simplified(query), "zh-CN") for query, code in searches if code == "zh-TW"]
    return [*searches, *simplified]


def ratio_row(label: str, ours: float, theirs: float, at_most: float | None = None) -> Row:
    cells = [label, f"{ours:.1f}", f"{theirs:.1f}", f"{ours / theirs:.3f}"]
    return Row(cells) if at_most is None else Row(cells, f"≤ {at_most}", ours / theirs <= at_most)


@dataclass
class Meter:
    """One side's rounds in one language; every figure is per query."""

    side: Side
    engines: Sequence[MockEngine]
    cpu_ms: list[float] = field(default_factory=list)
    engine_requests: list[float] = field(default_factory=list)

    def round(self, searches: Sequence[Search]) -> None:
        scripts = in_each_script(searches)
        with reaching(self.engines, scripts, self.side):
            before = cpu_seconds(self.side.server)
            self.side.search(searches if isinstance(self.side, KaiwuSide) else scripts, CALLERS)
            wait_until_quiet(self.side.server)
            self.cpu_ms.append((cpu_seconds(self.side.server) - before) * 1000 / len(searches))
        self.engine_requests.append(sum(len(engine.queries) for engine in self.engines) / len(searches))


def cpu() -> Table:
    with three_engines() as engines, searx_on(engines) as searx, kaiwu_on(engines) as kaiwu:
        rows = [
            *cpu_rows("English", searches_in(topics.ENGLISH), [kaiwu, searx], engines),
            *cpu_rows("Chinese", searches_in(topics.TRADITIONAL), [kaiwu, searx], engines),
            *similar_rows([replace(kaiwu, max_results=20), searx], engines),
        ]
    method = (
        "Three engines answer in 200 ms with ten results each. No query repeats, and Kaiwu's key check and "
        f"ledger are included. CPU is the whole process tree's, over {ROUNDS} alternating rounds of "
        f"{ROUND_SIZE} queries from {CALLERS} callers, after {WARM_UP} to warm up. A Chinese query reaches "
        "every engine in both scripts: one Kaiwu search, two searx searches. The similar results are twenty pages "
        "made from one template, which Kaiwu must tell from copies."
    )
    return Table("CPU of an uncached fast search", method, ["Per query", "Kaiwu", "searx", "Ratio"], rows)


def similar_rows(sides: list[Side], engines: list[MockEngine]) -> Iterator[Row]:
    for number, engine in enumerate(engines):
        engine.results = partial(topics.similar_results, number)
    for name, language in [("English", topics.ENGLISH), ("Chinese", topics.TRADITIONAL)]:
        unused = islice(searches_in(language), WARM_UP + ROUNDS * ROUND_SIZE, None)
        yield cpu_rows(f"{name}, 20 similar results", unused, sides, engines)[0]


def cpu_rows(
    name: str, searches: Iterator[Search], sides: list[Side], engines: list[MockEngine]
) -> list[Row]:
    warm_up = take(searches, WARM_UP)
    for side in sides:
        Meter(side, engines).round(warm_up)
    ours, theirs = (Meter(side, engines) for side in sides)
    for number in range(ROUNDS):
        batch = take(searches, ROUND_SIZE)
        for meter in (theirs, ours) if number % 2 else (ours, theirs):
            meter.round(batch)
    spreads = [f"{min(meter.cpu_ms):.1f}–{max(meter.cpu_ms):.1f}" for meter in (ours, theirs)]
    return [
        ratio_row(f"{name}, CPU-ms", mean(ours.cpu_ms), mean(theirs.cpu_ms), at_most=0.25),
        Row([f"{name}, CPU-ms of the best and worst round", *spreads, ""]),
        ratio_row(f"{name}, engine requests", mean(ours.engine_requests), mean(theirs.engine_requests)),
    ]


def hanging_engine() -> Table:
    with three_engines() as engines, searx_on(engines) as searx, kaiwu_on(engines) as kaiwu:
        ours, theirs = (times_around_a_hang(side, engines) for side in (kaiwu, searx))
    rows = [
        ratio_row("The first searches after it hangs", ours["first"], theirs["first"], at_most=0.2),
        ratio_row(f"The next {LATER_SEARCHES}, when it may be resting", ours["later"], theirs["later"]),
        ratio_row("Before it hangs", ours["healthy"], theirs["healthy"]),
    ]
    method = (
        f"One of the three engines stops answering. The first {FIRST_SEARCHES} searches start together, and "
        f"all reach it, so neither side has rested it yet. searx gives an engine {ENGINE_TIMEOUT:g} s, "
        "which is SearXNG's default."
    )
    return Table("One engine hangs", method, ["Median ms", "Kaiwu", "searx", "Ratio"], rows)


def times_around_a_hang(side: Side, engines: Sequence[MockEngine]) -> dict[str, float]:
    searches = searches_in(topics.ENGLISH)
    side.search(take(searches, WARM_UP), CALLERS)
    wait_until_quiet(side.server)
    replies = {"healthy": side.search(take(searches, LATER_SEARCHES), FIRST_SEARCHES)}
    engines[-1].hang = True
    first = take(searches, FIRST_SEARCHES)
    with reaching(engines, first, side):
        replies["first"] = side.search(first, FIRST_SEARCHES)
    replies["later"] = side.search(take(searches, LATER_SEARCHES), FIRST_SEARCHES)
    engines[-1].hang = False
    return {phase: median(reply.seconds for reply in group) * 1000 for phase, group in replies.items()}


class Gate:
    """Holds the engines' replies until enough searches wait at once, which proves them in flight."""

    def __init__(self, engines: Sequence[MockEngine]) -> None:
        self.most_waiting = 0
        self._waiting: set[str] = set()
        self._opened = asyncio.Event()
        for engine, name in zip(engines, ENGINE_NAMES, strict=True):
            engine.results = partial(self._results, name)

    async def _results(self, engine: str, params: Parameters) -> list[Hit]:
        self._waiting.add(params["q"])
        self.most_waiting = max(self.most_waiting, len(self._waiting))
        if len(self._waiting) >= IN_FLIGHT:
            self._opened.set()
        try:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._opened.wait(), LONGEST_HOLD)
        finally:
            self._waiting.discard(params["q"])  # Also when Kaiwu gives up and hangs up.
        return topics.results(params["q"], engine)


def crowd() -> Table:
    searches = searches_in(topics.ENGLISH)
    with three_engines() as engines, kaiwu_on(engines) as kaiwu:
        allow_many_sockets()  # Only now, so that Kaiwu starts with the limit that an operator would have.
        warm_up = kaiwu.search(take(searches, WARM_UP), CALLERS)
        wait_until_quiet(kaiwu.server)
        steady = kaiwu.attempt(take(searches, CROWD_SIZE), IN_FLIGHT)
        gate = Gate(engines)
        held = kaiwu.attempt(take(searches, IN_FLIGHT), IN_FLIGHT)
        together = gate.most_waiting
        rows = [
            errors_row(f"Errors in {CROWD_SIZE:,} searches from {IN_FLIGHT} callers", kaiwu, steady),
            Row(["Their median time, ms", f"{median(reply.seconds for reply in steady) * 1000:.0f}"]),
            Row(
                ["Searches held at the engines at once", str(together)], str(IN_FLIGHT), together >= IN_FLIGHT
            ),
            errors_row("Errors in those", kaiwu, held),
            *ledger_rows(kaiwu, [*warm_up, *steady, *held]),
            *memory_rows(kaiwu),
        ]
    method = (
        f"One worker and one key, on the same engines. First {IN_FLIGHT} callers search without a pause. "
        f"Then they search once more, and the engines hold every reply until all {IN_FLIGHT} searches are "
        "waiting. Any reply but a 200 with ten fresh results is an error."
    )
    return Table(f"{IN_FLIGHT} searches in flight", method, ["Measure", "Kaiwu"], rows)


def allow_many_sockets() -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))


def errors_row(label: str, kaiwu: KaiwuSide, replies: Sequence[Reply]) -> Row:
    errors = Counter(reply.status or "no reply" for reply in replies if not kaiwu.is_good(reply))
    kinds = ", ".join(f"{count} × {status}" for status, count in errors.items())
    return Row([label, kinds or "0"], "0", not errors)


def ledger_rows(kaiwu: KaiwuSide, replies: Sequence[Reply]) -> list[Row]:
    status = kaiwu.server.command("ledger", "check").returncode
    due = math.ceil(FAST_PRICE * sum(reply.status == 200 for reply in replies))
    used = kaiwu.credits_used()
    return [
        Row(["Exit status of `kaiwu ledger check`", str(status)], "0", status == 0),
        Row(["Credits charged", f"{used:,}"], f"{due:,}", used == due),
    ]


def memory_rows(kaiwu: KaiwuSide) -> list[Row]:
    web = peak_megabytes(web_processes(kaiwu.server))
    return [
        Row(["Peak resident MB, web process", f"{web:.0f}"], "< 300", 0 < web < 300),
        Row(["Peak resident MB, all processes", f"{peak_megabytes(kaiwu.server.processes()):.0f}"]),
    ]
