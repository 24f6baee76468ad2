"""A process claims each part when it starts, and renews its claims for as long as it lives."""

import logging
import os
import signal
import threading
import time
from collections.abc import Iterable
from contextlib import suppress

from django.db import Error, connections

from core.nodes.parts import SharedPart

logger = logging.getLogger(__name__)

BEAT_SECONDS = 2  # Between renewals.
CLAIM_SECONDS = 10  # A claim lapses after five missed renewals.

_held: dict[str, SharedPart] = {}
_held_until: dict[str, float] = {}


class SecondNode(Exception):
    def __init__(self, parts: Iterable[SharedPart]) -> None:
        super().__init__("\n".join(f"Another node is running on {part.refusal}" for part in parts))


def check(parts: list[SharedPart]) -> None:
    """Raise `SecondNode` if another live node holds a part. The claim of one that has just ended is waited out."""
    first = _claimed_by_others(parts)
    while first and (latest := _claimed_by_others(parts)):
        if any(until > first.get(part, 0) for part, until in latest.items()):
            raise SecondNode(latest)
        time.sleep(0.1)


def claim(parts: Iterable[SharedPart]) -> None:
    """Claim the parts for this node. The caller must hold `installation_lock`."""
    check(new := [part for part in parts if part.name not in _held])
    for part in new:
        if part.on_take_over and (last := part.register.read(part.name)) and not part.is_ours(last):
            part.on_take_over()
        _hold(part)
        if not _held:
            threading.Thread(target=_keep_claims, name="claims", daemon=True).start()
        _held[part.name] = part


def _claimed_by_others(parts: list[SharedPart]) -> dict[SharedPart, float]:
    claims = {part: part.register.read(part.name) for part in parts}
    return {
        part: claim.until
        for part, claim in claims.items()
        if claim and claim.until > time.time() and not part.is_ours(claim)
    }


def _keep_claims() -> None:
    while True:
        time.sleep(BEAT_SECONDS)
        for part in list(_held.values()):
            with suppress(Error, OSError):  # Whoever needs the database or the disk reports on it.
                _renew(part)
        connections.close_all()


def _renew(part: SharedPart) -> None:
    last = part.register.read(part.name)
    # Even if the other has gone again: it used the part meanwhile, and this node's copy missed that.
    if last and last.until > min(time.time(), _held_until[part.name]) and last.holder != part.holder():
        logger.error("This node was silent for too long or lost a folder, and stops. %s", SecondNode([part]))
        os.kill(os.getpid(), signal.SIGTERM)
    else:
        _hold(part)


def _hold(part: SharedPart) -> None:
    part.hold(until := time.time() + CLAIM_SECONDS)
    _held_until[part.name] = until
