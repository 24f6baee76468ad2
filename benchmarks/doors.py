"""This measures what each format adds to the CPU of a search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from statistics import median
from urllib.parse import urlencode

from benchmarks.support import topics
from benchmarks.support.load import Call, send
from benchmarks.support.report import Row, Table, require
from benchmarks.support.rig import KaiwuSide, kaiwu_on, reaching, three_engines
from benchmarks.support.usage import cpu_seconds, wait_until_quiet
from tests.support.engines import MockEngine

CALLERS, ROUNDS, ROUND_SIZE = 20, 5, 100
AT_MOST = 1.2


@dataclass(frozen=True)
class Door:
    path: str
    fields: tuple[tuple[str, object], ...] | None  # None for SearXNG's query string.

    def call(self, kaiwu: KaiwuSide, query: str) -> Call:
        url, headers = kaiwu.server.url + self.path, {"X-API-Key": kaiwu.key}
        if self.fields is None:
            return Call(f"{url}?{urlencode({'q': query, 'format': 'json'})}", None, headers)
        return Call(url, {"query": query, **dict(self.fields)}, headers)


def native(count: int = 10, *, evidence: bool = False) -> Door:
    # Naming these leaves it nothing to infer, as in the other formats.
    chosen = {"lang": "en", "category": "general", "time_range": "all"}
    return Door("/v1/search", (("max_results", count), ("include_evidence", evidence), *chosen.items()))


TEN = (("max_results", 10),)
PAIRS = {
    "SearchPipe": (Door("/compat/searchpipe/search", TEN), native(evidence=True)),
    "Trawlia": (Door("/compat/trawlia/v1/search", TEN), native()),
    "Tavily": (Door("/compat/tavily/search", TEN), native()),
    "Open WebUI": (Door("/compat/openwebui/search", (("count", 10),)), native()),
    "SearXNG": (Door("/compat/searxng/search", None), native(20)),
}


@dataclass
class Meter:
    kaiwu: KaiwuSide
    engines: Sequence[MockEngine]
    queries: Iterator[str] = field(default_factory=topics.ENGLISH.queries)

    def cpu_ms(self, door: Door) -> float:
        """For each search of a round."""
        batch, server = list(islice(self.queries, ROUND_SIZE)), self.kaiwu.server
        with reaching(self.engines, [(query, "en") for query in batch], self.kaiwu):
            before = cpu_seconds(server)
            replies = send([door.call(self.kaiwu, query) for query in batch], CALLERS)
            wait_until_quiet(server)
            spent = cpu_seconds(server) - before
        for reply in replies:
            found = reply.body.count(b'"title":')
            require(reply.status == 200 and found >= topics.RESULTS, f"{door.path} answered {reply}")
        return spent * 1000 / len(batch)


def run() -> Iterator[Table]:
    doors = list(dict.fromkeys(door for pair in PAIRS.values() for door in pair))
    rounds: dict[Door, list[float]] = {door: [] for door in doors}
    with three_engines() as engines, kaiwu_on(engines) as kaiwu:
        meter = Meter(kaiwu, engines)
        meter.cpu_ms(native(evidence=True))
        for number in range(ROUNDS):
            for door in doors[:: -1 if number % 2 else 1]:
                rounds[door].append(meter.cpu_ms(door))
    method = (
        "An uncached English search of three engines, with no local model, beside `/v1/search` asked for as many "
        f"results and, for SearchPipe, evidence. The median of {ROUNDS} alternating rounds of {ROUND_SIZE} "
        f"queries from {CALLERS} callers, after one to warm up."
    )
    rows = [row(name, median(rounds[door]), median(rounds[ours])) for name, (door, ours) in PAIRS.items()]
    yield Table("CPU of each format", method, ["ms a search", "Format", "/v1/search", "Ratio"], rows)


def row(name: str, theirs: float, ours: float) -> Row:
    cells = [name, f"{theirs:.2f}", f"{ours:.2f}", f"{theirs / ours:.2f}"]
    return Row(cells, f"≤ {AT_MOST}", theirs / ours <= AT_MOST)
