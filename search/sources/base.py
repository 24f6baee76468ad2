"""A source (the web, knowledge or papers) is one async function from a `SourceQuery` to a `SourceReport`."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from core.errors import Message
from inference.passages import Reader
from search.ranking.filters import Filters
from search.request import SearchRequest
from search.results import Result


@dataclass(frozen=True, slots=True)
class SourceQuery:
    request: SearchRequest
    reader: Reader  # Its query is what the results are judged against: the subject and the objective.
    filters: Filters
    use_models: bool


@dataclass(frozen=True, slots=True)
class Outage:
    """A source is down. The search goes on if another source has a convincing result."""

    error: Exception  # Raised if none has.
    notice: Message  # Shown if one has.


@dataclass(frozen=True, slots=True)
class SourceReport:
    results: Sequence[Result] = ()  # Best first, each with its `rank`, its `score` and any `logit`.
    missed_model: bool = False  # The reranker was wanted and did not answer.
    notices: Sequence[Message] = ()  # How the results were found.
    gaps: Sequence[Message] = ()  # Work that was left undone, which lowers the price.
    outage: Outage | None = None


SearchSource = Callable[[SourceQuery], Awaitable[SourceReport]]
