"""What the sources that Kaiwu holds itself have in common."""

from abc import ABC, abstractmethod
from dataclasses import replace

from core.errors import Message
from retrieval.chinese import fold
from retrieval.index.conditions import AllOf, AnyOf, Condition, Mentions
from retrieval.index.failures import IndexUnavailable
from search.request import Depth, Source
from search.results import Result
from search.sources.base import Outage, SourceQuery, SourceReport


class StoredSearch(ABC):
    def __init__(self, query: SourceQuery) -> None:
        request, self._query = query.request, query
        self._request, self._reader, self._filters = request, query.reader, query.filters
        # Reading may rule some out, which others then replace.
        self._wanted = request.max_results * (2 if request.depth is Depth.ADVANCED else 1)
        self._strict = request.sources > {self.source}
        self.used_model = query.use_models
        self.notices: list[Message] = []
        self.gaps: list[Message] = []  # Notices of work that was left undone.
        # By the results' keys.
        self.convincing: set[str] = set()
        self.logits: dict[str, float] = {}

    @property
    @abstractmethod
    def source(self) -> Source: ...

    @abstractmethod
    async def results(self) -> list[Result]:
        """Best first."""

    async def report(self, when_down: Message) -> SourceReport:
        try:
            found = await self.results()
        except IndexUnavailable as error:
            found, outage = [], Outage(error, when_down)
        else:
            outage = None
        results = [
            replace(r, logit=self.logits.get(r.key), is_weak=r.key not in self.convincing) for r in found
        ]
        missed_model = self._query.use_models and not self.used_model
        return SourceReport(results, missed_model, self.notices, self.gaps, outage)

    def _may_have(self, phrase: str) -> Condition:
        rest, wordings = fold(phrase), []
        for word, others in self._reader.glossary.synonyms(rest):
            rest = rest.replace(word, " ")
            wordings.append(AnyOf(tuple(map(Mentions, (word, *others)))))
        return AllOf((Mentions(rest), *wordings))
