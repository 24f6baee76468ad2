"""This measures whether a server's memory and open files stay flat under a long, steady load."""

import itertools
import os
import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any

import httpx
import psutil

from benchmarks.support.report import Row, Table, require
from benchmarks.support.rig import UNLIMITED
from tests.faults.world import World, import_papers, unique
from tests.support.process import KaiwuProcess

CALLS_A_SECOND, CALLERS = 4, 16
MIX = {"search": 40, "answer": 10, "extract": 20, "document": 9, "papers": 10, "passages": 10, "crawl": 1}
CACHED = ("search", "extract")
MOST_TO_FILL = 5000
MOST_GROWTH, MOST_NEW_FILES = 0.03, 10
MEGABYTE = 2**20
_TRACEBACK = re.compile(r"Traceback .*\n(?: .*\n)*(.*)")


@dataclass(frozen=True)
class Sample:
    megabytes: float
    files: int


class Caller:
    def __init__(self, client: httpx.Client, world: World) -> None:
        self._client, self._world = client, world
        self.failures: Counter[str] = Counter()

    def ask(self, kind: str, name: str) -> dict[str, Any]:
        path, body = self._world.requests[kind](name)
        try:
            reply: dict[str, Any] = self._client.post(path, json=body).raise_for_status().json()
        except httpx.HTTPError as error:
            self.failures[f"{kind}: {str(error).partition(' for url')[0]}"] += 1
            return {}
        if kind in ("extract", "document") and reply["results"][0]["status"] == "failed":
            self.failures[f"{kind}: {reply['results'][0]['error_code']}"] += 1
        return reply

    def burst(self, kinds: list[str]) -> None:
        """Starts the threads, parsers and connections that would otherwise appear at the first busy moment."""
        with ThreadPoolExecutor(CALLERS) as threads:
            list(threads.map(lambda kind: self.ask(kind, unique()), kinds))

    def fill_cache(self, kind: str) -> int:
        """Asks until one of the first calls has been pushed out, and returns how many calls that took."""
        first = [unique() for _ in range(MOST_TO_FILL // 100)]
        for name in first:
            self.ask(kind, name)
        for rounds, name in enumerate(first, 1):
            for _ in range(100):
                self.ask(kind, unique())
            if self.ask(kind, name).get("usage", {}).get("cached") is False:
                return len(first) + 100 * rounds
        require(False, f"{MOST_TO_FILL:,} calls did not fill the cache for {kind}")
        return 0


def run() -> Iterator[Table]:
    minutes = float(os.environ.get("BENCH_SOAK_MINUTES", "10"))
    with World(hits=40, paragraphs=80) as world, KaiwuProcess(**world.settings) as server:
        import_papers(server)
        headers = {"X-API-Key": server.create_key(credits=UNLIMITED, rate=UNLIMITED)}
        with httpx.Client(base_url=server.url, headers=headers, timeout=120, trust_env=False) as client:
            caller = Caller(client, world)
            caller.ask("crawl", unique())
            caller.burst([kind for kind in MIX if kind != "crawl"] * 16)
            filled = [caller.fill_cache(kind) for kind in CACHED]
            before = _processor_seconds(server)
            samples = _soak(server, caller, round(minutes * 60))
            load = (_processor_seconds(server) - before) / (minutes * 60)
        yield _growth(samples, minutes, filled, load)
        yield _outcome(server, caller.failures, round(minutes * 60) * CALLS_A_SECOND)


def _soak(server: KaiwuProcess, caller: Caller, seconds: int) -> dict[str, list[Sample]]:
    turns = sorted((turn / count, kind) for kind, count in MIX.items() for turn in range(count))
    kinds = itertools.cycle(kind for _place, kind in turns)
    samples: dict[str, list[Sample]] = defaultdict(list)
    start, calls = time.monotonic(), []
    with ThreadPoolExecutor(CALLERS) as threads:
        for number in range(seconds * CALLS_A_SECOND):
            time.sleep(max(start + number / CALLS_A_SECOND - time.monotonic(), 0))
            calls.append(threads.submit(caller.ask, next(kinds), unique()))
            if number % CALLS_A_SECOND == 0:
                _sample(server, samples)
    for call in calls:
        call.result()
    return samples


def _sample(server: KaiwuProcess, samples: dict[str, list[Sample]]) -> None:
    for process in server.processes():
        with suppress(psutil.Error):  # It has just ended.
            memory = process.memory_info()
            sample = Sample((memory.rss - memory.shared) / MEGABYTE, process.num_fds())
            samples[f"{_role(process, server.pid)} {process.pid}"].append(sample)


def _role(process: psutil.Process, web: int) -> str:
    if "extraction.worker" in process.cmdline():
        return "Web's parser" if process.ppid() == web else "Worker's parser"
    return "Web" if process.pid == web else "Worker"


def _processor_seconds(server: KaiwuProcess) -> float:
    return sum(sum(process.cpu_times()[:4]) for process in server.processes())


def _growth(samples: dict[str, list[Sample]], minutes: float, filled: list[int], load: float) -> Table:
    method = (
        f"`kaiwu serve` on the embedded parts, with no local models, takes {CALLS_A_SECOND} calls a second for "
        f"{minutes:g} minutes ({load:.0%} of a core). Of 100 calls: "
        f"{', '.join(f'{count} {kind}' for kind, count in MIX.items())}. No query or page repeats. "
        f"First come a burst of each kind, and {filled[0]:,} searches and {filled[1]:,} extracts, "
        "which fill the caches until they evict. "
        "Memory is resident and not backed by a file. Each figure is the median of one fifth of the run, "
        "sampled every second; the first fifth is warm-up, so growth is from the second to the last."
    )
    columns = ["Process", "MB, by fifths", "Growth", "Open files, by fifths", "Most open"]
    rows = [_row(name, its) for name, its in sorted(samples.items()) if len(its) >= 5]
    return Table("Memory and open files", method, columns, rows)


def _row(name: str, samples: list[Sample]) -> Row:
    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] for n in range(5)]
    memory = [median(sample.megabytes for sample in fifth) for fifth in fifths]
    files = [median(sample.files for sample in fifth) for fifth in fifths]
    growth = memory[-1] / memory[1] - 1
    cells = [
        name.rpartition(" ")[0],
        ", ".join(f"{each:.1f}" for each in memory),
        f"{growth:+.1%}",
        ", ".join(f"{each:.0f}" for each in files),
        str(max(sample.files for sample in samples)),
    ]
    is_flat = growth <= MOST_GROWTH and files[-1] - files[1] <= MOST_NEW_FILES
    return Row(cells, f"≤ {MOST_GROWTH:+.0%}, ≤ +{MOST_NEW_FILES} files", is_flat)


def _outcome(server: KaiwuProcess, failures: Counter[str], calls: int) -> Table:
    checked, tracebacks = server.command("ledger", "check"), _TRACEBACK.findall(server.output())
    rows = [
        Row(["Failed calls", str(failures.total())], "0", not failures),
        *(Row([failure, str(count)]) for failure, count in failures.most_common()),
        Row(["Tracebacks in the log", str(len(tracebacks))], "0", not tracebacks),
        *(Row([last_line[:200], str(count)]) for last_line, count in Counter(tracebacks).most_common()),
        Row(["`kaiwu ledger check`", f"Exits with {checked.returncode}"], "0", not checked.returncode),
    ]
    return Table("Errors and the books", f"Over the warm-up and {calls:,} calls.", ["Check", "Found"], rows)
