"""Only one page takes a large body: the upload of files to knowledge."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib import import_module
from typing import Any

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.urls import reverse

from core.api.arguments import IncomingBody
from core.database import in_database
from core.resources import PerLoop
from extraction.turns import Turns
from extraction.uploads import MAX_BODY
from kaiwu.page_turns import session_key

_SECONDS_FOR_BODY = 300

# Bounds the memory that uploads take, however many are sent.
_turns = PerLoop(lambda: Turns(each=1, total=2, reserve=4))


async def uploader(scope: dict[str, Any]) -> str | None:
    """Return the signed-in user's id, if this is their upload and its declared size is allowed."""
    if scope["method"] != "POST" or scope["path"] != _path() or not 0 < _size(scope) <= MAX_BODY:
        return None
    session = import_module(settings.SESSION_ENGINE).SessionStore(session_key(scope))
    user_id: str | None = await in_database(session.get, SESSION_KEY)
    return user_id


@asynccontextmanager
async def whole_body(user_id: str, scope: dict[str, Any], receive: Any) -> AsyncIterator[bytes | None]:
    """Yield the body, or None unless all of it arrives, since part of a file must not pass for the file."""
    async with _turns.get().take(user_id):
        body = await IncomingBody(receive).read(_size(scope), _SECONDS_FOR_BODY)
        yield body if len(body or b"") == _size(scope) else None


def _size(scope: dict[str, Any]) -> int:
    return int(dict(scope["headers"]).get(b"content-length", 0))


@cache
def _path() -> str:
    return reverse("upload_files")
