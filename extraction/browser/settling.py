"""This module decides when a page has finished building itself, although it may never stop using the network."""

import re
import time
from collections import Counter

from playwright.async_api import Request

QUIET_SECONDS = 0.5
# A page with next to no text is probably waiting on a timer.
BLANK_QUIET_SECONDS = 3.0
BLANK_CHARACTERS = 100
# A request that is open for longer is probably a long poll.
REQUEST_SECONDS = 5.0
# A clock or a counter changes the text by less.
NOTICEABLE_CHARACTERS = 20

_BRINGS_CONTENT = {"document", "script", "stylesheet", "xhr", "fetch"}


class Settling:
    def __init__(self) -> None:
        self._open: dict[Request, float] = {}
        self._finished: Counter[int] = Counter()
        self._characters = 0
        self._began_at = self._changed_at = time.monotonic()

    def began(self, request: Request) -> None:
        is_polling = self._finished[_likeness(request)] >= 2
        if request.resource_type in _BRINGS_CONTENT and not is_polling:
            self._open[request] = time.monotonic()

    def ended(self, request: Request) -> None:
        if self._open.pop(request, None):
            self._finished[_likeness(request)] += 1
            self._changed_at = time.monotonic()

    def saw(self, characters: int) -> None:
        if abs(characters - self._characters) >= NOTICEABLE_CHARACTERS:
            self._characters, self._changed_at = characters, time.monotonic()

    def has_something_to_show(self) -> bool:
        return self._characters >= BLANK_CHARACTERS and time.monotonic() - self._began_at > QUIET_SECONDS

    def is_settled(self) -> bool:
        now = time.monotonic()
        if self._characters < BLANK_CHARACTERS:
            return not self._open and now - self._changed_at > BLANK_QUIET_SECONDS
        is_waiting = any(now - began < REQUEST_SECONDS for began in self._open.values())
        return not is_waiting and now - self._changed_at > QUIET_SECONDS


def _likeness(request: Request) -> int:
    """Polls differ only in their counters and timestamps."""
    return hash(re.sub(rb"\d+", b"", request.url.encode()[:2000] + (request.post_data_buffer or b"")[:2000]))
