"""This handler serves API paths with no browser middleware, no signals and no thread for each request."""

import asyncio
import re
from io import BytesIO
from typing import Any

from django.conf import settings
from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpResponseBase
from django.urls import ResolverMatch, get_resolver
from django.utils import translation

from core.api.arguments import Arguments, IncomingBody

_EXTRA_SLASHES = re.compile(r"(?<=/)/+|(?<=[^/])/+$")


def tidy_path(path: str) -> str:
    """Remove doubled and trailing slashes, which clients leave when they join a base URL and a path."""
    return _EXTRA_SLASHES.sub("", path)


class ApiRequest(ASGIRequest):
    arguments: Arguments


async def read_bounded_body(receive: Any) -> bytes | None:
    return await IncomingBody(receive).read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)


async def until_disconnect(receive: Any) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


class ApiHandler(ASGIHandler):
    """This handler calls a view directly. Its URLconf must end in a pattern that matches every path."""

    def __init__(self, urlconf: str) -> None:
        self._resolver = get_resolver(urlconf)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        incoming = IncomingBody(receive)
        body = await incoming.read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
        if body is None:
            return
        content_type = dict(scope["headers"]).get(b"content-type", b"")
        # Django raises if this header or the query string is malformed. A body is JSON whatever its label.
        headers = [header for header in scope["headers"] if header[0] != b"content-type"]
        tidied = {**scope, "headers": headers, "query_string": scope["query_string"].decode(errors="replace")}
        request = ApiRequest(tidied, BytesIO(body))
        request.resolver_match = match = self._resolver.resolve(tidy_path(request.path_info))
        scope["route"] = f"/{match.route}" if match.route else "unknown"  # Logs and metrics read this.
        if not getattr(getattr(match.func, "view_class", None), "takes_large_bodies", False):
            incoming.ended.set()
        request.arguments = Arguments(
            query_string=tidied["query_string"],
            received=body,
            content_type=content_type,
            idempotency_key=request.META.get("HTTP_IDEMPOTENCY_KEY", ""),
            incoming=None if incoming.ended.is_set() else incoming,
        )
        reply = asyncio.create_task(self._reply(request, match, send))
        # Nobody pays for a reply that they will not get.
        hang_up = asyncio.create_task(self._cancel_on_disconnect(incoming, receive, reply))
        try:
            await reply
        except asyncio.CancelledError:
            if not hang_up.done():
                raise
        finally:
            hang_up.cancel()

    async def _reply(self, request: ApiRequest, match: ResolverMatch, send: Any) -> None:
        translation.activate(translation.get_language_from_request(request))
        response: HttpResponseBase = await match.func(request, **match.kwargs)
        await self.send_response(response, send)

    @staticmethod
    async def _cancel_on_disconnect(incoming: IncomingBody, receive: Any, reply: asyncio.Task[None]) -> None:
        await incoming.ended.wait()  # Until the body ends, it is the view that receives.
        await until_disconnect(receive)
        reply.cancel()
