"""This measures importing and searching half a million works.

`BENCH_WORKS` sets their number, and `BENCH_FILES` names a folder that keeps the generated files between runs.
"""

import os
import random
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.search import searches_in
from benchmarks.support import topics, works
from benchmarks.support.load import Reply
from benchmarks.support.paper_doors import each_operation
from benchmarks.support.papers import Cost, ask, import_papers
from benchmarks.support.passage_load import Timing
from benchmarks.support.relevance import Rig, with_models
from benchmarks.support.report import Row, Table, require
from benchmarks.support.rig import KaiwuSide, kaiwu_on, three_engines
from benchmarks.support.usage import wait_until_quiet
from retrieval.index.embedded.text import TantivyIndex
from retrieval.index.embedded.vectors import VectorFile
from retrieval.models.catalog import EMBEDDER
from retrieval.models.local import Encoder
from tests.support.models import MODELS_DIR

_WORKS = int(os.environ.get("BENCH_WORKS", "500000"))
_CHUNKS, _QUERIES, _WEB_SEARCHES = min(100_000, _WORKS // 2), 100, 200
_MEANWHILE = 20_000
_COLUMNS = ["Request", "Median, ms", "p95, ms", "A second"]
_VECTORS = (
    "from inference import neural; from papers.indexing.shelf import PaperShelf; "
    "print(PaperShelf('papers').vectors(neural.embedder_name()).path)"
)


def run() -> Iterator[Table]:
    real, chance = works.real_works(), random.Random(2)
    titles = [work["title"] for work in chance.sample(real, 3 * _QUERIES) if len(work["title"] or "") > 40]
    with with_models() as rig:
        folder = Path(os.environ.get("BENCH_FILES") or rig.server.folder)
        first = works.write_works(folder / f"0-{_CHUNKS}.gz", 0, _CHUNKS)
        rest = works.write_works(folder / f"{_CHUNKS}-{_WORKS}.gz", _CHUNKS, _WORKS)
        small = import_papers(rig.server, first)
        yield _chunks(rig, real, titles)
        large = import_papers(rig.server, rest)
        yield _importing(rig, small, large)
        yield _metadata(rig, real, titles)
        yield each_operation(rig, titles[::-1], _WORKS)
        rig.server.kill()
        yield _web_search_meanwhile(works.write_works(folder / f"0-{_MEANWHILE}.gz", 0, _MEANWHILE))


def _timed(label: str, replies: list[Reply], most: int) -> Row:
    timing = Timing([reply.seconds for reply in replies])
    return Row([label, *timing.cells()], f"p95 < {most} ms", timing.milliseconds(95) < most)


def _importing(rig: Rig, small: Cost, large: Cost) -> Table:
    [reply] = ask(rig.server, rig.key, "meta-search", [{}])
    require(
        reply.json()["exact_count"] > 0.99 * _WORKS, f"only {reply.json()['exact_count']} works are there."
    )
    parts = [
        (f"The first {_CHUNKS:,}", _CHUNKS, *small),
        (f"The other {_WORKS - _CHUNKS:,}", _WORKS - _CHUNKS, *large),
    ]
    rows = [
        Row(
            [label, f"{count / seconds:,.0f}", f"{size:.0f}", f"{own:.0f}"],
            "≥ 1,500, < 1,000 MB",
            count / seconds >= 1500 and size < 1000,
        )
        for label, count, seconds, size, own in parts
    ]
    method = (
        f"{works.METHOD} `kaiwu papers import` of a gzipped snapshot part, from its start until all is searchable, "
        "beside an idle server. Memory is the most that its processes had resident, mapped files included."
    )
    return Table(
        f"Importing {_WORKS:,} works", method, ["Works", "A second", "MB", "Without mapped files"], rows
    )


def _metadata(rig: Rig, real: list[dict[str, Any]], titles: list[str]) -> Table:
    chance, rows = random.Random(3), []
    for label, body in _kinds(chance, real, titles).items():
        ask(rig.server, rig.key, "meta-search", [body()])
        rows.append(
            _timed(label, ask(rig.server, rig.key, "meta-search", [body() for _ in range(_QUERIES)]), 50)
        )
    for label, start in [("by year", {}), ("by relevance", {"query": "patients treatment study"})]:
        rows.append(_timed(f"Cursor {label}, results 10,000 to 25,000", _walk(rig, start), 50))
    method = (
        "Through HTTP, one at a time, ten results a page, or fifty by cursor. Keywords come from real titles."
    )
    return Table(f"`/meta-search` on {_WORKS:,} works", method, _COLUMNS, rows)


def _kinds(chance: random.Random, real: list[dict[str, Any]], titles: list[str]) -> dict[str, Any]:
    authors = [each["author"]["display_name"] for work in real for each in (work["authorships"] or [])[:1]]
    dois = [work["doi"].replace("org/10.", "org/10.1003.") for work in real if work["doi"]]

    def words(count: int) -> str:
        return " ".join(chance.sample(re.findall(r"[a-z]{4,}", chance.choice(titles).lower()) * count, count))

    return {
        "Three keywords": lambda: {"query": words(3)},
        "A whole title": lambda: {"query": chance.choice(titles).lower()},
        "Keywords and years": lambda: {"query": words(3), "year_from": chance.randrange(2000, 2020)},
        "Keywords and two boosts": lambda: {
            "query": words(3),
            "freshness_boost": "MILD",
            "impact_boost": "MILD",
        },
        "An author, by year": lambda: {"authors": [chance.choice(authors) or "Lee"]},
        "A title word, by citations": lambda: {
            "title_contains": words(1),
            "sort": [{"field": "citation_count"}],
        },
        "Who cites a paper": lambda: {
            "filters": [{"field": "references_unique_id", "value": chance.choice(dois)}]
        },
        "Everything, any page to 1,000": lambda: {"page": chance.randint(1, 1000)},
    }


def _walk(rig: Rig, body: dict[str, Any]) -> list[Reply]:
    replies = ask(rig.server, rig.key, "meta-search", [{**body, "page": 200, "page_size": 50}])
    while len(replies) <= 300 and (cursor := replies[-1].json()["next_cursor"]):
        replies += ask(rig.server, rig.key, "meta-search", [{**body, "cursor": cursor, "page_size": 50}])
    require(len(replies) > 1, "there was no cursor to follow.")
    return replies[1:]


def _chunks(rig: Rig, real: list[dict[str, Any]], titles: list[str]) -> Table:
    _fill_vectors(rig, real)
    rows = []
    for mode, more, most in [
        ("fast", "", 50),
        ("balanced", "", 150),
        ("balanced", " from 2018", 150),
        ("quality", "", 0),
    ]:
        filters = {"publication_published_year": {"gte": 2018}} if more else {}
        bodies = [{"query": title, "mode": mode, "filters": filters} for title in titles[: _QUERIES + 1]]
        replies = ask(rig.server, rig.key, "agentic-search", bodies)[1:]
        require(all(reply.json()["hits"] for reply in replies), "a question found nothing.")
        row = _timed(f"`{mode}`{more}", replies, most)
        rows.append(row if most else Row(row.cells))
    method = (
        "Through HTTP, one at a time, for ten hits. Each chunk is one of those works' abstracts, and the questions are "
        "real titles. The chunks' vectors are synthetic: those of 500 real abstracts, with noise."
    )
    return Table(f"`/agentic-search` on {_CHUNKS:,} chunks", method, _COLUMNS, rows)


def _fill_vectors(rig: Rig, real: list[dict[str, Any]]) -> None:
    path = Path(rig.server.command("shell", "-v0", "-c", _VECTORS).stdout.strip())
    rig.server.kill()
    encoder, chance = Encoder(EMBEDDER.folder_in(MODELS_DIR)), np.random.default_rng(1)
    seeds = np.array([encoder.embedding(" ".join(works.abstract_words(work))) for work in real[::10][:500]])
    keys = TantivyIndex(next(path.parent.glob("text-*"))).passage_keys
    vectors = seeds[chance.integers(len(seeds), size=len(keys))] + chance.normal(
        0, 0.02, (len(keys), seeds.shape[1])
    )
    path.unlink(missing_ok=True)
    VectorFile(path).append(
        keys.tolist(), (vectors / np.linalg.norm(vectors, axis=1)[:, None]).astype(np.float32)
    )
    rig.server.start()
    wait_until_quiet(rig.server)


def _web_search_meanwhile(part: Path) -> Table:
    searches, timings = searches_in(topics.ENGLISH), []

    def probe(side: KaiwuSide) -> None:
        replies = side.search(list(islice(searches, 2 * _WEB_SEARCHES)), 8)[_WEB_SEARCHES:]
        timings.append(Timing([reply.seconds for reply in replies]))

    with three_engines() as engines, kaiwu_on(engines) as side:
        probe(side)
        import_papers(side.server, part, lambda: probe(side))
    idle, busy = timings
    kept = busy.milliseconds(95) <= 1.1 * idle.milliseconds(95)
    rows = [
        Row(["No import", *idle.cells()[:2]]),
        Row(["During one", *busy.cells()[:2]], "p95 within a tenth", kept),
    ]
    method = f"{_WEB_SEARCHES} `fast` searches from eight callers, on three mock engines that take 200 ms."
    return Table("Web search during an import", method, _COLUMNS[:3], rows)
