"""Every operation runs inside `metered` or `free_of_charge`, whichever door it came through."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import partial
from typing import TypeVar

from billing import admission
from billing.admission import Admission, Bill, Receipt
from billing.arrears import write_later, write_now_or_later
from billing.calls import Call, Ending
from billing.jobs import abandon
from billing.prices import Quantities
from billing.terms import PlanTerms
from billing.trace import NO_NOTES, Trace
from core.database import OUTAGES, in_database
from core.errors import ApiError

logger = logging.getLogger(__name__)

T = TypeVar("T")


class Meter:
    def __init__(self, call: Call, admitted: Admission, trace: Trace) -> None:
        self._call, self.admitted = call, admitted
        self.terms, self.trace = admitted.terms, trace
        self.settled = False
        self._changing_hold = asyncio.Lock()

    async def hold_more(self, more: Quantities) -> bool:
        """Hold credits for work that was not foreseen at admission, and return whether there were enough."""
        try:
            async with self._changing_hold:
                self.admitted = await uninterrupted(
                    in_database(admission.enlarge, self._call, self.admitted, more)
                )
        except ApiError:
            return False
        return True

    async def settle(self, delivered: Quantities, *, characters: int, cut_short: bool = False) -> Receipt:
        """Charge for what is being delivered. Nothing that can fail should follow this.

        A reply that was `cut_short` does not pay for its `Idempotency-Key`, or a retry would get the rest free.
        """
        call = replace(self._call, idempotency=None) if cut_short else self._call
        bill = Bill(delivered, characters, self.trace.snapshot())
        try:
            async with self._changing_hold:
                receipt = await uninterrupted(in_database(admission.settle, call, self.admitted, bill))
        except OUTAGES as error:
            # The commit may have succeeded, so the caller must get the reply.
            logger.warning("Request %s is settled once the database can: %s", call.request_id, error)
            write_later(partial(admission.settle_late, call, self.admitted, bill))
            receipt = admission.expected_receipt(self.admitted, delivered)
        self.settled = True
        return receipt


@asynccontextmanager
async def metered(call: Call, *scopes: str, at_most: Quantities, query: str = "") -> AsyncIterator[Meter]:
    """Hold the most that the call can cost. Unless the block settles, the call is free. `query` is for the log.

    No transaction stays open during the work, and the hold expires by itself if this process dies.
    """
    trace, meter = Trace(query, call.started), None
    try:
        admitted = await _admit(call, scopes, at_most)
        trace.lap("admit")
        yield (meter := Meter(call, admitted, trace))
    finally:
        settled = bool(meter and meter.settled)
        call.report(Ending(NO_NOTES if settled else trace.snapshot(), settled))
        if meter and not settled:
            await asyncio.shield(write_now_or_later(partial(admission.release, meter.admitted)))


async def _admit(call: Call, scopes: tuple[str, ...], at_most: Quantities) -> Admission:
    for scope in scopes or (None,):
        call.caller.require(scope)
    try:
        return await uninterrupted(in_database(admission.admit, call, at_most))
    except OUTAGES:
        write_later(partial(abandon, call))  # The hold may have been made all the same.
        raise


@asynccontextmanager
async def free_of_charge(call: Call, scope: str | None) -> AsyncIterator[PlanTerms]:
    """Apply the same scope and limits as `metered` does, but leave nothing in the ledger."""
    call.caller.require(scope)
    admitted = await uninterrupted(in_database(admission.admit_free, call))
    trace = Trace(started=call.started)
    trace.lap("admit")
    try:
        yield admitted.terms
    finally:
        call.report(Ending(trace.snapshot(), settled=False))
        await asyncio.shield(write_now_or_later(partial(admission.end_free, admitted)))


async def uninterrupted(transaction: asyncio.Future[T]) -> T:
    """Put off a cancellation until the transaction ends, since it commits even if the caller hangs up."""
    try:
        return await asyncio.shield(transaction)
    except asyncio.CancelledError:
        result = await transaction
        task = asyncio.current_task()
        assert task
        task.uncancel()
        task.cancel()
        return result
