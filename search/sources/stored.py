"""What the sources that Kaiwu holds itself have in common."""

from abc import ABC, abstractmethod

from core.errors import Message
from inference.passages import Reader
from retrieval.chinese import fold
from retrieval.index.conditions import AllOf, AnyOf, Condition, Mentions
from search.ranking.filters import Filters
from search.request import Depth, SearchRequest, Source
from search.results import Result


class StoredSearch(ABC):
    def __init__(self, request: SearchRequest, reader: Reader, filters: Filters, *, use_models: bool) -> None:
        self._request, self._reader, self._filters = request, reader, filters
        # Reading may rule some out, which others then replace.
        self._wanted = request.max_results * (2 if request.depth is Depth.ADVANCED else 1)
        self._strict = request.sources > {self.source}
        self.used_model = use_models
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

    def _may_have(self, phrase: str) -> Condition:
        rest, wordings = fold(phrase), []
        for word, others in self._reader.glossary.synonyms(rest):
            rest = rest.replace(word, " ")
            wordings.append(AnyOf(tuple(map(Mentions, (word, *others)))))
        return AllOf((Mentions(rest), *wordings))
