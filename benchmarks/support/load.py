"""These are callers that send requests to a server, a fixed number at a time."""

import asyncio
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import aiohttp
import orjson


@dataclass(frozen=True)
class Call:
    """A POST of `json`, or a GET without it."""

    url: str
    json: Mapping[str, Any] | None = None
    headers: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    status: int  # 0 when no reply came, and then the body is the error.
    body: bytes
    seconds: float

    def json(self) -> Any:
        return orjson.loads(self.body)

    def __str__(self) -> str:
        return f"{self.status} {self.body.decode(errors='replace')[:300]}"


def send(calls: Sequence[Call], callers: int = 1) -> list[Reply]:
    """Each caller sends its next request as soon as it has a reply. Replies keep the order of the calls."""
    return asyncio.run(_send_all(calls, callers))


async def _send_all(calls: Sequence[Call], callers: int) -> list[Reply]:
    turns = asyncio.Semaphore(callers)
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(60)) as session:
        return await asyncio.gather(*(_send(session, turns, call) for call in calls))


async def _send(session: aiohttp.ClientSession, turns: asyncio.Semaphore, call: Call) -> Reply:
    method = "GET" if call.json is None else "POST"
    async with turns:
        start = time.perf_counter()
        try:
            async with session.request(
                method, call.url, json=call.json, headers=call.headers, allow_redirects=False
            ) as response:
                status, body = response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            status, body = 0, repr(error).encode()
        return Reply(status, body, time.perf_counter() - start)
