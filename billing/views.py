"""The base of every view that needs a key."""

import asyncio
import hashlib
import json
import logging
from collections.abc import Callable
from typing import Any, TypeVar

from django.db import Error
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers

from accounts.keys import Caller, authenticate
from billing.admission import Receipt
from billing.calls import Call, Idempotency
from billing.idempotency import Replay, keep_reply
from core.api.fields import invalid
from core.api.schema import error_responses
from core.api.views import ApiView, read_json
from core.database import in_database
from core.errors import ApiError

logger = logging.getLogger(__name__)

F = TypeVar("F", bound=Callable[..., Any])

CLIENT_CLOSED = 499
KEY_AUTH: Any = [{"apiKey": []}, {"apiKeyHeader": []}]


class LoggedView(ApiView):
    """Its request id finds a row in the request log, whatever the reply."""

    call: Call

    async def respond(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        # The route, not the path, which is the caller's text and may hold a key.
        route = request.resolver_match.route if request.resolver_match else ""
        self.call = Call(self.request_id, f"/{route}")
        try:
            return await self.respond_to_call(request, **kwargs)
        except asyncio.CancelledError:
            await self.call.log_if_free(CLIENT_CLOSED)
            raise

    async def respond_to_call(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return await super().respond(request, **kwargs)

    async def finish(self, response: HttpResponseBase, error: ApiError | None) -> None:
        # A stream has not ended yet, and logs itself when it does.
        if self.request.method != "OPTIONS" and not response.streaming:
            await self.call.log_if_free(response.status_code, error.code if error else "")


class KeyedView(LoggedView):
    vouched_for: Caller | None = None  # Stands in for a key when a dashboard page runs the view.

    def secret(self, request: HttpRequest) -> str:
        scheme, _space, token = request.META.get("HTTP_AUTHORIZATION", "").partition(" ")
        bearer = token.strip() if scheme.lower() == "bearer" else ""
        return str(bearer or request.META.get("HTTP_X_API_KEY", ""))

    async def respond_to_call(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.method != "OPTIONS" and request.method in self.allowed_methods:
            self.call.caller = self.vouched_for or await in_database(authenticate, self.secret(request))
            # Looking at a page is not usage.
            self.call.logged = bool(self.vouched_for) and request.method == "GET"
            self.call.caller.require(None)
        try:
            response = await super().respond_to_call(request, **kwargs)
        except Replay as replay:
            self.request_id, self.call.logged = replay.request_id, True
            kind = "text/event-stream" if replay.reply.startswith(b"event:") else "application/json"
            return HttpResponse(replay.reply, kind, headers={"Idempotent-Replayed": "true"})
        if isinstance(response, HttpResponse):
            await self.keep_for_retries(response.content)
        return response

    def decode_body(self, request: HttpRequest) -> Any:
        return read_json(request)

    def read_body(self, request: HttpRequest) -> Any:
        """The JSON body, which with the `Idempotency-Key` header identifies a retry."""
        self.note_retry_key(request, body := self.decode_body(request))
        return body

    def note_retry_key(self, request: HttpRequest, body: Any) -> None:
        if key := request.META.get("HTTP_IDEMPOTENCY_KEY"):
            if len(key) > 255:
                raise invalid("Idempotency-Key", _("must be at most 255 characters."))
            asked = json.dumps([self.call.endpoint, body], sort_keys=True)
            self.call.idempotency = Idempotency(key, hashlib.sha256(asked.encode()).hexdigest())

    def receipt_fields(self, receipt: Receipt, *, cached: bool) -> dict[str, object]:
        return {
            "credits_used": receipt.balance.credits_used,
            "credits_remaining": receipt.balance.credits_remaining,
            "usage": {"credits": receipt.credits, "cached": cached},
            "request_id": self.request_id,
            "response_time": self.call.seconds,
        }

    async def finish(self, response: HttpResponseBase, error: ApiError | None) -> None:
        await super().finish(response, error)
        response["Cache-Control"] = "no-store"
        if rate := self.call.rate:
            response["X-RateLimit-Limit"] = rate.limit
            response["X-RateLimit-Remaining"] = rate.remaining
            response["X-RateLimit-Reset"] = rate.seconds_left

    async def keep_for_retries(self, reply: bytes) -> None:
        if not self.call.idempotency:
            return
        try:
            await in_database(keep_reply, self.call, reply)
        except Error as error:
            # The call is paid for, so the reply must still go out; a retry is done again.
            logger.error("The reply to %s could not be kept: %s", self.request_id, error)


class UsageSerializer(serializers.Serializer[object]):
    credits = serializers.FloatField(help_text="What this call cost, exactly.")
    cached = serializers.BooleanField(help_text="Whether it was all served from your organisation's cache.")


class ReceiptSerializer(serializers.Serializer[object]):
    credits_used = serializers.IntegerField(help_text="This month, this call included; rounded up.")
    credits_remaining = serializers.IntegerField(help_text="Rounded down.")
    usage = UsageSerializer()
    request_id = serializers.CharField(help_text="Also the X-Request-Id header.")
    response_time = serializers.FloatField(help_text="Seconds.")


def paid_operation(
    *, reply: type[ReceiptSerializer], errors: tuple[int, ...] = (), streams: bool = False, **schema: Any
) -> Callable[[F], F]:
    """Describes an endpoint that spends credits."""
    retry_key = OpenApiParameter(
        "Idempotency-Key",
        {"type": "string", "maxLength": 255},
        OpenApiParameter.HEADER,
        description="A retry with the same key and body gets the first reply, free. "
        "If that reply is not kept, the work is done again: free twice, and then charged.",
    )
    responses: dict[Any, Any] = {200: reply, **error_responses(400, 401, 403, 409, 429, 500, *errors)}
    if streams:
        responses[200, "text/event-stream"] = str
    return extend_schema(auth=KEY_AUTH, parameters=[retry_key], responses=responses, **schema)
