"""This measures how well real search results are ranked, in either script."""

from collections.abc import Iterator, Sequence
from statistics import mean
from typing import Any

from opencc import OpenCC

from benchmarks.support.relevance import Rig, ndcg, with_models
from benchmarks.support.report import Row, Table
from tests.support.data import rows
from tests.support.engines import Hit, hit

Query = dict[str, Any]
SETS = {"rgb-zh": False, "dureader": True}  # Each with whether its results begin with a title.


def hits_of(query: Query, *, titled: bool) -> list[Hit]:
    texts = [candidate["text"] for candidate in query["candidates"]]
    parts = (text.partition("\n")[::2] if titled else ("", text) for text in texts)
    return [
        hit(f"https://site{n}.example/{query['id']}", *title_and_text)
        for n, title_and_text in enumerate(parts)
    ]


def _queries(name: str) -> list[Query]:
    return rows(f"data/retrieval/{name}/rerank.jsonl.gz")


def for_fitting(name: str) -> list[Query]:
    """Return the first two thirds of a set. Its rows are in hash order, so they are a fair sample."""
    queries = _queries(name)
    return queries[: len(queries) * 2 // 3]


def grades_of(query: Query) -> list[int]:
    return [candidate["relevant"] for candidate in query["candidates"]]


def run() -> Iterator[Table]:
    with with_models() as rig:
        table = [row for name, titled in SETS.items() for row in _rows(rig, name, titled=titled)]
    method = (
        "One engine returns each query's real results in the data set's order (shuffled in rgb-zh, Baidu's in "
        "dureader). The weights were fitted to the first two thirds of each set, and the last third is held out. "
        "The other script is OpenCC's `s2tw`, and its wording `s2twp`."
    )
    yield Table("Ranking, as nDCG@10", method, ["Queries", "Order", "Fitted", "Held out", "All"], table)


def _rows(rig: Rig, name: str, *, titled: bool) -> list[Row]:
    queries, fitted = _queries(name), len(for_fitting(name))
    label = f"{name} ({fitted} + {len(queries) - fitted})"

    def cells(order: str, scores: list[float]) -> list[str]:
        return [label, order, *(f"{mean(part):.3f}" for part in (scores[:fitted], scores[fitted:], scores))]

    given = [ndcg(grades_of(query), grades_of(query)) for query in queries]
    fast, basic = (_measure(rig, queries, titled, depth) for depth in ("fast", "basic"))
    target = mean(given[fitted:]) - 0.02 if titled else 0.90
    table = [
        Row(cells("The engine's", given)),
        Row(cells("`fast`", fast)),
        Row(cells("`basic`", basic), f"held out ≥ {target:.3f}", mean(basic[fitted:]) >= target),
    ]
    for conversion, how in [("s2tw", "the other script"), ("s2twp", "the other script and wording")]:
        convert = OpenCC(conversion).convert
        other = _measure(
            rig, [{**query, "query": convert(query["query"])} for query in queries], titled, "basic"
        )
        table.append(
            Row(
                cells(f"`basic`, asked in {how}", other), "within 0.01", abs(mean(other) - mean(basic)) < 0.01
            )
        )
    return table


def _measure(rig: Rig, queries: Sequence[Query], titled: bool, depth: str) -> list[float]:
    scores = []
    for query in queries:
        rig.engines[0].results = hits = hits_of(query, titled=titled)
        grade = {each["url"]: grade for each, grade in zip(hits, grades_of(query), strict=True)}
        results = rig.search(query["query"], search_depth=depth, max_results=10)["results"]
        scores.append(ndcg([grade.get(result["url"], 0) for result in results], grades_of(query)))
    return scores
