from dataclasses import dataclass, field


@dataclass(frozen=True)
class Service:
    """A model behind HTTP."""

    url: str
    model: str
    api_key: str = field(default="", repr=False)


class ModelUnavailable(Exception):
    """The model is missing, busy, late or broken. The message is for the operator's log."""
