"""The rig runs Kaiwu and Debian's searx, side by side on the same three engines."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from urllib.parse import urlencode

from benchmarks.support import topics
from benchmarks.support.load import Call, Reply, send
from benchmarks.support.report import require
from tests.support.engines import MockEngine
from tests.support.process import KaiwuProcess, ServerProcess
from tests.support.searx import SEARX, Searx

ENGINE_DELAY = 0.2
ENGINE_NAMES = ("google", "duckduckgo", "brave")
UNLIMITED = 1_000_000

Search = tuple[str, str]  # A query and its language.


@dataclass(frozen=True)
class Side:
    """One of the two servers, and how to search with it."""

    name: str
    server: ServerProcess

    def call(self, query: str, language: str) -> Call:
        parameters = urlencode({"q": query, "language": language, "format": "json"})
        return Call(f"{self.server.url}/search?{parameters}")

    def is_good(self, reply: Reply) -> bool:
        return reply.status == 200 and len(reply.json()["results"]) >= topics.RESULTS

    def attempt(self, searches: Sequence[Search], callers: int) -> list[Reply]:
        return send([self.call(*search) for search in searches], callers)

    def search(self, searches: Sequence[Search], callers: int) -> list[Reply]:
        """As `attempt`, where a failure would spoil the measurement."""
        replies = self.attempt(searches, callers)
        for reply in replies:
            require(self.is_good(reply), f"{self.name} gave no ten fresh results, but: {reply}")
        return replies


@dataclass(frozen=True)
class KaiwuSide(Side):
    server: KaiwuProcess
    key: str
    max_results: int = topics.RESULTS

    def call(self, query: str, language: str) -> Call:
        body = {"query": query, "lang": language, "search_depth": "fast", "max_results": self.max_results}
        return Call(f"{self.server.url}/v1/search", body, {"X-API-Key": self.key})

    def is_good(self, reply: Reply) -> bool:
        return super().is_good(reply) and not reply.json()["usage"]["cached"]

    def credits_used(self) -> int:
        [reply] = send([Call(f"{self.server.url}/v1/credits", headers={"X-API-Key": self.key})])
        require(reply.status == 200, f"/v1/credits answered {reply}")
        return int(reply.json()["credits_used"])


@contextmanager
def three_engines() -> Iterator[list[MockEngine]]:
    with ExitStack() as running:
        yield [running.enter_context(_engine(name)) for name in ENGINE_NAMES]


@contextmanager
def kaiwu_on(engines: Sequence[MockEngine]) -> Iterator[KaiwuSide]:
    urls = ",".join(engine.url() for engine in engines)
    with KaiwuProcess("--workers", "1", KAIWU_SEARXNG_URLS=urls) as server:
        yield KaiwuSide("Kaiwu", server, server.create_key(credits=UNLIMITED, rate=UNLIMITED))


@contextmanager
def searx_on(engines: Sequence[MockEngine]) -> Iterator[Side]:
    require(SEARX, "the peer is missing. Install Debian's searx package.")
    with Searx([engine.url() for engine in engines]) as server:
        yield Side("searx", server)


@contextmanager
def reaching(engines: Sequence[MockEngine], searches: Sequence[Search], side: Side) -> Iterator[None]:
    """Checks that, within the block, every one of these queries went out to every one of these engines."""
    for engine in engines:
        engine.requests.clear()
    yield
    for engine in engines:
        missing = {query for query, _ in searches}.difference(engine.queries)
        require(not missing, f"{side.name} kept {len(missing)} queries from an engine: {sorted(missing)[:3]}")


def _engine(name: str) -> MockEngine:
    engine = MockEngine()
    engine.delay = ENGINE_DELAY
    engine.results = lambda params: topics.results(params["q"], name)
    return engine
