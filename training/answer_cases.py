"""This module gives the questions that answers are fitted on, with their results and the reranker's output."""

import pickle
from collections.abc import Callable, Iterator, MutableMapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self, TypeVar

from benchmarks.support.knowledge import Tenant
from benchmarks.support.questions import Case, paragraph_cases, paragraphs, reply_to
from benchmarks.support.relevance import Rig
from retrieval.chinese import to_simplified
from retrieval.glossary import Glossary
from retrieval.models.catalog import RERANKER
from retrieval.models.local import Encoder
from search.answers.candidates import SourceText
from search.answers.question import Question
from search.answers.shortlist import Pool
from tests.support.models import MODELS_DIR

T = TypeVar("T")
Cache = MutableMapping[Any, Any]

_GLOSSARY = Glossary()


@dataclass(frozen=True)
class Searched:
    case: Case
    sources: list[SourceText]

    def pool(self) -> Pool:
        return Pool(Question(self.case.query, _GLOSSARY), self.sources)


def searched_on_web(rig: Rig, cases: Iterator[Case]) -> Iterator[Searched]:
    tenant = Tenant(rig.server, "web")
    for case in cases:
        found = reply_to(case, tenant, rig.engines[0])["results"]
        yield Searched(case, [SourceText(e["title"], e["snippet"], False, [e["snippet"]]) for e in found])


def searched_in_paragraphs(rig: Rig) -> Iterator[Searched]:
    """Ask DRCD's questions about the articles that the pointer has not seen.

    They are asked at `fast`, which finds nearly the same paragraphs as `basic` and needs no vectors.
    """
    tenant, documents = Tenant(rig.server, "drcd"), paragraphs("drcd")
    tenant.add(documents)
    texts = {each["url"]: each["text"] for each in documents}
    for case in paragraph_cases("drcd", held_out=False):
        found = reply_to(case, tenant, rig.engines[0], search_depth="fast")["results"]
        yield Searched(case, [SourceText(e["title"], texts[e["url"]], True, [e["snippet"]]) for e in found])


def _as_learnt(text: str) -> str:
    return to_simplified(_GLOSSARY.reword(text, "CN"))


def remembered(kept: Cache, key: object, work: Callable[[], T]) -> T:
    if repr(key) not in kept:
        kept[repr(key)] = pickle.dumps(work())
    value: T = pickle.loads(kept[repr(key)])
    return value


@dataclass(frozen=True)
class CachedReranker:
    query: str
    kept: Cache

    def asking(self, query: str) -> Self:
        return replace(self, query=query)

    async def logits(self, texts: list[str], tokens: int, *, essential: bool) -> list[float]:
        return [self._run(_encoder().relevance, _as_learnt(text), tokens) for text in texts]

    async def readings(self, passages: list[list[str]], tokens: int) -> list[list[float]]:
        return [self._run(_encoder().reading, list(map(_as_learnt, each)), tokens) for each in passages]

    def _run(self, model: Callable[..., T], text: object, tokens: int) -> T:
        arguments = (_as_learnt(self.query), text, tokens)
        return remembered(self.kept, arguments, lambda: model(*arguments))


@cache
def _encoder() -> Encoder:
    return Encoder(RERANKER.folder_in(MODELS_DIR), reads=True)
