"""These are questions with known answers, each asked as it is and again with its answer removed from the results."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from benchmarks.support.knowledge import Tenant
from benchmarks.support.load import send
from benchmarks.support.report import Unmeasurable
from retrieval.chinese import fold
from tests.support.data import rows
from tests.support.engines import Hit, MockEngine, hit
from training.distil.corpus import is_held_out

Record = dict[str, Any]

_TRIES = 5
_LEFT_OUT = re.compile("reranker|by meaning|being indexed")


@dataclass(frozen=True)
class Case:
    data_set: str
    query: str
    answers: list[str]  # Any one of these makes a sentence right.
    is_answerable: bool
    hits: list[Hit] = field(default_factory=list)  # What the engine returns.
    fields: Record = field(default_factory=dict)  # The rest of the request.

    def is_answered_by(self, text: str) -> bool:
        return any(_squeezed(answer) in _squeezed(text) for answer in self.answers)


def _squeezed(text: str) -> str:
    return re.sub(r"\s", "", fold(text))


def _split(path: str, *, held_out: bool) -> Sequence[Record]:
    """Weights are fitted on the first two thirds of a set, and measured on the last third."""
    queries = rows(f"data/retrieval/{path}.jsonl.gz")
    cut = len(queries) * 2 // 3
    return queries[cut:] if held_out else queries[:cut]


def _hits(name: str, texts: Sequence[str]) -> list[Hit]:
    return [hit(f"https://site{n}.example/{name}", "", text) for n, text in enumerate(texts)]


def rgb_cases(*, held_out: bool) -> Iterator[Case]:
    for query in _split("rgb-zh/rerank", held_out=held_out):
        for is_answerable in (True, False):
            texts = [each["text"] for each in query["candidates"] if is_answerable or not each["relevant"]]
            # An engine's replies are cached by the query, so the second asking differs in an option.
            fields = {"safe_search": not is_answerable}
            yield Case(
                "rgb-zh", query["query"], query["answers"], is_answerable, _hits(query["id"], texts), fields
            )


def paragraphs(data_set: str) -> list[dict[str, str]]:
    return [
        {"title": row["title"], "text": row["text"], "url": f"https://{_host(row['id'])}/"}
        for row in rows(f"data/retrieval/{data_set}/corpus.jsonl.gz")
    ]


def paragraph_cases(data_set: str, *, held_out: bool) -> Iterator[Case]:
    """Yield only questions about the articles that no model was trained on."""
    unseen = {
        row["id"] for row in rows(f"data/retrieval/{data_set}/corpus.jsonl.gz") if is_held_out(row["title"])
    }
    queries = _split(f"{data_set}/queries", held_out=held_out)
    for query in (each for each in queries if unseen.issuperset(each["relevant"])):
        for removed in ([], list(map(_host, query["relevant"]))):
            fields = {"sources": ["knowledge"], "exclude_domains": removed}
            yield Case(data_set, query["text"], query["answers"], not removed, fields=fields)


def reply_to(case: Case, tenant: Tenant, engine: MockEngine, **fields: Any) -> Any:
    """Ask again if a busy machine left a model's step out, since that would measure the machine."""
    engine.results = case.hits
    for _try in range(_TRIES):
        reply = send([tenant.call("/v1/search", query=case.query, **case.fields, **fields)])[0]
        if reply.status == 200 and not any(map(_LEFT_OUT.search, reply.json().get("notices", ()))):
            return reply.json()
    raise Unmeasurable(f"a search went wrong: {reply}")


def _host(paragraph_id: str) -> str:
    return f"p{paragraph_id}.example"
