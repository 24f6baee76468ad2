"""A door passes a `Call` down to an operation, and billing sends reports on it back up."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

from accounts.keys import Caller
from billing.trace import LogNotes


@dataclass(frozen=True, slots=True)
class RateWindow:
    limit: int
    remaining: int
    seconds_left: int


@dataclass(frozen=True, slots=True)
class Ending:
    """This tells the door that the operation is over. If it was settled, its log row is already written."""

    notes: LogNotes
    settled: bool


@dataclass(frozen=True, slots=True)
class Idempotency:
    key: str
    fingerprint: str


@dataclass(frozen=True, slots=True)
class Call:
    """A door or a job makes one `Call` for each operation that it runs, to say who is asking."""

    request_id: str
    endpoint: str
    caller: Caller
    idempotency: Idempotency | None = None
    started: float = field(default_factory=time.monotonic)
    # A door needs these even when the operation raises or is still streaming, so they are not returned.
    report: Callable[[RateWindow | Ending], None] = lambda _report: None

    @property
    def organisation_id(self) -> int:
        return self.caller.organisation_id

    @property
    def seconds(self) -> float:
        return round(time.monotonic() - self.started, 3)
