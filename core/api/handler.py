"""Serves API paths with no browser middleware, no signals and no thread for each request."""

import asyncio
import re
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpResponseBase
from django.urls import get_resolver
from django.utils import translation

_SECONDS_FOR_BODY = 30
_EXTRA_SLASHES = re.compile(r"(?<=/)/+|(?<=[^/])/+$")


def tidy_path(path: str) -> str:
    """Clients join base URLs and paths carelessly."""
    return _EXTRA_SLASHES.sub("", path)


async def read_bounded_body(receive: Any) -> bytes | None:
    """Stops one byte past the limit, which the view then reports. None if the caller has gone."""
    body, limit = bytearray(), settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    try:
        async with asyncio.timeout(_SECONDS_FOR_BODY):
            while len(body) <= limit:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                body += message.get("body", b"")
                if not message.get("more_body"):
                    break
    except TimeoutError:
        pass  # The view refuses the part that did arrive.
    return bytes(body[: limit + 1])


async def until_disconnect(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class ApiHandler(ASGIHandler):
    """The URLconf must end in a pattern that matches every path."""

    def __init__(self, urlconf: str) -> None:
        self._resolver = get_resolver(urlconf)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        body = await read_bounded_body(receive)
        if body is None:
            return
        # Django raises on either if it is malformed. A body is JSON whatever it is labelled.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        scope = {**scope, "headers": headers, "query_string": scope["query_string"].decode(errors="replace")}
        reply = asyncio.create_task(self._reply(ASGIRequest(scope, BytesIO(body)), send))
        # Nobody pays for a reply that they will not get.
        hang_up = asyncio.create_task(self._cancel_on_disconnect(receive, reply))
        try:
            await reply
        except asyncio.CancelledError:
            if not hang_up.done():
                raise
        finally:
            hang_up.cancel()

    async def _reply(self, request: ASGIRequest, send: Any) -> None:
        translation.activate(translation.get_language_from_request(request))
        request.resolver_match = match = self._resolver.resolve(tidy_path(request.path_info))
        response: HttpResponseBase = await match.func(request, **match.kwargs)
        await self.send_response(response, send)

    @staticmethod
    async def _cancel_on_disconnect(receive: Any, reply: asyncio.Task[None]) -> None:
        await until_disconnect(receive)
        reply.cancel()
