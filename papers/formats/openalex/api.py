import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import httpx2
import orjson
from django.conf import settings
from django.utils.translation import gettext as _

from core.http import USER_AGENT, tls_context
from papers.formats.openalex import read_record
from papers.formats.values import integer, line, mapping
from papers.records import BadRecord, Collection, Item, UnreadableFile

PER_PAGE = 100  # The most that it allows.
PAUSES = (1, 2, 4, 8, 16)  # Seconds before each further try.
LONGEST_WAIT = 120

_PATHS = {Collection.PAPERS: "works", Collection.AUTHORS: "authors", Collection.SOURCES: "sources"}


@dataclass(frozen=True)
class ApiPage:
    items: list[Item]
    next_cursor: str | None  # None on the last page.
    total: int


class _Passing(Exception):
    """The request failed, and another try may succeed."""

    def __init__(self, cause: str, wait: int = 0) -> None:
        super().__init__(cause)
        self.wait = wait


def pages(collection: Collection, filter: str, cursor: str = "*") -> Iterator[ApiPage]:
    """Yield the pages. A page's `next_cursor` takes up the walk after it. Raises `UnreadableFile`."""
    address = f"{settings.KAIWU_OPENALEX_URL.rstrip('/')}/{_PATHS[collection]}"
    query = {"per_page": str(PER_PAGE)} | ({"filter": filter} if filter else {})
    with _client() as client:
        while cursor:
            page = _page(_fetch(client, address, query | {"cursor": cursor}))
            if page.next_cursor == cursor:
                raise UnreadableFile(_("OpenAlex gave the same cursor twice"))
            yield page
            cursor = page.next_cursor or ""


def _client() -> httpx2.Client:
    key = settings.KAIWU_OPENALEX_API_KEY
    if not (key.isascii() and key.isprintable()):
        raise UnreadableFile(_("KAIWU_OPENALEX_API_KEY has characters that no key has"))
    # The key goes in a header, since addresses are logged.
    headers = {"User-Agent": USER_AGENT} | ({"Authorization": f"Bearer {key}"} if key else {})
    proxy = settings.KAIWU_PROXY or None
    return httpx2.Client(headers=headers, proxy=proxy, verify=tls_context(), trust_env=False, timeout=60)


def _fetch(client: httpx2.Client, address: str, query: dict[str, str]) -> dict[str, Any]:
    pauses = iter(PAUSES)
    while True:
        try:
            return _try(client, address, query)
        except _Passing as failure:
            if (pause := next(pauses, None)) is None:
                raise UnreadableFile(str(failure)) from None
            time.sleep(max(pause, failure.wait))


def _try(client: httpx2.Client, address: str, query: dict[str, str]) -> dict[str, Any]:
    try:
        reply = client.get(address, params=query)
    except httpx2.InvalidURL:
        raise UnreadableFile(_("the filter is too long for an address")) from None
    except httpx2.HTTPError as error:
        raise _Passing(_("OpenAlex could not be reached (%(why)s)") % {"why": _shown(repr(error))}) from None
    try:
        body = mapping(orjson.loads(reply.content))
    except orjson.JSONDecodeError:
        body = {}
    if reply.status_code != 200:
        raise _refusal(reply, body)
    if type(body.get("results")) is not list or "next_cursor" not in mapping(body.get("meta")):
        raise _Passing(_("OpenAlex's answer is not a page of results"))
    return body


def _refusal(reply: httpx2.Response, body: dict[str, Any]) -> Exception:
    why = _shown(body.get("message") or body.get("error") or reply.reason_phrase)
    cause = _("OpenAlex answered %(status)s: %(why)s") % {"status": reply.status_code, "why": why}
    wait = integer(reply.headers.get("Retry-After")) or 0
    is_spent = integer(reply.headers.get("X-RateLimit-Remaining")) == 0 or wait > LONGEST_WAIT
    if reply.status_code == 429 and is_spent:
        return UnreadableFile(_spent(integer(reply.headers.get("X-RateLimit-Reset")) or wait))
    # Its 403 means "slow down", unless it blames the query.
    is_too_fast = reply.status_code in (403, 429) and "query parameters" not in line(body.get("error"))
    is_passing = is_too_fast or reply.status_code >= 500
    return _Passing(cause, min(wait, LONGEST_WAIT)) if is_passing else UnreadableFile(cause)


def _spent(seconds: int) -> str:
    cause = _("OpenAlex's daily budget is spent until midnight UTC")
    if seconds:
        cause += _(", in %(minutes)s minutes") % {"minutes": -(-seconds // 60)}
    if not settings.KAIWU_OPENALEX_API_KEY:
        cause += _("; a free key in KAIWU_OPENALEX_API_KEY gives a larger one")
    return cause


def _shown(text: object) -> str:
    """A server may quote the key back."""
    key = settings.KAIWU_OPENALEX_API_KEY
    return (line(text).replace(key, "[key]") if key else line(text))[:500]


def _page(body: dict[str, Any]) -> ApiPage:
    items = [_item(f"item {index}", mapping(result)) for index, result in enumerate(body["results"], 1)]
    cursor = line(body["meta"]["next_cursor"]) if items else ""
    return ApiPage(items, cursor or None, integer(body["meta"].get("count")) or 0)


def _item(place: str, result: dict[str, Any]) -> Item:
    return read_record(place, result) or BadRecord(place, _("it is not a work, an author or a source"))
