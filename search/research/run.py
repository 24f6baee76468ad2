"""The worker plans, searches for each sub-question, reviews, and searches again. Each of these is a stored step."""

import asyncio
from collections.abc import Awaitable
from typing import Any

from django.conf import settings
from django.utils import translation
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy as _

from billing.ledger import terms_of
from billing.paid_runs import PaidRun, StepBill
from billing.prices import Billable
from billing.terms import PlanTerms
from core.api.fields import printable
from core.api.views import as_api_error
from core.database import OUTAGES, in_corpus, in_database
from core.jobs.leases import JobLease, Stopped
from inference import neural
from search.operation import most_billed
from search.request import Depth, Remarks, Source, scopes_for
from search.research import planning, retention
from search.research.models import Research, ResearchStep, StepKind
from search.research.request import ResearchRequest
from search.research.searching import Done, look_into, search_for
from search.research.sections import Inquiry, Section
from search.research.steps import answered_sections, failed_questions, pending, searches
from search.research.summarising import summarise

# These were chosen by judgement.
_MOST_REVIEWS = 2  # This ends a model that always has another question.
_MOST_SEARCHES = 30  # This ends a question with hundreds of parts, on a plan where searches are free.
STEP_SECONDS = 140  # A step ends before its hold expires.

_WRITING = {Billable.ANSWER: 1}
_TOO_SLOW = _("The step took too long, and was given up.")
_SNIPPETS_ONLY = _("To stay within max_credits, some searches read only the engines' snippets.")


class FewAnOrganisation(JobLease[Research]):
    most_running = 4  # By judgement.


