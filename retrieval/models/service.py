from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

DEFAULT_CONTEXT = 4096  # Tokens. This is Ollama's default, past which it silently cuts the prompt.


@dataclass(frozen=True)
class Service:
    """A service is a model that is reached over HTTP. Only a language model uses `context` and `extra_body`."""

    url: str
    model: str
    api_key: str = field(default="", repr=False)
    context: int = DEFAULT_CONTEXT
    extra_body: Mapping[str, Any] = field(default_factory=dict, hash=False, repr=False)


class ModelUnavailable(Exception):
    """The model is missing, busy, late or broken. The message is for the operator's log."""
