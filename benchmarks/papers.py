"""This measures how well papers are found. Embedding takes about two minutes of one core."""

import re
from collections.abc import Iterator
from statistics import mean

from benchmarks.support.papers import ask, csl_json, import_papers, wait_for_vectors
from benchmarks.support.relevance import held_out, ndcg, with_models
from benchmarks.support.report import Row, Table
from tests.support.csl import write_csl_json
from tests.support.data import SHARED, rows

_TARGETS = {"fast": 0, "balanced": 0.40, "quality": 0.41}
_ENGLISH_WORKS = ("works-2023-oud_2018.jsonl.gz", "works-2023-sep_2021.jsonl.gz")
# Model-written: a question, and what the title of a paper that answers it has.
_QUESTIONS = [
    ("邊緣型人格障礙患者的心理治療效果如何？", r"borderline|personality disorder"),
    ("辩证行为疗法能减少自杀和自伤行为吗", r"dialectical|DBT|suicid|self-(harm|injur)"),
    ("大鼠海馬損傷對物體辨識記憶的影響", r"hippocamp|recognition|object"),
    ("小鼠的情景记忆实验模型", r"episodic|memory"),
    ("青少年自殘的團體治療隨機對照試驗", r"adolescen|self-(harm|injur)"),
    ("抗精神病药物治疗人格障碍的疗效和安全性", r"personality|borderline|antipsychot"),
    ("睡眠對記憶鞏固的作用", r"sleep|consolidation"),
    ("心理治疗的成本效益分析", r"cost"),
    ("童年創傷與創傷後壓力症候群的治療", r"trauma|PTSD|abuse"),
    ("酒精和药物依赖女性患者的治疗", r"substance|drug|alcohol|opioid"),
]


def run() -> Iterator[Table]:
    yield _cranfield()
    yield _across_languages()


def _cranfield() -> Table:
    abstracts = (row for row in rows("data/retrieval/cranfield/corpus.jsonl.gz") if row["text"].strip())
    items = (
        {"title": row["title"], "abstract": row["text"], "DOI": f"10.1000/{row['id']}"} for row in abstracts
    )
    queries, table = rows("data/retrieval/cranfield/queries.jsonl.gz"), []
    with with_models() as rig:
        import_papers(rig.server, csl_json(rig.server.folder / "cranfield.json", items))
        wait_for_vectors(rig.server)
        for mode, target in _TARGETS.items():
            replies = ask(
                rig.server, rig.key, "agentic-search", ({"query": q["text"], "mode": mode} for q in queries)
            )
            scores = [
                ndcg(
                    [grades.get(hit["doi"].partition("/")[2], 0) for hit in reply.json()["hits"]],
                    [*grades.values()],
                )
                for grades, reply in zip((query["relevant"] for query in queries), replies, strict=True)
            ]
            cells = [f"`{mode}`", f"{mean(scores):.3f}", f"{mean(held_out(scores)):.3f}"]
            table.append(Row(cells, f"≥ {target}", mean(scores) >= target) if target else Row(cells))
    method = (
        f"Through `/agentic-search`, with every vector in and no language model. The target is for all {len(queries)} "
        "queries, on which stemmed BM25 is reported at 0.378. Defaults were tuned on the even rows."
    )
    return Table("Finding Cranfield's abstracts", method, ["Mode", "nDCG@10", "On the odd rows"], table)


def _across_languages() -> Table:
    table = []
    with with_models() as rig:
        count = write_csl_json(chinese := rig.server.folder / "chinese.json")
        for path in [chinese, *(SHARED / "data/papers/openalex" / name for name in _ENGLISH_WORKS)]:
            import_papers(rig.server, path)
        wait_for_vectors(rig.server)
        for mode in ("balanced", "quality"):
            bodies = ({"query": question, "mode": mode, "top_k": 5} for question, _title in _QUESTIONS)
            found = [
                sum(bool(re.search(title, hit["title"], re.I)) for hit in reply.json()["hits"])
                for (_question, title), reply in zip(
                    _QUESTIONS, ask(rig.server, rig.key, "agentic-search", bodies), strict=True
                )
            ]
            cells = [f"`{mode}`", f"{sum(map(bool, found))} of {len(found)}", f"{mean(found):.1f}"]
            table.append(Row(cells, "all", all(found)))
    method = (
        f"Model-written Chinese questions about two sets of English works, among {count:,} Chinese abstracts. A hit "
        "is on the subject if its English title has a word that was written down with the question."
    )
    return Table(
        "Chinese questions, English papers",
        method,
        ["Mode", "With one in the first five", "Of the five"],
        table,
    )
