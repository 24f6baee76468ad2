import logging
import random
import time
from collections.abc import AsyncIterator, Awaitable
from typing import Any, ClassVar

import orjson
from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.urls import URLPattern, path
from django.utils.translation import gettext_lazy as _
from rest_framework.views import APIView

from core import logs
from core.api.handler import ApiRequest
from core.database import OUTAGES
from core.errors import ApiError, fill
from retrieval.index.failures import IndexUnavailable, TooManyClauses

logger = logging.getLogger(__name__)

# Keys are never sent as cookies, so any origin may call.
_CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Expose-Headers": "*"}


def new_request_id() -> str:
    # Ids in time order keep the log's index compact.
    return f"req_{time.time_ns() // 1_000_000:011x}{random.getrandbits(64):016x}"


def to_json(value: object) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_UTC_Z | orjson.OPT_OMIT_MICROSECONDS)


def json_reply(value: object, status: int = 200) -> HttpResponse:
    return HttpResponse(to_json(value), "application/json", status)


def event(name: str, data: object) -> bytes:
    return b"event: %s\ndata: %s\n\n" % (name.encode(), to_json(data))


def data_event(data: object) -> bytes:
    """Return an event with no name, as OpenAI's format and its imitators send."""
    return b"data: %s\n\n" % to_json(data)


def event_stream(events: AsyncIterator[bytes]) -> StreamingHttpResponse:
    # The header stops nginx from holding events back.
    return StreamingHttpResponse(
        events, content_type="text/event-stream", headers={"X-Accel-Buffering": "no"}
    )


def present(**fields: object) -> dict[str, object]:
    """Return the fields that are not empty, for the optional part of a reply."""
    return {name: value for name, value in fields.items() if value}


def base_url(request: HttpRequest) -> str:
    try:
        return settings.KAIWU_PUBLIC_URL or f"{request.scheme}://{request.get_host()}"
    except DisallowedHost:
        return f"http://127.0.0.1:{request.get_port()}"


def as_api_error(failure: Exception, request_id: str) -> ApiError:
    if isinstance(failure, ApiError):
        return failure
    if isinstance(failure, IndexUnavailable):
        message = _("The search index is not available just now. Try again shortly.")
        return ApiError("index_unavailable", message, retry_after=2)
    if isinstance(failure, TooManyClauses):
        message = _("The query and filters have more words, ranges and paths than this server's index takes.")
        return ApiError("invalid_request", message)
    logger.error("Request %s failed", request_id, exc_info=failure)
    if isinstance(failure, OUTAGES):
        message = _("The database is not available just now. Try again shortly.")
        return ApiError("database_unavailable", message, retry_after=2)
    return ApiError("internal_error", _("Kaiwu failed to handle this request."))


class ApiView(APIView):
    """DRF describes and validates; dispatch is ours, because DRF's is synchronous."""

    view_is_async = True
    route: ClassVar[str]  # A view with one path names it here, without the leading slash.
    takes_large_bodies = False  # If true, the view reads its body with `Arguments.large_body`.

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.request_id = new_request_id()

    @classmethod
    def url_pattern(cls) -> URLPattern:
        return path(cls.route, cls.as_view())

    async def dispatch(self, request: ApiRequest, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        return await self.reply(self.respond(request, **kwargs))

    async def reply(self, handling: Awaitable[HttpResponseBase]) -> HttpResponseBase:
        """Await the handler, turn a failure into an error reply, and add the headers that every reply has."""
        logs.request_id.set(self.request_id)
        error = None
        try:
            response = await handling
        except Exception as failure:
            error = self.as_api_error(failure)
            response = self.error_reply(error)
        await self.finish(response, error)
        for name, value in (*_CORS.items(), ("X-Request-Id", self.request_id)):
            response[name] = value
        if isinstance(response, HttpResponse) and response.status_code != 204:
            response["Content-Length"] = len(response.content)
        # Django binds `head` to the view. That cycle would keep the request's body until the collector next runs.
        vars(self).pop("head", None)
        return response

    async def respond(self, request: ApiRequest, **kwargs: Any) -> HttpResponseBase:
        if request.method not in self.allowed_methods:
            allowed = ", ".join(self.allowed_methods)
            message, hint = _("This path does not take that method."), _("Use one of: %(methods)s.")
            raise self.wrong_door("method_not_allowed", message, fill(hint, methods=allowed))
        response: HttpResponseBase = await getattr(self, str(request.method).lower())(request, **kwargs)
        return response

    async def finish(self, response: HttpResponseBase, error: ApiError | None) -> None:
        """A subclass overrides this to act on every reply, refusals included."""

    async def options(self, request: HttpRequest, **_kwargs: Any) -> HttpResponse:  # type: ignore[override]
        methods = ", ".join(self.allowed_methods)
        headers = {
            "Allow": methods,
            "Access-Control-Allow-Methods": methods,
            # The wildcard does not cover Authorization.
            "Access-Control-Allow-Headers": "Authorization, Content-Type, X-API-Key, Idempotency-Key, *",
            "Access-Control-Max-Age": "86400",
        }
        return HttpResponse(status=204, headers=headers)

    def as_api_error(self, failure: Exception) -> ApiError:
        return as_api_error(failure, self.request_id)

    def error_body(self, error: ApiError) -> object:
        return {"error": error.message, "code": error.code, "request_id": self.request_id, **error.details}

    def error_status(self, error: ApiError) -> int:
        return error.status

    def error_reply(self, error: ApiError) -> HttpResponse:
        response = json_reply(self.error_body(error), self.error_status(error))
        if error.retry_after:
            response["Retry-After"] = error.retry_after
        if error.status == 401:
            reason = ', error="invalid_token"' if error.code == "invalid_api_key" else ""
            response["WWW-Authenticate"] = f'Bearer realm="kaiwu"{reason}'
        if error.status == 405:
            response["Allow"] = ", ".join(self.allowed_methods)
        return response

    def wrong_door(self, code: str, message: Any, hint: Any) -> ApiError:
        base = base_url(self.request)
        return ApiError(code, message, hint=hint, docs=f"{base}/openapi.json", llms_txt=f"{base}/llms.txt")
