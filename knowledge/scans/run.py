"""An OCR job stores each page as it is read. It pays for them all with the document, and only if that is added."""

from dataclasses import replace

from accounts.models import Scope
from billing.paid_runs import PaidRun, StepBill
from billing.prices import Billable, Quantities
from billing.terms import PlanTerms
from core.database import in_corpus
from core.jobs.leases import JobLease, Stopped
from core.jobs.models import UNDER_WAY
from extraction.document import ScannedText
from extraction.failures import PageFailure
from extraction.formats.table import PDF
from extraction.ocr.installation import ocr_available
from extraction.ocr.reading import merged, read_scanned_page
from extraction.pages import read_file
from knowledge import store
from knowledge.access import documents_within
from knowledge.adding.items import Item
from knowledge.adding.saving import save_items
from knowledge.drafts import Draft
from knowledge.filing import Filing
from knowledge.indexing import SECONDS_IN_A_JOB, try_to_make_searchable
from knowledge.matching import Policy
from knowledge.scans.jobs import targets_of
from knowledge.scans.models import OcrFile, OcrJob, OcrPage
from knowledge.scans.results import kept_result

_STEP = 0  # The number of the job's one paid step.


class OneAnOrganisation(JobLease[OcrJob]):
    most_running = 1  # So only one of an organisation's files is in memory at a time.

    def prepare(self, job: OcrJob) -> bool:
        """A worker without OCR leaves the reading to another."""
        return job.status not in UNDER_WAY or ocr_available()


class OcrRun(PaidRun[OcrJob]):
    model = OcrJob
    endpoint = "/v1/knowledge"
    lease_type = OneAnOrganisation

    def scopes(self) -> list[str]:
        return [Scope.KNOWLEDGE_WRITE]

    async def work(self) -> str:
        if not self.job.result:
            if not (file := await in_corpus(OcrFile.objects.filter(job=self.job).first)):
                raise Stopped("cancelled")
            filing = Filing(**file.draft.get("filing", {}))
            body = bytes(file.body)
            # This only checks that the credits are there, since a hold would expire during the reading.
            await self._reserve()
            await self.pay(StepBill(_STEP))
            for number in await in_corpus(self._unread):
                await self._read_page(body, number)
            item = await self.wait_for(self._whole_item(file, body, filing))
            terms = await self._reserve()
            policy = Policy(**file.options["policy"], collections=self._caller.collections)
            await in_corpus(self._add, item, policy, terms)
            await self.pay(self._bill())
        await try_to_make_searchable(self.job.organisation_id, SECONDS_IN_A_JOB)
        return "not_added" if self.job.result["status"] == "failed" else "finished"

    def bills_in_doubt(self) -> list[StepBill]:
        return [self._bill()]

    def correct_price(self, bill: StepBill, paid: int) -> None:
        with self.lease.held() as job:
            job.spent = paid
        self.job = job

    async def _reserve(self) -> PlanTerms:
        """Hold the price of the document, and of every page that has given text or still may."""
        empty = await in_corpus(self.job.pages.filter(text="").count)
        return await self.reserve(_STEP, _work(len(self.job.numbers) - empty))

    async def _read_page(self, body: bytes, number: int) -> None:
        page = OcrPage(job=self.job, number=number)
        try:
            read = await self.wait_for(read_scanned_page(body, number, self.job.organisation_id))
            page.markdown, page.text = read.markdown, read.text
        except PageFailure as failure:
            page.failure = failure.code
        await self.check_may_continue()
        await in_corpus(self._store, page)

    def _store(self, page: OcrPage) -> None:
        with self.lease.running() as job:
            page.save()
            job.pages_done += 1

    async def _whole_item(self, file: OcrFile, body: bytes, filing: Filing) -> Item:
        name, organisation_id = self.job.name, self.job.organisation_id
        pages = await in_corpus(lambda: list(self.job.pages.all()))
        read = {page.number: ScannedText(page.markdown, page.text) for page in pages if not page.failure}
        try:
            # A picture's first bytes outrank this label.
            typed = await read_file(body, PDF.media_types[0], organisation_id=organisation_id)
            document = await merged(typed, read, organisation_id)
        except PageFailure as failure:
            return Item(name, failure)
        if not document.text.strip():
            return Item(name, PageFailure("illegible" if document.scanned_pages else "no_content"))
        is_illegible_in_part = {page.failure for page in pages} - {""} == {"illegible"}
        draft = replace(
            Draft(document, **file.draft | {"filing": filing}), is_illegible_in_part=is_illegible_in_part
        )
        return Item(name, draft, **file.options["item"]).after_ocr(draft)

    def _add(self, item: Item, policy: Policy, terms: PlanTerms) -> None:
        with self.lease.running() as job:
            store.lock(job.organisation_id)
            newer = documents_within(job.organisation_id, policy.collections).filter(
                updated_at__gt=job.created_at
            )
            brief = newer.only("identity", "collection", "name_key")
            if job.target and any(job.target in targets_of(document) for document in brief):
                raise Stopped("superseded")
            [result] = save_items(job.organisation_id, [item], terms.storage_megabytes, policy)
            job.result = kept_result(result)
            if result.is_charged:
                job.result["pages_charged"] = pages = job.pages.exclude(text="").count()
                job.spent = terms.price_of(_work(pages))
            if result.uid:  # The document is now the only copy, so that deleting it is final.
                job.pages.all().delete()
        self.job = job

    def _unread(self) -> list[int]:
        done = set(self.job.pages.values_list("number", flat=True))
        return [number for number in self.job.numbers if number not in done]

    def _bill(self) -> StepBill:
        pages = self.job.result.get("pages_charged")
        return StepBill(_STEP, {} if pages is None else _work(pages), self.job.spent, self.job.name)


def _work(pages: int) -> Quantities:
    return {Billable.OCR: pages, Billable.DOCUMENT: 1}
