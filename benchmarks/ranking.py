"""How well real search results are ranked, in either script."""

from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

from opencc import OpenCC

from benchmarks.support.relevance import Rig, held_out, ndcg, with_models
from benchmarks.support.report import Row, Table
from tests.support.data import rows
from tests.support.engines import Hit, hit

Query = dict[str, Any]


def hits_of(query: Query, *, titled: bool) -> list[Hit]:
    texts = [candidate["text"] for candidate in query["candidates"]]
    parts = (text.partition("\n")[::2] if titled else ("", text) for text in texts)
    return [
        hit(f"https://site{n}.example/{query['id']}", *title_and_text)
        for n, title_and_text in enumerate(parts)
    ]


def run() -> Iterator[Table]:
    with with_models() as rig:
        table = [*_rows(rig, "rgb-zh", titled=False), *_rows(rig, "dureader", titled=True)]
    method = (
        "One engine returns each query's real results in the data set's order (shuffled in rgb-zh, Baidu's in "
        "dureader). Defaults were tuned on the even rows. These are the odd, which were measured between rounds of "
        "tuning too. The other script is OpenCC's `s2tw`, and its wording `s2twp`."
    )
    yield Table("Ranking", method, ["Queries", "Order", "nDCG@10"], table)


def _rows(rig: Rig, name: str, *, titled: bool) -> list[Row]:
    queries = held_out(rows(f"data/retrieval/{name}/rerank.jsonl.gz"))
    label = f"{name} ({len(queries)})"
    given = mean(ndcg(_grades(query), _grades(query)) for query in queries)
    fast, basic = (_measure(rig, queries, titled, depth) for depth in ("fast", "basic"))
    target = given - 0.02 if titled else 0.90
    table = [
        Row([label, "The engine's", f"{given:.3f}"]),
        Row([label, "`fast`", f"{fast:.3f}"]),
        Row([label, "`basic`", f"{basic:.3f}"], f"≥ {target:.3f}", basic >= target),
    ]
    for conversion, how in [("s2tw", "the other script"), ("s2twp", "the other script and wording")]:
        convert = OpenCC(conversion).convert
        other = _measure(
            rig, [{**query, "query": convert(query["query"])} for query in queries], titled, "basic"
        )
        table.append(
            Row([label, f"`basic`, asked in {how}", f"{other:.3f}"], "within 0.01", abs(other - basic) < 0.01)
        )
    return table


def _grades(query: Query) -> list[int]:
    return [candidate["relevant"] for candidate in query["candidates"]]


def _measure(rig: Rig, queries: Sequence[Query], titled: bool, depth: str) -> float:
    scores = []
    for query in queries:
        rig.engines[0].results = hits = hits_of(query, titled=titled)
        grade = {each["url"]: grade for each, grade in zip(hits, _grades(query), strict=True)}
        results = rig.search(query["query"], search_depth=depth, max_results=10)["results"]
        scores.append(ndcg([grade.get(result["url"], 0) for result in results], _grades(query)))
    return mean(scores)
