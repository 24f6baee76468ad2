"""This measures main-content extraction beside trafilatura: CPU, use of the cores, and growth with a page's size."""

import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

import trafilatura

from benchmarks.extraction import real_pages
from benchmarks.support.load import Call, send
from benchmarks.support.long_pages import SHAPES
from benchmarks.support.report import Row, Table, require
from benchmarks.support.usage import cpu_seconds, wait_until_quiet
from core.machine import CORES
from extraction.document import Unreadable
from extraction.reader import read_document
from tests.support.process import KaiwuProcess
from tests.support.web import Site
from training.pages import GoldPage

HTML = "text/html; charset=utf-8"
TURN, WARM_UP_STRIDE = 50, 25
BATCHES, BATCH_SIZE = 10, 20
USUAL_UNITS, MAX_GROWTH = 300, 15
MAX_SERVED_RATIO = 0.4


def run() -> Iterator[Table]:
    pages = real_pages()
    yield cpu(pages)
    yield from served(pages)
    yield growth()


def read(body: bytes, url: str) -> None:
    with suppress(Unreadable):
        read_document(body, HTML, url)


def cpu_taken(work: Sequence[Callable[[], object]]) -> float:
    start = time.process_time()
    for job in work:
        job()
    return time.process_time() - start


def cpu(pages: list[GoldPage]) -> Table:
    ours = [partial(read, page.html.encode(), page.url) for page in pages]
    theirs = [partial(trafilatura.extract, page.html) for page in pages]
    cpu_taken([*ours[::WARM_UP_STRIDE], *theirs[::WARM_UP_STRIDE]])
    turns = [
        [cpu_taken(side[at : at + TURN]) for side in (ours, theirs)] for at in range(0, len(pages), TURN)
    ]
    kaiwu, peer = (1000 * sum(seconds) / len(pages) for seconds in zip(*turns, strict=True))
    return Table(
        "CPU a page",
        f"{len(pages)} pages in one process, the two taking turns of {TURN}. Kaiwu's `read_document` goes from bytes "
        "to metadata, Markdown and text; `trafilatura.extract`, with its defaults, from a string to plain text.",
        ["Kaiwu, ms", "trafilatura, ms", "Ratio"],
        [Row([f"{kaiwu:.1f}", f"{peer:.1f}", f"{kaiwu / peer:.3f}"], "≤ 0.333", 3 * kaiwu <= peer)],
    )


def served(pages: list[GoldPage]) -> Iterator[Table]:
    chosen = pages[:: max(len(pages) // ((BATCHES + 1) * BATCH_SIZE), 1)][: (BATCHES + 1) * BATCH_SIZE]
    with Site() as site, KaiwuProcess("--workers", "1", KAIWU_FETCH_ALLOW="127.0.0.1/32") as server:
        urls = [site.page(f"/{number}", page.html) for number, page in enumerate(chosen)]
        headers = {"X-API-Key": server.create_key(credits=100_000, rate=100_000)}
        batches = [urls[at : at + BATCH_SIZE] for at in range(0, len(urls), BATCH_SIZE)]
        warm_up, *calls = [Call(f"{server.url}/v1/extract", {"urls": batch}, headers) for batch in batches]
        send([warm_up])
        wait_until_quiet(server)
        before = cpu_seconds(server)
        replies = send(calls)
        used, seconds = cpu_seconds(server) - before, sum(reply.seconds for reply in replies)
    for reply in replies:
        require(reply.status == 200, f"/v1/extract answered {reply}")
    delivered = sum(len(reply.json()["results"]) for reply in replies)
    require(delivered > 0.9 * len(calls) * BATCH_SIZE, f"only {delivered} pages were read.")
    trafilatura.extract(chosen[0].html)
    peer = cpu_taken([partial(trafilatura.extract, page.html) for page in chosen[BATCH_SIZE:]])
    milliseconds = [f"{1000 * total / len(chosen[BATCH_SIZE:]):.1f}" for total in (used, peer)]
    yield Table(
        "CPU a page, through the API",
        f"{len(calls)} calls to `/v1/extract`, each with {BATCH_SIZE} real pages from a loopback site, after one call "
        "to warm up. Kaiwu's time is that of all its processes, fetching included; trafilatura is given the same HTML.",
        ["Kaiwu, ms", "trafilatura, ms", "Ratio"],
        [
            Row(
                [*milliseconds, f"{used / peer:.3f}"],
                f"≤ {MAX_SERVED_RATIO}",
                used <= MAX_SERVED_RATIO * peer,
            )
        ],
    )
    wanted = 0.75 * min(CORES, 2)
    yield Table(
        "Cores busy on a batch",
        f"{len(calls)} calls to `/v1/extract`, one after another, each with {BATCH_SIZE} real pages from a loopback "
        "site. The CPU time of all the server's processes is divided by the time that the caller waited.",
        ["Pages a second", "Cores busy"],
        [
            Row(
                [f"{delivered / seconds:.0f}", f"{used / seconds:.2f}"],
                f"≥ {wanted}",
                used / seconds >= wanted,
            )
        ],
    )


def growth() -> Table:
    return Table(
        "Ten times the size",
        f"`read_document` on made-up pages of {USUAL_UNITS} and {10 * USUAL_UNITS} parts: the best CPU time of five, "
        "and the peak that `tracemalloc` sees, which leaves out ONNX Runtime's buffers.",
        ["Page", "ms", "ms at ten times", "Growth in time", "Growth in memory"],
        [growth_row(name, shape) for name, shape in SHAPES.items()],
    )


def growth_row(name: str, shape: Callable[[int], str]) -> Row:
    (seconds, memory), (more_seconds, more_memory) = (cost(shape(n)) for n in (USUAL_UNITS, 10 * USUAL_UNITS))
    ratios = (more_seconds / seconds, more_memory / memory)
    cells = [
        name,
        f"{1000 * seconds:.1f}",
        f"{1000 * more_seconds:.1f}",
        *(f"{ratio:.1f}" for ratio in ratios),
    ]
    return Row(cells, f"≤ {MAX_GROWTH}", max(ratios) <= MAX_GROWTH)


def cost(html: str) -> tuple[float, int]:
    job = partial(read_document, html.encode(), HTML, "https://example.com/")
    seconds = min(cpu_taken([job]) for _ in range(5))
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak
