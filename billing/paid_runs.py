"""A `PaidRun` runs a durable job, and pays for each of its steps once.

A step takes three transactions: `reserve` holds credits, the job stores the step with its price, and `pay`
settles the hold. Steps go one at a time, so a crash can leave only the last one unpaid or the next one's hold open.
"""

import asyncio
from abc import abstractmethod
from contextlib import suppress
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller, caller_with_key, caller_without_key
from accounts.models import Scope
from billing import jobs
from billing.admission import Bill
from billing.calls import Call
from billing.prices import Quantities
from billing.terms import PlanTerms
from billing.trace import LogNotes
from core.collection_limits import covers
from core.database import in_corpus, in_database
from core.errors import ApiError
from core.jobs.leases import J
from core.jobs.runs import JobRun

# Other calls' holds may be all that stands in a step's way, and they expire within this time.
SECONDS_FOR_HOLDS = 150
_KNOWLEDGE_SCOPES = (Scope.KNOWLEDGE_READ, Scope.KNOWLEDGE_WRITE)


@dataclass(frozen=True, slots=True)
class StepBill:
    """A step without `work` is free, and paying for it gives back its hold."""

    number: int
    work: Quantities = field(default_factory=dict)
    price: int = 0
    label: str = ""  # Shown as the query in the request log.
    characters: int = 0


class PaidRun(JobRun[J]):
    endpoint: str  # It is shown in the request log.
    _caller: Caller

    @abstractmethod
    def scopes(self) -> list[str]:
        """Return the scopes that the job's key must keep."""

    @abstractmethod
    def bills_in_doubt(self) -> list[StepBill]:
        """Return the bill of the last step that was stored, and a free one for the step after it."""

    @abstractmethod
    def correct_price(self, bill: StepBill, paid: int) -> None:
        """Store what the step really cost, which is less if its hold expired and the credits have gone."""

    def step_id(self, number: int) -> str:
        return f"{self.job.uid}.{number}"

    async def reserve(self, number: int, at_most: Quantities) -> PlanTerms:
        for _second in range(SECONDS_FOR_HOLDS):
            try:
                return await in_database(jobs.reserve, self._call(number), at_most)
            except ApiError as refusal:
                if refusal.retry_after != 1:
                    raise
            await asyncio.sleep(1)
            await self.heartbeat()
        return await in_database(jobs.reserve, self._call(number), at_most)

    async def pay(self, bill: StepBill) -> None:
        call = self._call(bill.number)
        if not bill.work:
            await in_database(jobs.abandon, call)
            return
        delivered = Bill(bill.work, bill.characters, LogNotes(query=bill.label))
        paid = await in_database(jobs.pay_once, call, delivered, bill.price)
        if paid != bill.price:
            await in_corpus(self.correct_price, bill, paid)

    async def recover(self) -> None:
        self._caller = Caller(
            self.job.organisation_id, self.job.key_id, collections=self.job.caller_collections
        )
        with suppress(ApiError):
            await self.check_caller()  # For its cap. What was delivered is paid for even if the key has gone.
        for bill in await in_corpus(self.bills_in_doubt):
            await self.pay(bill)

    async def check_may_continue(self) -> None:
        await self.check_caller()
        await super().check_may_continue()

    async def check_caller(self) -> None:
        if self.job.key_id:
            caller = await in_database(caller_with_key, self.job.key_id)
        else:
            caller = await in_database(caller_without_key, self.job.organisation_id, self.job.member_id)
        self._caller = replace(caller, collections=self.job.caller_collections)
        for scope in self.scopes():
            self._caller.require(scope)
            if scope in _KNOWLEDGE_SCOPES and not covers(caller.collections, self.job.caller_collections):
                raise ApiError(
                    "insufficient_scope", _("The key has lost collections that this job began with.")
                )

    def _call(self, number: int) -> Call:
        return Call(self.step_id(number), self.endpoint, self._caller)
