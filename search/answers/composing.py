"""The composer adds summaries, image descriptions, and an answer or structured output to the results."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from extraction.document import Image
from inference.moderation import SOME_WITHHELD, Check
from retrieval.bm25 import Terms
from retrieval.models.service import ModelUnavailable
from search.answers.citations import Answer, cited
from search.answers.quoted import quoted_answer
from search.answers.structured import fill_in
from search.answers.written import write_answer, write_summary
from search.finding import Findings
from search.reading.images import describe
from search.request import Remarks, SearchRequest
from search.results import Result

_SUMMARISED = 3  # Results, from the top. The API promises this number.
_WITHHELD = _("The answer was withheld under this server's content policy.")


class _Flagged(Exception):
    pass


@dataclass
class Composer:
    request: SearchRequest
    check: Check
    remarks: Remarks
    # A stream is given each piece of the answer, or None when the pieces so far are withdrawn.
    on_text: Callable[[str | None], None] | None = None
    used_model: bool = False

    async def finish_results(self, findings: Findings) -> Findings:
        if self.request.summarize or self.request.describe_images:
            results, images = await asyncio.gather(self._summarised(findings), self._described(findings))
            self.used_model = images != findings.images or any(result.summary for result in results)
            findings = replace(findings, results=results, images=images)
        return await self._moderated(findings) if self.check.is_on else findings

    async def answer(self, findings: Findings) -> Answer | None:
        if not (self.request.answer and findings.results):
            return None
        try:
            answer = await self._written(findings, self.request.answer) or await self._quoted(findings)
        except _Flagged:
            self._tell(None)
            self.remarks.notices.append(_WITHHELD)
            return None
        self.used_model |= bool(answer and answer.by_model)
        if answer and not cited(answer.text, findings.results):
            self.remarks.notices.append(_("The answer cites no source, so it cannot be checked."))
        return answer

    async def output(self, findings: Findings) -> dict[str, Any] | None:
        if not (self.request.output_schema and findings.results):
            return None
        try:
            output = await fill_in(findings, self.request.output_schema, self.remarks)
        except ModelUnavailable:
            self.remarks.notices.append(_("The language model gave no output that fits the schema."))
            return None
        if any(await self.check.flags([" ".join(map(str, output.values()))])):
            self.remarks.notices.append(_WITHHELD)
            return None
        self.used_model = True
        return output

    async def _written(self, findings: Findings, effort: str) -> Answer | None:
        if not settings.KAIWU_LLM:
            return None
        try:
            return await write_answer(
                findings,
                effort,
                self._deliver,
                streamed=bool(self.on_text),
                whole_sentences=self.check.is_on,
                remarks=self.remarks,
            )
        except ModelUnavailable:
            self._tell(None)
            self.remarks.notices.append(
                _("The language model failed, so the answer is quoted from the sources.")
            )
            return None

    async def _quoted(self, findings: Findings) -> Answer | None:
        answer = quoted_answer(Terms(self.request.query, findings.reader.glossary), findings.results)
        if answer:
            await self._deliver(answer.text)
        else:
            self.remarks.notices.append(
                _("No sentence in the results answers the query, so there is no answer.")
            )
        return answer

    async def _deliver(self, piece: str) -> None:
        if any(await self.check.flags([piece])):
            raise _Flagged
        self._tell(piece)

    def _tell(self, piece: str | None) -> None:
        if self.on_text:
            self.on_text(piece)

    async def _summarised(self, findings: Findings) -> list[Result]:
        async def summarised(result: Result) -> Result:
            try:
                return (
                    replace(result, summary=await write_summary(findings, result, self.remarks))
                    if result.page
                    else result
                )
            except ModelUnavailable:
                return result

        top = findings.results[: _SUMMARISED if self.request.summarize else 0]
        done = await asyncio.gather(*map(summarised, top))
        if any(result.page and not result.summary for result in done):
            self.remarks.left_out(
                _("The language model failed, so some results have passages, not summaries.")
            )
        return [*done, *findings.results[len(top) :]]

    async def _described(self, findings: Findings) -> list[Image]:
        if not self.request.describe_images:
            return findings.images
        return await describe(findings.images, findings.reader.organisation_id, findings.locale, self.remarks)

    async def _moderated(self, findings: Findings) -> Findings:
        texts = [_shown(result) for result in findings.results] + [
            image.description or "-" for image in findings.images
        ]
        flags = iter(await self.check.flags(texts))
        results = [result for result in findings.results if not next(flags)]
        images = [image for image in findings.images if not next(flags)]
        if len(results) + len(images) == len(texts):
            return findings
        self.remarks.notices.append(SOME_WITHHELD)
        return replace(findings, results=results, images=images, why_empty=None if results else SOME_WITHHELD)


def _shown(result: Result) -> str:
    parts = (
        result.text,
        result.summary,
        result.raw_content or result.excerpts,
        result.quote.text if result.quote else None,
    )
    return "\n".join(filter(None, parts))
