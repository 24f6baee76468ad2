"""An `Engine` takes an `EngineQuery`, and returns an `EngineReply` or raises `EngineFailure`."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, NamedTuple, TypeVar
from urllib.parse import quote

import ada_url
import aiohttp
import orjson
from yarl import URL

from core.http import engine_session
from core.urls import page_key, without_tracking
from retrieval.visible import visible
from search.locales import Locale

T = TypeVar("T")

# These are Brave's limits on a query. Google and DuckDuckGo, behind the others, take about as much.
_MAX_CHARACTERS = 400
_MAX_WORDS = 50
_COMMAND_SIGN = re.compile(r"(?<!\S)[!:<?]+(?=\S)|(?<!\S)!(?!\S)")
_QUOTE = re.compile('["“”「」『』]')
_FULL_WIDTH = str.maketrans("!:<?", "！：＜？")
_PLAIN_URL = re.compile(r"https?://[a-z0-9][a-z0-9.-]*(?::\d+)?(?:[/?][\w\-.~:/?@!$&'()*+,;=%]*)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class EngineQuery:
    text: str
    locale: Locale
    category: str  # general, news or images
    time_range: str | None = None
    # Set when the caller gave dates. `time_range` is then only the narrowest range that covers them.
    interval: tuple[date, date] | None = None
    safe_search: int = 0
    phrase: bool = False
    sites: tuple[str, ...] = ()
    not_sites: tuple[str, ...] = ()
    # How long a metasearch engine may wait for its sources. Depths share cached replies, so it is not compared.
    seconds: float | None = field(default=None, compare=False, repr=False)

    @property
    def is_shortened(self) -> bool:
        return self._words(self._operators()) != self.text

    @property
    def engine_text(self) -> str:
        """Return the text with its operators, cut to the length that engines take."""
        operators = self._operators()
        words = self._words(operators)
        if self.phrase:
            words = _QUOTE.sub('"', words) if _QUOTE.search(words) else f'"{words}"'
        return f"{words} {operators}".strip()

    def _operators(self) -> str:
        sites = " OR ".join(f"site:{site}" for site in self.sites)
        # The filter still applies to whatever does not fit.
        operators = [f"({sites})" if self.sites[1:] else sites, *(f"-site:{site}" for site in self.not_sites)]
        while len(" ".join(operators)) > _MAX_CHARACTERS * 3 // 4:
            operators.pop()
        return " ".join(operators).strip()

    def _words(self, operators: str) -> str:
        room = _MAX_CHARACTERS - len(operators) - bool(operators) - 2 * self.phrase
        return " ".join(self.text[:room].split()[: _MAX_WORDS - len(operators.split())])


class EngineHit(NamedTuple):
    url: str
    key: str  # The same for every address of one page.
    title: str
    snippet: str
    published: str | None
    engine: str
    image: str | None = None
    in_window: bool = False  # The engine applied exactly the query's date filter.
    unfiltered: bool = False  # Safe search was asked for, and the engine is not known to apply it.

    @property
    def text(self) -> str:
        return f"{self.title}\n{self.snippet}"


@dataclass(frozen=True, slots=True)
class EngineReply:
    hits: tuple[EngineHit, ...]
    # A metasearch engine's own sources that failed, as name and reason.
    unresponsive: tuple[tuple[str, str], ...] = ()
    censored: bool = False  # It had rows, and all were left out.
    cut_at: float | None = None  # The query's `seconds`, if a source was still working when they ran out.


@dataclass
class EngineFailure(Exception):
    reason: str
    # Set when the engine has told us to go away: how many seconds to leave it alone.
    blocked_for: float = 0
    # False when the fault is with this query or with us, and must not rest the engine for everyone.
    counts: bool = True
    # It answered with nothing, in a way that may or may not be a failure.
    empty: bool = False
    unresponsive: tuple[tuple[str, str], ...] = ()


class Caveat(NamedTuple):
    problem: str
    remedy: str


class Engine(ABC):
    name: str
    remedy: str  # What `kaiwu doctor` advises when it does not answer.
    calls_a_second: float | None = None  # For each web process.
    # A scraped engine is blocked within a few bursts, so such engines share a search's queries.
    scraped = False

    def serves(self, query: EngineQuery) -> bool:
        return True

    def has_safe_search(self, category: str) -> bool:
        return True

    async def caveat(self) -> Caveat | None:
        """Return what `kaiwu doctor` should warn of although the engine answers."""
        return None

    @abstractmethod
    async def ask(self, query: EngineQuery) -> EngineReply: ...


@dataclass(frozen=True, slots=True)
class JsonRequest:
    url: str
    params: Mapping[str, str]
    headers: Mapping[str, str] = field(default_factory=dict)


class JsonEngine(Engine):
    """A subclass builds requests and parses replies, and `fetch` does the I/O."""

    def explain(self, status: int) -> str:
        return "too many requests" if status == 429 else f"HTTP {status}"

    async def fetch(self, request: JsonRequest, parse: Callable[[Any], T]) -> T:
        params = "&".join(f"{name}={quote(value, safe='')}" for name, value in request.params.items())
        url = URL(f"{request.url}?{params}", encoded=True)
        try:
            async with engine_session.get().get(
                url, headers=request.headers, allow_redirects=False
            ) as response:
                body = await response.read()
        except aiohttp.ClientError:
            raise EngineFailure("connection failed") from None
        if response.status != 200:
            raise self.refusal(response.status, response.headers, body)
        try:
            return parse(_decoded(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise EngineFailure("unreadable reply") from None

    def refusal(self, status: int, headers: Mapping[str, str], body: bytes) -> EngineFailure:
        wait = headers.get("Retry-After", "")
        blocked_for = (int(wait) if wait.isdecimal() else 30) if status in (202, 401, 402, 403, 429) else 0
        return EngineFailure(self.explain(status), blocked_for, counts=status not in (400, 414, 422))


def _decoded(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except orjson.JSONDecodeError:
        # The quick parser refuses half an emoji, which an engine leaves when it cuts a snippet.
        return json.loads(body)


def without_commands(text: str) -> str:
    """Engines read `!g`, `:fr` and `<3` as commands. Their full-width twins are only text."""
    return _COMMAND_SIGN.sub(lambda sign: sign[0].translate(_FULL_WIDTH), text)


def make_hit(
    url: object, title: object, snippet: object, published: object, engine: object, image: object = None
) -> EngineHit | None:
    """Return None for a row with no web address. Any other field may be missing or malformed."""
    address = _web_address(url)
    if not address:
        return None
    texts = _line(title, 300), _line(snippet, 2000)
    return EngineHit(
        address, page_key(address), *texts, _iso(published), _line(engine, 50), _web_address(image)
    )


def _web_address(url: object) -> str | None:
    if not (url and isinstance(url, str)) or len(url) > 4096:
        return None
    if not _PLAIN_URL.fullmatch(url):
        try:
            url = quote(
                ada_url.normalize_url(f"https:{url}" if url.startswith("//") else url),
                safe="%/:?#@!$&'()*+,;=[]",
            )
        except ValueError:
            return None
    return without_tracking(url) if url.startswith(("http://", "https://")) else None


def _line(text: object, limit: int) -> str:
    if not isinstance(text, str):
        return ""
    line = text[:limit]
    # No other white space is printable, and nearly every line is already clean.
    return line.strip() if line.isprintable() and "  " not in line else " ".join(visible(line).split())


def _iso(moment: object) -> str | None:
    if not moment or not isinstance(moment, str):
        return None
    try:
        parsed = datetime.fromisoformat(moment)
    except ValueError:
        return None
    # Engines fill a missing date with the epoch.
    if not 1970 < parsed.year < 9000:
        return None
    return parsed.isoformat() if len(moment) > 10 else parsed.date().isoformat()
