"""This lists each operation on papers, through REST and through MCP."""

from collections.abc import Sequence
from statistics import median
from typing import Any
from urllib.parse import urlencode

from benchmarks.support.load import Call, send
from benchmarks.support.papers import ask
from benchmarks.support.relevance import Rig
from benchmarks.support.report import Row, Table, require

Body = dict[str, Any]

_CALLS = 15
_READS = ("content", "meta-catalog")


def each_operation(rig: Rig, titles: Sequence[str], works: int) -> Table:
    questions = [{"query": title.lower()} for title in titles[: 2 * _CALLS]]
    with_text = {"field": "abstract", "operator": "MATCH", "value": "the"}
    [reply] = ask(rig.server, rig.key, "meta-search", [{"filters": [with_text], "page_size": 2 * _CALLS}])
    found = reply.json()["results"]
    cases: list[tuple[str, str, str, Sequence[Body]]] = [
        ("Keywords", "meta-search", "search_papers", questions),
        ("Passages, `fast`", "agentic-search", "semantic_search", [{**q, "mode": "fast"} for q in questions]),
        *(
            (
                relation.title(),
                "meta-paper-relations",
                "list_paper_relations",
                [{"unique_id": work["unique_id"], "relation": relation} for work in found],
            )
            for relation in ("CITATIONS", "REFERENCES")
        ),
        ("Text", "content", "read_content", [{"doc_id": work["doc_id"]} for work in found]),
        ("The catalog", "meta-catalog", "list_catalog", [{}] * 2 * _CALLS),
    ]
    rows = [
        Row(
            [
                label,
                _milliseconds([_through_rest(rig, path, body) for body in bodies[:_CALLS]]),
                _milliseconds([_through_mcp(rig, tool, body) for body in bodies[_CALLS:]]),
            ]
        )
        for label, path, tool, bodies in cases
    ]
    method = f"The median of {_CALLS} calls, one at a time. Each door asks about different works."
    return Table(f"Each operation on {works:,} works", method, ["Milliseconds", "REST", "MCP"], rows)


def _through_rest(rig: Rig, path: str, body: Body) -> Call:
    if path in _READS:
        return Call(f"{rig.server.url}/v1/papers/{path}?{urlencode(body)}", None, {"X-API-Key": rig.key})
    return rig.call(f"/v1/papers/{path}", **body)


def _through_mcp(rig: Rig, tool: str, body: Body) -> Call:
    return rig.call(
        "/mcp", jsonrpc="2.0", id=1, method="tools/call", params={"name": tool, "arguments": body}
    )


def _milliseconds(calls: list[Call]) -> str:
    replies = send(calls)
    for reply in replies:
        failed = reply.status != 200 or b'"error":{' in reply.body or b'"isError":true' in reply.body
        require(not failed, f"a call went wrong: {reply}")
    return f"{median(reply.seconds for reply in replies) * 1000:.0f}"
