"""What every engine is asked, and what it answers."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any
from urllib.parse import quote

import ada_url
import aiohttp
from yarl import URL

from core.http import service_session
from core.urls import page_key, without_tracking
from retrieval.visible import visible
from search.locales import Locale

# Brave's limits. Google and DuckDuckGo, behind the others, take about as much.
_MAX_CHARACTERS, _MAX_WORDS = 400, 50
_COMMAND_SIGN = re.compile(r"(?<!\S)[!:<?]+(?=\S)|(?<!\S)!(?!\S)")
_FULL_WIDTH = str.maketrans("!:<?", "！：＜？")
_PLAIN_URL = re.compile(r"https?://[a-z0-9][a-z0-9.-]*(?::\d+)?(?:[/?][\w\-.~:/?@!$&'()*+,;=%]*)?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    locale: Locale
    category: str  # general or news
    time_range: str | None

    @property
    def short_text(self) -> str:
        return " ".join(self.text[:_MAX_CHARACTERS].split()[:_MAX_WORDS])


@dataclass(frozen=True, slots=True)
class Hit:
    url: str
    key: str
    title: str
    snippet: str
    published: str | None
    engine: str


@dataclass(frozen=True, slots=True)
class Reply:
    hits: tuple[Hit, ...]
    # A metasearch engine's own sources that failed, as name and reason.
    unresponsive: tuple[tuple[str, str], ...] = ()


@dataclass
class EngineFailure(Exception):
    reason: str
    # Set when the engine has told us to go away: how many seconds to leave it alone.
    blocked_for: float = 0
    # False when the fault is with this query or with us, and must not rest the engine for everyone.
    counts: bool = True
    unresponsive: tuple[tuple[str, str], ...] = ()


class Engine(ABC):
    name: str
    calls_a_second: float | None = None
    # A scraped engine is blocked within a few bursts, so it is sent one variant only.
    scraped = False

    def serves(self, category: str) -> bool:
        return True

    @abstractmethod
    async def ask(self, query: Query) -> Reply: ...


@dataclass(frozen=True, slots=True)
class Request:
    url: str
    params: Mapping[str, str]
    headers: Mapping[str, str] = field(default_factory=dict)


class JsonEngine(Engine):
    """An engine that is two pure functions, with the I/O done here."""

    @abstractmethod
    def request(self, query: Query) -> Request: ...

    @abstractmethod
    def parse(self, query: Query, body: Any) -> Reply: ...

    def explain(self, status: int) -> str:
        return "too many requests" if status == 429 else f"HTTP {status}"

    async def ask(self, query: Query) -> Reply:
        request = self.request(query)
        params = "&".join(f"{name}={quote(value, safe='')}" for name, value in request.params.items())
        url = URL(f"{request.url}?{params}", encoded=True)
        try:
            async with service_session.get().get(
                url, headers=request.headers, allow_redirects=False
            ) as response:
                body = await response.read()
        except aiohttp.ClientError:
            raise EngineFailure("connection failed") from None
        if response.status != 200:
            raise self._refusal(response)
        try:
            return self.parse(query, json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise EngineFailure("unreadable reply") from None

    def _refusal(self, response: aiohttp.ClientResponse) -> EngineFailure:
        status, wait = response.status, response.headers.get("Retry-After", "")
        blocked_for = (int(wait) if wait.isdecimal() else 30) if status in (202, 401, 402, 403, 429) else 0
        return EngineFailure(self.explain(status), blocked_for, counts=status not in (400, 414, 422))


def without_commands(text: str) -> str:
    """Engines read `!g`, `:fr` and `<3` as commands. Their full-width twins are only text."""
    return _COMMAND_SIGN.sub(lambda sign: sign[0].translate(_FULL_WIDTH), text)


def make_hit(url: object, title: object, snippet: object, published: object, engine: object) -> Hit | None:
    """None for a row with no web address. Any other field may be missing or malformed."""
    address = _web_address(url)
    if not address:
        return None
    return Hit(
        address,
        page_key(address),
        _line(title, 300),
        _line(snippet, 2000),
        _iso(published),
        _line(engine, 50),
    )


def _web_address(url: object) -> str | None:
    if not isinstance(url, str) or len(url) > 4096:
        return None
    if not _PLAIN_URL.fullmatch(url):
        try:
            url = quote(ada_url.normalize_url(url), safe="%/:?#@!$&'()*+,;=[]")
        except ValueError:
            return None
    return without_tracking(url) if url.startswith(("http://", "https://")) else None


def _line(text: object, limit: int) -> str:
    return " ".join(visible(text[:limit]).split()) if isinstance(text, str) else ""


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
