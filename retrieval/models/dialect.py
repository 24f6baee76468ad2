"""This module learns from a chat server's error messages which request fields it refuses.

A concession is a change to the request, such as leaving out `temperature`. It is remembered only once a call has
succeeded with it, so a refusal that has another cause teaches nothing.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

ChatBody = dict[str, Any]

TOKENS_FOR_THINKING = 8000  # A reply's limit grows by this once reasoning has used it up. Set by judgement.
_LIMITS = ("max_tokens", "max_completion_tokens")
_OVER_CONTEXT = r"context (length|size|window)|too long"
_TOO_LONG = rf"{_OVER_CONTEXT}|too large|range of max_|max_\w*tokens.*(at most|less than|range)"
# These blame one request's length or schema, and say nothing of the next request.
_ABOUT_THIS_REQUEST = re.compile(
    rf"{_OVER_CONTEXT}|invalid (json )?schema|schema (contains|conversion)|grammar", re.IGNORECASE
)


@dataclass(frozen=True)
class Concession:
    name: str
    complaint: str  # A pattern for the complaints that ask for it.
    applies_to: Callable[[ChatBody], object]
    changes: Callable[[ChatBody], ChatBody]
    is_worth_a_guess: bool = False  # It is tried when a complaint names no field.


def changed(body: ChatBody, changes: Mapping[str, Any]) -> ChatBody:
    """Return the body with these changes. A value of None removes the field."""
    return {name: value for name, value in {**body, **changes}.items() if value is not None}


def _without(field: str, complaint: str) -> Concession:
    return Concession(f"no {field}", complaint, lambda body: field in body, lambda _: {field: None}, True)


def _limit(body: ChatBody) -> int:
    return max(int(body.get(name, 0)) for name in _LIMITS)


_FORMAT = r"response.format|json.(schema|object|mode)|grammar"
_STREAM = r"(?<![a-z])stream(?!_options)|流式|http call"
_ROOM_TO_THINK = Concession(
    "no limit on thinking",
    _TOO_LONG,
    lambda body: _limit(body) > TOKENS_FOR_THINKING,
    lambda _: dict.fromkeys(_LIMITS),
)
# The order matters: "enable_thinking must be set to false for non-streaming calls" asks for a stream.
_CONCESSIONS = (
    _ROOM_TO_THINK,
    Concession("no limit on the reply", _TOO_LONG, _limit, lambda _: dict.fromkeys(_LIMITS)),
    Concession(
        "max_completion_tokens for max_tokens",
        "max_completion_tokens",
        lambda body: "max_tokens" in body,
        lambda body: {"max_tokens": None, "max_completion_tokens": body["max_tokens"]},
    ),
    Concession(
        "json_object for json_schema",
        _FORMAT,
        lambda body: body.get("response_format", {}).get("type") == "json_schema",
        lambda _: {"response_format": {"type": "json_object"}},
        is_worth_a_guess=True,
    ),
    _without("response_format", _FORMAT),
    _without("stream_options", "stream_options"),
    Concession("only streamed calls", _STREAM, lambda body: not body["stream"], lambda _: {"stream": True}),
    Concession(
        "no streamed calls",
        _STREAM,
        lambda body: body["stream"],
        lambda _: {"stream": False, "stream_options": None},
    ),
    _without("reasoning_effort", "reasoning|think"),
    _without("temperature", "temperature"),
    _without("max_tokens", "max_tokens"),
)


class ChatDialect:
    def __init__(self) -> None:
        self.learnt: list[Concession] = []
        self._suspected: set[Concession] = set()
        self._once_needless: set[Concession] = set()

    def note_success(self, body: ChatBody, asked_for: list[Concession], guess: Concession | None) -> None:
        """Learn what a call needed. A guess, or a field once accepted, must be needed twice in a row."""
        guessed = [guess] if guess and guess not in self._once_needless else []
        for concession in (*asked_for, *guessed):
            is_sure = concession in asked_for and concession not in self._once_needless
            if (is_sure or concession in self._suspected) and concession not in self.learnt:
                self.learnt.append(concession)
            self._suspected.add(concession)
        needless = {each for each in _CONCESSIONS if each.applies_to(body) and each is not _ROOM_TO_THINK}
        self._once_needless |= needless
        self._suspected -= needless


class Negotiation:
    """This changes one call's body, a concession at a time, until the server takes it."""

    def __init__(self, dialect: ChatDialect, body: ChatBody) -> None:
        self._dialect, self.body = dialect, body
        self._made: list[Concession] = []
        self._asked_for: list[Concession] = []
        self._last_guess: Concession | None = None
        for concession in _CONCESSIONS:
            if concession in dialect.learnt and concession.applies_to(self.body):
                self._make(concession)

    def concede(self, complaint: str) -> bool:
        """Change the body after a refusal. Return False if there is nothing left to try."""
        left = [each for each in _CONCESSIONS if each not in self._made and each.applies_to(self.body)]
        named = next((each for each in left if re.search(each.complaint, complaint, re.IGNORECASE)), None)
        if not (concession := named or next((each for each in left if each.is_worth_a_guess), None)):
            return False
        is_general = concession is _ROOM_TO_THINK or not _ABOUT_THIS_REQUEST.search(complaint)
        if named and is_general:
            self._asked_for.append(named)
        self._last_guess = concession if is_general and not named else None
        self._make(concession)
        return True

    def succeed(self) -> None:
        self._dialect.note_success(self.body, self._asked_for, self._last_guess)

    def _make(self, concession: Concession) -> None:
        self.body = changed(self.body, concession.changes(self.body))
        self._made.append(concession)
