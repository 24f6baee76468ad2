"""This measures every dashboard page and admin list, for an organisation with a million log rows and ledger entries.

`BENCH_POSTGRES=1` measures on PostgreSQL too, which takes some minutes to fill.
"""

import json
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.support import topics
from benchmarks.support.load import Call, send
from benchmarks.support.report import Row, Table, require
from benchmarks.support.rig import UNLIMITED, KaiwuSide, three_engines
from tests.support.postgres import postgres
from tests.support.process import KAIWU, KaiwuProcess

ROWS, LOADS, AT_MOST_MS = 1_000_000, 9, 100
EMAIL = "caller@example.com"


def run() -> Iterator[Table]:
    timings = {"SQLite": measure()}
    if os.environ.get("BENCH_POSTGRES"):
        with postgres() as url:
            timings["PostgreSQL"] = measure(KAIWU_DATABASE_URL=url)
    method = (
        f"One organisation has {ROWS:,} log rows, each with a real search's trace, and {ROWS:,} ledger entries, over "
        f"30 days and 20 keys. Each figure is the median of {LOADS} loads over HTTP, after one to warm up, in "
        "Traditional Chinese. `before=2000` and `pk__lt=2000` are among the last pages."
    )
    rows = [row(*page) for page in zip(*timings.values(), strict=True)]
    yield Table("Time to load a page", method, ["ms", *timings], rows)


def row(*timings: tuple[str, float]) -> Row:
    times = [milliseconds for _page, milliseconds in timings]
    cells = [f"`{timings[0][0]}`", *(f"{each:.0f}" for each in times)]
    return Row(cells, f"< {AT_MOST_MS}", max(times) < AT_MOST_MS)


def measure(**settings: str) -> list[tuple[str, float]]:
    with server_with_history(**settings) as (url, headers, pages):
        return [(page, milliseconds_for(Call(url + page, headers=headers))) for page in pages]


def milliseconds_for(call: Call) -> float:
    replies = send([call] * (1 + LOADS))
    for reply in replies:
        require(reply.status == 200, f"{call.url} answered {reply}")
    return 1000 * median(reply.seconds for reply in replies[1:])


@contextmanager
def server_with_history(**settings: str) -> Iterator[tuple[str, dict[str, str], list[str]]]:
    """Its address, the headers of a signed-in admin, and the pages."""
    with three_engines() as engines:
        settings |= {"KAIWU_SEARXNG_URLS": ",".join(engine.url() for engine in engines)}
        with KaiwuProcess("--workers", "1", PYTHONPATH=str(Path(__file__).parents[1]), **settings) as server:
            kaiwu = KaiwuSide("Kaiwu", server, server.create_key(EMAIL, credits=UNLIMITED, rate=UNLIMITED))
            [reply] = kaiwu.search([(next(topics.TRADITIONAL.queries()), topics.TRADITIONAL.code)], 1)
            server.stop()  # Its jobs would wait for the write lock.
            made = json.loads(fill(server, reply.json()["request_id"]))
            require(min(made["counts"]) >= ROWS, f"too few rows were made: {made['counts']}")
            server.start()
            yield (
                server.url,
                {"Cookie": f"sessionid={made['session']}", "X-API-Key": kaiwu.key},
                made["pages"],
            )


def fill(server: KaiwuProcess, request_id: str) -> str:
    program = f"from benchmarks.support.history import fill; fill({EMAIL!r}, {request_id!r}, {ROWS})"
    command = [KAIWU, "shell", "--no-imports", "-c", program]
    done = subprocess.run(command, env=server.env, cwd=server.folder, capture_output=True, text=True)
    require(done.returncode == 0, f"the history could not be made: {done.stderr}")
    return done.stdout
