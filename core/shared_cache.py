"""Redis keeps what one process found for an organisation, for the others. Without Redis nothing is kept."""

import asyncio
import hmac
import time
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from django.conf import settings

from core import __version__, redis

T = TypeVar("T")

_MOST_BYTES = 4 * 1024 * 1024


class Kept(NamedTuple, Generic[T]):
    value: T
    age: float  # Seconds.


class SharedCache(Generic[T]):
    """Values travel as JSON of the given shape, so nothing read from Redis can run as code."""

    def __init__(self, name: str, shape: type[T]) -> None:
        self._name, self._shape = name, shape

    async def get(self, organisation_id: int, key: Hashable) -> Kept[T] | None:
        if redis.is_usable() and (found := await _run("GET", self._key(organisation_id, key))):
            with suppress(ValueError):  # It is not of this shape.
                stored_at, value = self._codec.validate_json(found)
                return Kept(value, max(time.time() - stored_at, 0))
        return None

    async def put(self, organisation_id: int, key: Hashable, value: T, seconds: float) -> None:
        """Store the value. One that is too large or may not be kept still removes the one before it."""
        if not redis.is_usable():
            return
        name, encoded = self._key(organisation_id, key), b""
        with suppress(ValueError):  # It holds a lone surrogate.
            encoded = self._codec.dump_json((time.time(), value))
        if seconds >= 0.001 and 0 < len(encoded) <= _MOST_BYTES:
            await _run("SET", name, encoded, "PX", int(seconds * 1000))
        else:
            await _run("DEL", name)

    @cached_property
    def _codec(self) -> Any:
        from pydantic import TypeAdapter  # A server with no Redis is spared the import.

        return TypeAdapter(tuple[float, self._shape])  # type: ignore[name-defined]

    def _key(self, organisation_id: int, key: Hashable) -> str:
        # Keyed with the secret, so that the name tells nobody what was asked.
        digest = hmac.digest(settings.SECRET_KEY.encode(), repr((__version__, key)).encode(), "sha256")
        return f"kaiwu:{self._name}:{organisation_id}:{digest.hex()}"


async def _run(*command: object) -> Any:
    reply = None
    with redis.outage.tolerated():
        async with asyncio.timeout(redis.SECONDS):
            reply = await redis.async_client.get().execute_command(*command)
    return reply
