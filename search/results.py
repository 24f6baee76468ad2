from dataclasses import dataclass

from extraction.failures import PageFailure
from extraction.pages import Page
from retrieval.passages import Passage


@dataclass(frozen=True, slots=True)
class Result:
    """One page, as it moves from the engines through ranking and reading."""

    url: str
    title: str
    snippet: str
    published: str | None  # ISO 8601
    engine: str
    rank: int  # From 1, in the engines' fused order.
    score: float = 0
    page: Page | None = None
    failure: PageFailure | None = None
    redirected_from: str | None = None
    passages: tuple[Passage, ...] = ()

    @property
    def content(self) -> str:
        """The page's best passages, best first, or the snippet if the page was not read."""
        return "\n\n".join(passage.text for passage in self.passages) or self.snippet
