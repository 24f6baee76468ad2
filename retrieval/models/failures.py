"""This module turns a model server's error into a log message that holds no key and no user's text."""

import json
import re
from collections.abc import Sequence

from retrieval.models.service import ModelUnavailable, Service

# These sizes were chosen by judgement.
_MOST_READ = 2000  # Characters of an explanation that are examined.
_MOST_LOGGED = 400  # Bytes of it that are logged.
_SHORTEST_ECHO = 24  # Bytes in common with the request that count as quoting it: about four words.
_SHORTEST_TEXT = 3  # Bytes. A shorter text would be found in any message.
# This matches passwords in addresses, and keys, which some servers quote back half masked.
_SECRET = re.compile(r"(?<=//)[^/\s]+(?=@)|(?<=Bearer )\S+|\bsk-[\w*.-]+|[\w-]*\*{3,}[\w-]*")


def complaint_in(body: str) -> str:
    """Return the message in an error's body, in whichever shape the server sends it."""
    try:
        return _message(json.loads(body))[:_MOST_READ]
    except (ValueError, RecursionError):
        return re.sub(r"<[^<>]*>", " ", body[:_MOST_READ])


def _message(value: object) -> str:
    if isinstance(value, list):
        return "; ".join(map(_message, value))
    if not isinstance(value, dict):
        return str(value or "")
    # FastAPI's errors also have `input`, which repeats the request.
    parts = (value.get(name) for name in ("error", "message", "detail", "msg", "loc", "param"))
    return " ".join(_message(part) for part in parts if part)


def describe(error: BaseException) -> str:
    """Name a failure that has no reply, by its innermost cause."""
    while error.__cause__:
        error = error.__cause__
    return f"{type(error).__name__}: {error}".rstrip(": ")


def unavailable(explanation: str, service: Service, sent: Sequence[str]) -> ModelUnavailable:
    """Return the failure, with no key in it and nothing of the texts that were sent."""
    text = explanation.replace(service.api_key, "…") if service.api_key else explanation
    data = _on_one_line(_SECRET.sub("…", text[:_MOST_READ]))[: _MOST_LOGGED + _SHORTEST_ECHO]
    hidden: set[int] = set()
    escaped = (json.dumps(each)[1:-1] for each in sent)
    for private in map(_on_one_line, {*sent, *escaped}):
        if (size := min(len(private), _SHORTEST_ECHO)) >= _SHORTEST_TEXT:
            for start in range(len(data) - size + 1):
                if data[start : start + size] in private:
                    hidden.update(range(start, start + size))
    masked = bytes(0 if place in hidden else byte for place, byte in enumerate(data[:_MOST_LOGGED]))
    return ModelUnavailable(re.sub("\0+", "…", masked.decode(errors="ignore")).rstrip(": "))


def _on_one_line(text: str) -> bytes:
    """Collapse spaces and remove backslashes, so that a text matches its quotation in JSON."""
    return re.sub(r"[\x00-\x20\x7f]+", " ", text.replace("\\", "")).strip().encode(errors="replace")
