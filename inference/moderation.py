"""The operator may check queries and replies against lists of terms and an endpoint. Both are off by default."""

import asyncio
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from core.admin_lists import AdminList
from core.errors import ApiError
from core.http import service_client
from core.models import BlockedTerm
from retrieval.chinese import fold
from retrieval.models.remote import post
from retrieval.models.service import ModelUnavailable
from retrieval.wording import spaced

logger = logging.getLogger(__name__)

T = TypeVar("T")

SOME_WITHHELD = _("Some results were withheld under this server's content policy.")

_SECONDS = 5  # For each request to the endpoint.
_PIECE_CHARACTERS = 8000  # A longer text is sent in pieces, to fit a moderation model's context.
_OVERLAP_CHARACTERS = 200  # So that a sentence at a cut is whole in one of the pieces.
_PIECES_A_REQUEST = 32


@dataclass(frozen=True)
class Check:
    terms: re.Pattern[str] | None

    @property
    def is_on(self) -> bool:
        return bool(self.terms or settings.KAIWU_MODERATION)

    async def flags(self, texts: Sequence[str]) -> list[bool]:
        flags = await asyncio.to_thread(self._listed, texts) if self.terms else [False] * len(texts)
        if settings.KAIWU_MODERATION and texts and not all(flags):
            flags = [ours or theirs for ours, theirs in zip(flags, await _by_endpoint(texts), strict=True)]
        return flags

    async def allowed(self, items: Sequence[T], text_of: Callable[[T], str]) -> list[T]:
        """Return the items whose text is not flagged."""
        flags = await self.flags(list(map(text_of, items))) if self.is_on else [False] * len(items)
        return [item for item, flagged in zip(items, flags, strict=True) if not flagged]

    async def refuse_if_flagged(self, *texts: str | None) -> None:
        if self.is_on and any(texts) and any(await self.flags([text for text in texts if text])):
            raise ApiError("blocked", _("This server's content policy does not allow this query."))

    def _listed(self, texts: Sequence[str]) -> list[bool]:
        return [bool(self.terms and self.terms.search(_comparable(text))) for text in texts]


@dataclass(frozen=True)
class Moderation:
    queries: Check
    replies: Check


def texts_in(value: object) -> Iterator[str]:
    """Yield every string in a record, however deeply it is nested."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from texts_in(part)


def _comparable(text: str) -> str:
    """No term matches across a pause, or 大麻 would block 雨很大，麻煩帶傘."""
    return spaced(fold(text), pauses=True)


def _build(rows: list[tuple[str, bool, bool]]) -> Moderation:
    def check(terms: list[str]) -> Check:
        phrases = [re.escape(phrase) for phrase in map(_comparable, terms) if phrase.strip()]
        return Check(re.compile("|".join(phrases)) if phrases else None)

    return Moderation(check([row[0] for row in rows if row[1]]), check([row[0] for row in rows if row[2]]))


moderation = AdminList(BlockedTerm, ["term", "in_queries", "in_replies"], _build)


async def _by_endpoint(texts: Sequence[str]) -> list[bool]:
    """A text is flagged if any piece of it is."""
    pieces = [(index, piece) for index, text in enumerate(texts) for piece in _pieces(text)]
    flagged: set[int] = set()
    for start in range(0, len(pieces), _PIECES_A_REQUEST):
        indexes, batch = zip(*pieces[start : start + _PIECES_A_REQUEST], strict=True)
        flagged.update(compress(indexes, await _ask_endpoint(batch)))
    return [index in flagged for index in range(len(texts))]


def _pieces(text: str) -> Iterator[str]:
    for start in range(0, max(len(text) - _OVERLAP_CHARACTERS, 1), _PIECE_CHARACTERS - _OVERLAP_CHARACTERS):
        yield text[start : start + _PIECE_CHARACTERS]


async def _ask_endpoint(texts: Sequence[str]) -> list[bool]:
    """Send OpenAI's moderation request. If it fails so does the call, since nothing may pass unchecked."""
    assert settings.KAIWU_MODERATION
    try:
        async with asyncio.timeout(_SECONDS):
            sent = {"input": list(texts)}
            results = (await post(service_client, settings.KAIWU_MODERATION, sent))["results"]
        # A verdict of null is no verdict.
        return [{True: True, False: False}[results[index]["flagged"]] for index in range(len(texts))]
    except (ModelUnavailable, TimeoutError, LookupError, TypeError) as error:
        logger.warning("The moderation endpoint failed: %r", error)
        raise ApiError(
            "upstream_unavailable", _("The moderation service did not answer. Try again shortly.")
        ) from None
