"""A page runs an API view's handler for a signed-in member, so the rules, price and log are those of a key.

The page vouches for the caller, so it must be behind `for_members` and the CSRF check.
"""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast
from urllib.parse import urlencode

from asgiref.sync import async_to_sync
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase, StreamingHttpResponse
from django.utils import translation
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from accounts.limits import too_often
from accounts.models import Membership
from billing.views import KeyedView
from core.api.arguments import Arguments
from core.api.views import event, event_stream, json_reply, to_json
from core.errors import fill

POSTS_A_MINUTE = 60  # This limits each user, by judgement. Only a POST can spend credits.
_TOO_MANY = _("The dashboard runs at most %(limit)s calls a minute for each person. Try again shortly.")


@dataclass(frozen=True, slots=True)
class ApiReply:
    status: int
    body: dict[str, Any]

    @property
    def error(self) -> str:
        """Say why the call was refused, in the member's language. It is empty after a success."""
        return "" if self.status < 400 else str(self.body.get("message") or self.body["error"])


def caller_of(membership: Membership) -> Caller:
    suspended = membership.organisation.suspended
    return Caller(
        membership.organisation_id,
        suspended=suspended,
        collections=membership.collections,
        member_id=membership.pk,
    )


def as_json(body: object) -> Arguments:
    return Arguments(received=to_json(body))


def as_query(**values: object) -> Arguments:
    return Arguments(query_string=urlencode(values))


def run(
    page: HttpRequest, member: Membership, method: str, view: type[KeyedView], sent: Arguments, **path: str
) -> ApiReply:
    """Wait for the reply. `path` has the variables of the view's route."""
    response = cast(HttpResponse, async_to_sync(_prepare(page, member, method, view, sent, path))())
    return ApiReply(response.status_code, json.loads(response.content))


def stream(
    page: HttpRequest, member: Membership, method: str, view: type[KeyedView], sent: Arguments, **path: str
) -> StreamingHttpResponse:
    """Send a page's script `head`, then the API's own events, or else its reply as one `done` or `error`.

    The work starts once the page's middleware is done, so it blocks no thread, and hanging up cancels it.
    """
    return event_stream(_events(_prepare(page, member, method, view, sent, path)))


async def _events(operation: Callable[[], Awaitable[HttpResponseBase]]) -> AsyncIterator[bytes]:
    response = await operation()
    yield event("head", {"status": response.status_code, "request_id": response.get("X-Request-Id")})
    if isinstance(response, StreamingHttpResponse):
        async for sent in response:
            yield sent
    else:
        name = b"done" if response.status_code < 400 else b"error"
        yield b"event: %s\ndata: %s\n\n" % (name, cast(HttpResponse, response).content)


def _prepare(
    page: HttpRequest, membership: Membership, method: str, view: type[KeyedView], sent: Arguments, path: Any
) -> Callable[[], Awaitable[HttpResponseBase]]:
    too_many = method == "POST" and too_often(page, "spend_credits", POSTS_A_MINUTE, "m")
    caller, language = caller_of(membership), translation.get_language()

    async def operation() -> HttpResponseBase:
        translation.activate(language or settings.LANGUAGE_CODE)
        if too_many:
            return json_reply({"error": fill(_TOO_MANY, limit=POSTS_A_MINUTE), "code": "rate_limited"}, 429)
        return await view.run_for(caller, method, sent, **path)

    return operation
