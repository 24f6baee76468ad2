"""This server's own code works out the home page's examples, with no network, model or charge."""

from dataclasses import asdict
from functools import cache

from dashboard.keys.snippets import as_json
from retrieval.glossary import Glossary
from retrieval.judge import judge
from search.planning.plan import plan_search
from search.request import SearchRequest
from search.verify.judging import Citation

# The claim is in Simplified Chinese and Arabic figures, and its source in Traditional and Chinese ones.
CLAIM = "《天工开物》全书共18篇。"
TEXT = "宋應星是明代學者。《天工開物》全書共十八篇。"
QUERIES = ("筆記型電腦 記憶體 升級", "出租车 软件 推荐", "無線滑鼠 驅動程式")


def verify_request() -> str:
    return as_json({"claim": CLAIM, "texts": [TEXT]}, indent=2)


@cache
def verify_reply() -> str:
    """Return the example's reply without a receipt, since nobody paid."""
    found = judge(CLAIM, [TEXT], glossary=Glossary())
    citations = [
        asdict(Citation("text:0", None, TEXT[q.start : q.end], q.start, q.end)) for q in found.quotes
    ]
    return as_json(
        {"verdict": found.verdict, "confidence": found.confidence, "citations": citations}, indent=2
    )


@cache
def planned_queries() -> list[list[tuple[str, str]]]:
    """Return each query's variants, with their languages, as the engines would get them. The typed one is first."""
    plans = (plan_search(SearchRequest(query), Glossary()) for query in QUERIES)
    return [[(query.text, f"zh-{query.locale.script}") for query in plan.queries] for plan in plans]
