"""Every kind of text index has one writer at a time, and any number of readers in any process."""

import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from retrieval.chinese import has_han
from retrieval.index.conditions import Condition
from retrieval.index.listing import ONE_EACH, Listed, Position, RowListing, RowPage, Spread
from retrieval.index.rows import Row
from retrieval.index.sections import Section
from retrieval.index.terms import IndexQuestion
from retrieval.index.vectors import Keys

# A character is common when more than this share of the sections, and more than this many, have it.
_COMMON_SHARE = 0.1
_COMMON_COUNT = 2000


class WriterBusy(Exception):
    pass


@dataclass(frozen=True, slots=True)
class Scored:
    """This is the score and the address of a document's best section."""

    score: float
    address: Any
    runners_up: list[Any] = field(default_factory=list)  # The addresses of its other sections among the hits.


class TextWriter(Protocol):
    def add(self, rows: Iterable[Row]) -> None: ...

    def remove(self, field: str, numbers: Sequence[int]) -> None:
        """Call it before the documents' new rows are added."""

    def commit(self) -> object:
        """When it returns, every search sees the changes."""


def inverse_frequency(holders: int, sections: int) -> float:
    """Return BM25's weight for a term that so many of the sections have."""
    return math.log1p((max(sections - holders, 0) + 0.5) / (holders + 0.5))


class MatchingIndex(ABC):
    """This is what a search needs of an index."""

    @property
    @abstractmethod
    def size(self) -> int:
        """Return how many sections the index has."""

    def expect(self, question: IndexQuestion) -> None:  # noqa: B027
        """Let an index on another server look up all the question's terms in one request."""

    @abstractmethod
    def holders(self, term: str) -> int:
        """Return how many sections have the term. Deleted ones count until their files are merged."""

    def worth_asking(self, weights: Mapping[str, float]) -> dict[str, float]:
        """Drop common characters that are also asked for in a pair: they take most of the time, and add little."""
        common = max(_COMMON_SHARE * self.size, _COMMON_COUNT)
        paired = {
            half
            for term in weights
            if len(term) == 2 and has_han(term) and self.holders(term)
            for half in term
        }
        return {t: weight for t, weight in weights.items() if t not in paired or self.holders(t) <= common}

    def full_score(self, terms: Iterable[str]) -> float:
        """Return BM25 for a section of usual length that has each term once."""
        return sum(inverse_frequency(max(self.holders(term), 1), self.size) for term in terms)

    @abstractmethod
    def by_words(
        self, weights: Mapping[str, float], where: Condition, count: int, spread: Spread = ONE_EACH
    ) -> dict[int, Scored]:
        """Return the documents with the highest BM25, best first."""

    @abstractmethod
    def by_passages(
        self, scores: Mapping[int, float], where: Condition, count: int, spread: Spread = ONE_EACH
    ) -> dict[int, Scored]:
        """Return the documents that have these passages, each with the score of its best."""

    @abstractmethod
    def read(self, address: Any) -> tuple[str, Section]:
        """Return the document's version and the section."""

    @abstractmethod
    def passage_keys_where(self, where: Condition) -> Keys | None:
        """Return None if there are too many to list during a search."""


class TextIndex(MatchingIndex):
    version: Hashable  # It differs between indexes, and after every commit.

    @abstractmethod
    def weight_in_bm25(self, term: str) -> float:
        """Return the inverse frequency that `by_words` gives the term, in which deleted sections still count."""

    def holders_within(self, terms: Sequence[str], where: Condition) -> list[int]:
        """Return how many of the sections that meet the condition have each term."""
        return [self.count(RowListing(where, {term: 1})) for term in terms]

    @abstractmethod
    def count(self, listing: RowListing) -> int: ...

    @abstractmethod
    def page(
        self, listing: RowListing, count: int, *, skip: int = 0, after: Position | None = None
    ) -> RowPage: ...

    @abstractmethod
    def numbers(self, field: str, rows: Sequence[Listed]) -> Sequence[float | None]: ...

    @abstractmethod
    def aggregate(self, listing: RowListing, aggregations: dict[str, Any]) -> dict[str, Any]:
        """The request and the reply are in OpenSearch's form."""

    @abstractmethod
    def texts_for_embedder(self, keys: Sequence[int]) -> dict[int, str]:
        """Return the texts of those passages that are still in the index."""

    @property
    @abstractmethod
    def passage_keys(self) -> Keys: ...
