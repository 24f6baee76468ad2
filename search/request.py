"""What a search asks for, the same through every door."""

from dataclasses import dataclass, field
from enum import StrEnum

from core.errors import Message
from search.locales import TAIWAN, Locale

MAX_RESULTS = 20
DEFAULT_RESULTS = 5
DAYS_IN_RANGE = {"day": 1, "week": 7, "month": 31, "year": 366}


class Depth(StrEnum):
    ULTRA_FAST = "ultra-fast"
    FAST = "fast"
    BASIC = "basic"
    ADVANCED = "advanced"

    @property
    def is_fast(self) -> bool:
        return self in (Depth.ULTRA_FAST, Depth.FAST)


@dataclass(frozen=True, slots=True)
class SearchRequest:
    """None means that the caller left the choice to Kaiwu."""

    query: str
    locale: Locale | None = None
    max_results: int = DEFAULT_RESULTS
    time_range: str | None = None
    category: str | None = None
    depth: Depth = Depth.BASIC
    include_answer: bool = False

    @property
    def preferred_locale(self) -> Locale:
        return self.locale or TAIWAN


@dataclass(slots=True)
class Remarks:
    """`warnings` tell the developer that an option had no effect; `notices` tell the model how the reply was made."""

    warnings: list[Message] = field(default_factory=list)
    notices: list[Message] = field(default_factory=list)
