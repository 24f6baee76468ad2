"""This measures adding and searching 100,000 passages, beside SQLite's full-text search."""

import re
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice

from benchmarks.support.knowledge import Tenant
from benchmarks.support.passage_load import CORPUS, Timing, passages, questions, seconds_to_add, time_searches
from benchmarks.support.report import Row, Table
from retrieval.chinese import fold
from retrieval.glossary import Glossary
from retrieval.index.conditions import EVERYTHING
from retrieval.index.embedded.text import TantivyIndex
from retrieval.index.terms import IndexQuestion
from retrieval.index.text import TextIndex
from tests.support.process import KaiwuProcess

_PASSAGES, _QUERIES, _RESULTS = 100_000, 600, 5


def run() -> Iterator[Table]:
    documents, queries = list(islice(passages(), _PASSAGES)), questions(_QUERIES)
    with KaiwuProcess() as server, closing(sqlite3.connect(server.folder / "peer.sqlite3")) as database:
        tenant = Tenant(server, "speed")
        adding, peer_adding = _PASSAGES / seconds_to_add(tenant, documents), _fill(database, documents)
        served = time_searches(tenant, queries)
        index, glossary = TantivyIndex(next(server.data_dir.glob("index/knowledge/*/text-*"))), Glossary()
        bare = _time(lambda query: _ask_index(index, IndexQuestion(query, glossary)), queries)
        peer = _time(lambda query: _ask_sqlite(database, query), queries)
    method = (
        f"{CORPUS} {_QUERIES} queries, one at a time. FTS5 has the same folded text, is optimised, and is asked for "
        "any of the query's trigrams in order of BM25. It is called in the benchmark's own process, as is Kaiwu's "
        "index in the second row; the last two rows add HTTP, the key, the ledger and the check against the database."
    )
    yield Table(
        f"Searching {_PASSAGES:,} passages",
        method,
        ["Search", "Median, ms", "p95, ms", "A second"],
        [
            Row(["SQLite FTS5, in process", *peer.cells()]),
            Row(
                ["Kaiwu's index, in process", *bare.cells()], "twice FTS5's rate", bare.rate >= 2 * peer.rate
            ),
            Row(["`fast`, through HTTP", *served.cells()], "p95 < 30 ms", served.milliseconds(95) < 30),
            Row(
                ["The same, against bare FTS5", *served.cells()],
                "twice FTS5's rate",
                served.rate >= 2 * peer.rate,
            ),
        ],
    )
    yield Table(
        f"Indexing {_PASSAGES:,} passages",
        "Kaiwu's time runs from the first `POST /v1/knowledge` until the last passage is searchable. No vectors.",
        ["Into", "Passages a second"],
        [
            Row(["SQLite FTS5, in process", f"{peer_adding:,.0f}"]),
            Row(["Kaiwu, through HTTP", f"{adding:,.0f}"], "≥ 1,000", adding >= 1000),
        ],
    )


def _time(search: Callable[[str], object], queries: list[str]) -> Timing:
    seconds = []
    for query in queries:
        started = time.perf_counter()
        search(query)
        seconds.append(time.perf_counter() - started)
    return Timing(seconds)


def _ask_index(index: TextIndex, question: IndexQuestion) -> object:
    found = index.by_words(index.worth_asking(question.weights), EVERYTHING, _RESULTS)
    return [index.read(hit.address) for hit in found.values()]


def _fill(database: sqlite3.Connection, documents: list[dict[str, str]]) -> float:
    started = time.perf_counter()
    with database:
        database.execute("CREATE VIRTUAL TABLE passages USING fts5(text, tokenize='trigram')")
        texts = ([fold(f"{document['title']}\n{document['text']}")] for document in documents)
        database.executemany("INSERT INTO passages VALUES (?)", texts)
        database.execute("INSERT INTO passages(passages) VALUES ('optimize')")
    return len(documents) / (time.perf_counter() - started)


def _ask_sqlite(database: sqlite3.Connection, query: str) -> object:
    trigrams = dict.fromkeys(re.findall(r"(?=(\w{3}))", fold(query)))
    wanted = " OR ".join(f'"{trigram}"' for trigram in trigrams) or '""'
    statement = "SELECT text FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
    return database.execute(statement, [wanted, _RESULTS]).fetchall()
