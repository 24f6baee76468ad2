"""Django gives each page a thread and a connection, so one visitor must not have very many at once."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from django.conf import settings
from django.http import parse_cookie

from core.resources import PerLoop
from extraction.turns import Turns

# The reserve lets in anyone who has no page under way, however slow the others' are.
_turns = PerLoop(lambda: Turns(each=4, total=8, reserve=1000))


def session_key(scope: dict[str, Any]) -> str | None:
    cookies = parse_cookie(dict(scope["headers"]).get(b"cookie", b"").decode("latin-1"))
    return cookies.get(settings.SESSION_COOKIE_NAME)


@asynccontextmanager
async def in_turn(scope: dict[str, Any], send: Any) -> AsyncIterator[Any]:
    """Yield a `send` that ends the turn as the reply begins, since a stream or a slow reader takes no work."""
    async with AsyncExitStack() as turn:
        address, _port = scope.get("client") or (None, None)
        await turn.enter_async_context(_turns.get().take(session_key(scope) or address))

        async def send_and_give_way(message: dict[str, Any]) -> None:
            await turn.aclose()
            await send(message)

        yield send_and_give_way