class ResearchRun(PaidRun[Research]):
    model = Research
    endpoint = "/v1/research"
    lease_type = FewAnOrganisation
    _request: ResearchRequest
    _steps: list[ResearchStep]

    def scopes(self) -> list[str]:
        return list(scopes_for(ResearchRequest.of(self.job).search.sources))

    async def work(self) -> str:
        translation.activate(self.job.language)
        self._request = ResearchRequest.of(self.job)
        self._steps = await in_corpus(lambda: list(self.job.steps.all()))
        terms = await in_database(terms_of, self.job.organisation_id)
        limit_reached = await self._investigate(terms)
        if not self._count(StepKind.WRITE) and self._has_writing_to_do():
            await self._write()
        if limit_reached or not failed_questions(self._steps):
            return limit_reached or "finished"
        return "search_failed" if any(step.work for step in self._steps) else "no_search_worked"

    def bills_in_doubt(self) -> list[StepBill]:
        last = self.job.steps.last()
        return [_bill(last), StepBill(last.number + 1)] if last else []

    def correct_price(self, bill: StepBill, paid: int) -> None:
        with self.lease.held() as job:
            job.spent += paid - bill.price
            job.steps.filter(number=bill.number).update(price=paid)
        self.job = job

    async def _investigate(self, terms: PlanTerms) -> str | None:
        """Search until nothing is left to search for, or return the name of the limit that came first."""
        if not self._steps:
            await self._plan(StepKind.PLAN)
        await self.wait_for(neural.wait_for_reranker())
        while True:
            if waiting := pending(self._steps):
                if self._count(StepKind.SEARCH) >= _MOST_SEARCHES:
                    return "max_searches"
                if not (depth := self._affordable_depth(waiting, terms)):
                    return "max_credits"
                await self._search(waiting[0], depth)
            elif self._needs_review():
                await self._plan(StepKind.REVIEW)
            else:
                return None

    def _needs_review(self) -> bool:
        return self._steps[-1].kind == StepKind.SEARCH and self._count(StepKind.REVIEW) < _MOST_REVIEWS

    def _affordable_depth(self, waiting: list[Inquiry], terms: PlanTerms) -> Depth | None:
        """Pages are read only if there is then enough left to search for every other waiting question."""
        deep, shallow = (
            terms.price_of(most_billed(search_for(waiting[0], self._request, depth)))
            for depth in (Depth.ADVANCED, Depth.BASIC)
        )
        left = self._left - (terms.price_of(_WRITING) if self._request.search.output_schema else 0)
        if deep + shallow * (len(waiting) - 1) <= left:
            return Depth.ADVANCED
        return Depth.BASIC if shallow <= left else None

    def _has_writing_to_do(self) -> bool:
        fewest = 1 if self._request.search.output_schema else 2  # A single answer needs no summary.
        return bool(settings.KAIWU_LLM) and len(answered_sections(self._steps)) >= fewest

    async def _plan(self, kind: StepKind) -> None:
        remarks = Remarks()
        if kind == StepKind.PLAN:
            choosing = planning.first_inquiries(self._request, remarks)
        else:
            so_far = [planning.Progress.of(step.inquiries[0], step.section) for step in searches(self._steps)]
            choosing = planning.further_inquiries(self._request, so_far, remarks)
        await self._keep(self._new_step(kind, await self.wait_for(choosing)), remarks)

    async def _search(self, inquiry: Inquiry, depth: Depth) -> None:
        step, search = self._new_step(StepKind.SEARCH, [inquiry]), search_for(inquiry, self._request, depth)
        remarks = Remarks(notices=[_SNIPPETS_ONLY] if depth is Depth.BASIC else [])
        await self.check_may_continue()
        terms = await self.reserve(step.number, most_billed(search))
        await self._run_paid_step(
            step, look_into(inquiry["question"], search, self._caller, terms, remarks), terms, remarks
        )

    async def _write(self) -> None:
        step, remarks = self._new_step(StepKind.WRITE, []), Remarks()
        await self.check_may_continue()
        terms = await self.reserve(step.number, _WRITING)
        if terms.price_of(_WRITING) > self._left:
            raise Stopped("max_credits")
        writing = summarise(self._request, answered_sections(self._steps), self.job.organisation_id, remarks)
        await self._run_paid_step(step, writing, terms, remarks)

    async def _run_paid_step(
        self, step: ResearchStep, work: Awaitable[Done], terms: PlanTerms, remarks: Remarks
    ) -> None:
        """Do a paid step whose credits are held. One that fails is stored too, free, and the research goes on."""
        if done := await self.wait_for(self._attempt(step, work, remarks)):
            step.section, step.documents = _storable(done.section), _documents_in(done.section)
            step.work = {item.value: int(count) for item, count in done.work.items() if count}
            # A price may have risen since the step was planned.
            step.price = min(terms.price_of(done.work), self._left)
        await self._keep(step, remarks)
        await self.pay(_bill(step))

    async def _attempt(self, step: ResearchStep, work: Awaitable[Done], remarks: Remarks) -> Done | None:
        try:
            return await asyncio.wait_for(work, STEP_SECONDS)
        except OUTAGES:
            raise
        except TimeoutError:
            step.error_code = "timeout"
            remarks.notices.append(_TOO_SLOW)
        except Exception as failure:
            error = as_api_error(failure, self.step_id(step.number))
            step.error_code = error.code
            remarks.notices.append(error.message)
        return None

    def _new_step(self, kind: StepKind, inquiries: list[Inquiry]) -> ResearchStep:
        number = len(self._steps) + 1
        return ResearchStep(research=self.job, number=number, kind=kind, inquiries=_storable(inquiries))

    async def _keep(self, step: ResearchStep, remarks: Remarks) -> None:
        step.notices = list(dict.fromkeys(_storable(remarks.notices)))
        await in_corpus(self._store, step)

    def _store(self, step: ResearchStep) -> None:
        with self.lease.running() as job:
            step.save()
            job.spent += step.price
        self.job = job
        retention.forget_deleted_documents(step)
        self._steps = list(job.steps.all())

    @property
    def _left(self) -> int:
        return self._request.budget - self.job.spent

    def _count(self, kind: StepKind) -> int:
        return sum(step.kind == kind for step in self._steps)


def _bill(step: ResearchStep) -> StepBill:
    work = {Billable(name): count for name, count in step.work.items()}  # type: ignore[call-arg]
    label = step.inquiries[0]["query"] if step.inquiries else step.research.asked["question"]
    return StepBill(step.number, work, step.price, label)


def _documents_in(section: Section) -> str:
    return " ".join(each["id"] for each in section["sources"] if each["source"] == Source.KNOWLEDGE)


def _storable(value: Any) -> Any:
    """Translate every message, and replace the characters that PostgreSQL's JSON cannot hold."""
    if isinstance(value, dict):
        return {name: _storable(each) for name, each in value.items()}
    if isinstance(value, list):
        return list(map(_storable, value))
    return printable(text := str(value), len(text)) if isinstance(value, str | Promise) else value
