"""This measures the time of each operation through each door, on a small input and a large one."""

import time
from collections.abc import Callable, Iterator
from itertools import count
from statistics import median
from typing import Any

from aiohttp import web

from benchmarks.support import topics
from benchmarks.support.load import Call, send
from benchmarks.support.long_pages import SHAPES
from benchmarks.support.relevance import Rig, with_models
from benchmarks.support.report import Row, Table, require
from benchmarks.support.usage import wait_until_quiet
from tests.support.engines import Hit, Parameters
from tests.support.process import KaiwuProcess
from tests.support.web import Site

Body = dict[str, Any]

_CALLS = 5
_CLAIM = "The harbour reopened on day 7, and the ferries ran on time."


def run() -> Iterator[Table]:
    yield _starting()
    with with_models(3) as rig, Site() as site:
        cases = _Cases(rig, site)
        rows = [_row(rig, *case) for case in cases.all()]
        rows += [_crawling(rig, cases.crawl(pages), pages) for pages in (5, 50)]
    method = (
        f"The median of {_CALLS} uncached calls, one at a time, after one to warm up, with the local models and no "
        "language model. Engines and pages are on loopback and answer at once, so all of the time is Kaiwu's. "
        "A crawl leaves 50 ms between its requests, and through REST it is a job, which is polled."
    )
    yield Table("Each operation", method, ["Milliseconds", "REST", "MCP", "Tavily's format"], rows)


def _starting() -> Table:
    started = time.perf_counter()
    with KaiwuProcess() as server:
        first = time.perf_counter() - started
        server.stop()
        timed = {"A later start": _seconds(server.start), "`kaiwu createkey`": _seconds(server.create_key)}
    rows = [Row([label, f"{seconds:.1f}"]) for label, seconds in {"The first start": first, **timed}.items()]
    return Table(
        "Starting", "Until `kaiwu serve` answers. The first start makes the databases.", ["", "Seconds"], rows
    )


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


class _Cases:
    """No two calls share a query or an address, so no cache can help."""

    def __init__(self, rig: Rig, site: Site) -> None:
        self._site, self._numbers = site, count()
        self._queries = {"English": topics.ENGLISH.queries(), "Chinese": topics.TRADITIONAL.queries()}
        for name, engine in zip("abc", rig.engines, strict=True):
            engine.results = lambda params, name=name: self._results(params, name)
        for size in (30, 3000):
            site.page(f"/page-{size}", SHAPES["Paragraphs"](size))
        site.route("/article", self._article)

    def all(self) -> Iterator[tuple[str, str, Callable[[], Body]]]:
        for language, results in [("English", 5), ("Chinese", 20)]:
            for depth in ("ultra-fast", "fast", "basic", "advanced"):
                yield (
                    f"`{depth}`, {language}, {results} results",
                    "search",
                    self._search(language, results, depth),
                )
            answered = self._search(language, results, "advanced", include_answer=True)
            yield "The same, with an answer and its audit", "search", answered
        for size, pages, label in [
            (30, 1, "a page of 10 KB"),
            (30, 20, "20 such pages"),
            (3000, 1, "a page of 1 MB"),
        ]:
            yield f"Extract {label}", "extract", self._pages(size, pages)
        yield "Extract the passages of 1 MB", "extract", self._pages(3000, 1, query="ferries on day 2999")
        for size, label in [(30, "10 KB"), (3000, "1 MB")]:
            yield f"Verify against {label}", "verify", self._pages(size, 1, claim=_CLAIM)
        for links in (100, 5000):
            yield f"Map {links:,} pages", "map", self._map(links)

    def _search(self, language: str, results: int, depth: str, **more: Any) -> Callable[[], Body]:
        return lambda: {
            "query": next(self._queries[language]),
            "max_results": results,
            "search_depth": depth,
            **more,
        }

    def _pages(self, size: int, pages: int, **more: Any) -> Callable[[], Body]:
        return lambda: {
            "urls": [self._site.url(f"/page-{size}?n={next(self._numbers)}") for _ in range(pages)],
            **more,
        }

    def _map(self, links: int) -> Callable[[], Body]:
        page = "".join(f"<a href='/part/{number}'>Part {number}</a>" for number in range(links))
        url = self._site.page(f"/index-{links}", page)
        return lambda: {"url": f"{url}?n={next(self._numbers)}", "limit": links, "max_depth": 1}

    def crawl(self, pages: int) -> Callable[[], Body]:
        for number in range(pages):
            self._site.page(
                f"/leaf/{number}", f"<h1>Leaf {number}</h1>" + f"<p>{number}. {_CLAIM * 5}</p>" * 30
            )
        links = "".join(f"<p><a href='/leaf/{number}'>Leaf {number}</a>" for number in range(pages))
        url = self._site.page(f"/tree-{pages}", f"<h1>Leaves</h1><p>{_CLAIM}{links}")
        return lambda: {"url": url, "limit": pages}

    def _results(self, params: Parameters, engine: str) -> list[Hit]:
        hits = topics.results(params["q"], engine)
        return [
            {**hit, "url": self._site.url(f"/article?q={params['q']}&n={hash(hit['title'])}")} for hit in hits
        ]

    async def _article(self, request: web.BaseRequest) -> web.Response:
        hits = (
            hit for part in "abc" for hit in topics.results(request.query["q"], part + request.query["n"])
        )
        text = "".join(f"<p>{hit['content']}</p>" for hit in hits)
        return web.Response(
            text=f"<title>{request.query['q']}</title><article>{text}</article>", content_type="text/html"
        )


def _row(rig: Rig, label: str, operation: str, body: Callable[[], Body]) -> Row:
    rest = _milliseconds(rig, lambda: rig.call(f"/v1/{operation}", **body()))
    return Row([label, rest, *_other_doors(rig, operation, body)])


def _other_doors(rig: Rig, operation: str, body: Callable[[], Body]) -> list[str]:
    def through_mcp() -> Call:
        params = {"name": f"kaiwu_{operation}", "arguments": body()}
        return rig.call("/mcp", jsonrpc="2.0", id=1, method="tools/call", params=params)

    def in_tavily() -> Call:
        return rig.call(f"/compat/tavily/{operation}", **body())

    return [_milliseconds(rig, through_mcp), "" if operation == "verify" else _milliseconds(rig, in_tavily)]


def _crawling(rig: Rig, body: Callable[[], Body], pages: int) -> Row:
    def as_a_job() -> None:
        [started] = send([rig.call("/v1/crawl", **body())])
        poll = Call(f"{rig.server.url}/v1/crawl/{started.json()['id']}?limit=1", None, {"X-API-Key": rig.key})
        while not (crawl := send([poll])[0].json())["stop_reason"]:
            time.sleep(0.05)
        require(crawl["counts"]["success"] == pages, f"a crawl went wrong: {crawl['counts']}")

    seconds = [_seconds(as_a_job) for _ in range(_CALLS + 1)][1:]
    return Row([f"Crawl {pages} pages", f"{median(seconds) * 1000:.0f}", *_other_doors(rig, "crawl", body)])


def _milliseconds(rig: Rig, call: Callable[[], Call]) -> str:
    wait_until_quiet(rig.server, 2)
    replies = send([call() for _ in range(_CALLS + 1)])[1:]
    for reply in replies:
        is_whole = reply.status == 200 and b'"isError":true' not in reply.body and len(reply.body) > 400
        require(is_whole and b'"error":"' not in reply.body, f"a call went wrong: {reply}")
    return f"{median(reply.seconds for reply in replies) * 1000:.0f}"
