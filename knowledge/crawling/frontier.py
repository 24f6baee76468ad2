import re
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from core.urls import page_key

# A calendar links to ever more dates, so only this many such addresses are taken from dated pages.
CALENDAR_PAGES = 40
MAX_REPEATS = 3  # Of one segment in a path.

_DATE = re.compile(
    r"(?<!\d)(?:19|2[01])\d\d(?:[-/_.]\d\d?(?:[-/_.]\d\d?)?|(?:0[1-9]|1[0-2])(?:[0-3]\d)?)(?!\d)"
    r"|(?<=[?&])[\w-]{0,20}(?:year|month|week|day|date)=[\d/-]+",
    re.I,
)


@dataclass(frozen=True, slots=True)
class FoundLink:
    url: str
    depth: int


class Frontier:
    def __init__(self, capacity: int) -> None:
        self.waiting: deque[FoundLink] = deque()
        self.overflowed = False
        self.omissions: dict[str, str] = {}
        self._capacity = capacity
        self._seen: set[str] = set()
        self._dated: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._seen)

    def note(self, url: str) -> bool:
        """Remember the page, and return whether it is new."""
        if (key := page_key(url)) in self._seen:
            return False
        self._seen.add(key)
        if shape := _shape(url):
            self._dated[shape] += 1
        return True

    def unseen(self, urls: Iterable[str]) -> list[str]:
        return [url for url in urls if page_key(url) not in self._seen]

    def add(
        self, urls: Iterable[str], depth: int, *, source: str = "", most: int | None = None
    ) -> list[FoundLink]:
        """Queue the pages that are new and lead into no endless series. `source` is the page that links to them."""
        from_calendar = bool(_shape(source))
        new = (url for url in urls if self._is_open(url, from_calendar) and self.note(url))
        links = [FoundLink(url, depth) for url in islice(new, most)]
        self.waiting += links
        return links

    def _is_open(self, url: str, from_calendar: bool) -> bool:
        if len(self._seen) >= self._capacity:
            self.overflowed = self.overflowed or page_key(url) not in self._seen
            return False
        is_calendar = from_calendar and self._dated[_shape(url)] >= CALENDAR_PAGES
        trap = "calendar" if is_calendar else "loop" if _repeats(url) else None
        if trap and self.unseen([url]):
            self.omissions.setdefault(trap, url)
        return not trap


def _shape(url: str) -> str:
    """Return the address without its dates, or "" if it has none."""
    shape, dates = _DATE.subn("*", url.split("/", 3)[-1])
    return shape if dates else ""


def _repeats(url: str) -> bool:
    """A relative link on a server that answers every path grows for ever: /a/b/a/b/…"""
    segments = Counter(part for part in url.partition("?")[0].split("/")[3:] if not part.isdecimal())
    return max(segments.values(), default=0) > MAX_REPEATS
