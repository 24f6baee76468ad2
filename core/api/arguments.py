"""`Arguments` is what a caller sent to an endpoint, whether over HTTP or from a dashboard page."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from django.conf import settings
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from core.api.fields import invalid
from core.errors import ApiError, fill

_SECONDS_FOR_BODY = 30  # Chosen by judgement.


class IncomingBody:
    """This receives only as much of a request's body as it is asked for."""

    def __init__(self, receive: Any) -> None:
        self._receive, self._received = receive, bytearray()
        self.ended = asyncio.Event()

    async def read(self, limit: int, seconds: float = _SECONDS_FOR_BODY) -> bytes | None:
        """Return the body up to one byte past the limit, or None if the caller has gone."""
        with suppress(TimeoutError):  # The view refuses the part that did arrive.
            async with asyncio.timeout(seconds):
                while len(self._received) <= limit and not self.ended.is_set():
                    message = await self._receive()
                    self._received += message.get("body", b"")
                    if not message.get("more_body"):
                        self.ended.set()
                    if message["type"] == "http.disconnect":
                        return None
        return bytes(memoryview(self._received)[: limit + 1])


@dataclass(frozen=True, slots=True)
class Arguments:
    query_string: str = ""
    received: bytes = b""  # The body, or its beginning. Read it through the methods, which enforce a limit.
    content_type: bytes = b"application/json"
    idempotency_key: str = ""
    incoming: IncomingBody | None = None  # This is set while the rest of a large body is still to come.

    @property
    def query(self) -> QueryDict:
        return QueryDict(self.query_string)

    def number(self, name: str, most: int) -> int | None:
        """Return a whole number from the query string, or None if it was left out."""
        if not (typed := self.query.get(name)):
            return None
        if not (typed.isdecimal() and len(typed) < 20 and 1 <= int(typed) <= most):
            raise invalid(name, fill(_("must be a whole number from 1 to %(most)s."), most=most))
        return int(typed)

    def body(self) -> bytes:
        return _within(settings.DATA_UPLOAD_MAX_MEMORY_SIZE, self.received)

    def json(self) -> Any:
        return parse_json(self.body())

    async def large_body(self, limit: int, seconds: float) -> bytes:
        """Wait for the whole body. The view must set `takes_large_bodies`."""
        body = await self.incoming.read(limit, seconds) if self.incoming else self.received
        return _within(limit, body or b"")


def _within(limit: int, body: bytes) -> bytes:
    if len(body) > limit:
        message = fill(_("The request body is larger than %(limit)s bytes."), limit=limit)
        raise ApiError("invalid_request", message)
    return body


def parse_json(body: bytes) -> Any:
    try:
        return json.loads(body, parse_constant=_refuse_constant)
    except UnicodeDecodeError:
        raise ApiError("invalid_json", _("The request body is not UTF-8.")) from None
    except RecursionError:
        raise ApiError("invalid_json", _("The request body is nested too deeply.")) from None
    except ValueError as error:
        raise ApiError("invalid_json", fill(_("The request body is not JSON: %(why)s"), why=error)) from None


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(name)
