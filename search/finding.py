"""From a query to ranked, filtered and read results. Nothing here is about billing or answers."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from django.utils.translation import gettext_lazy as _

from billing.trace import Trace
from core import admin_lists
from core.errors import ApiError, Message, fill
from extraction.document import Image
from inference import neural
from inference.passages import Reader
from retrieval.bm25 import Terms
from retrieval.language import load_identifier
from search.locales import Locale
from search.planning.intent import subject_of
from search.planning.plan import plan_search
from search.ranking.duplicates import without_copies
from search.ranking.filters import Filters
from search.ranking.preferences import preferences
from search.ranking.ranker import Ranker
from search.reading.evidence import with_quote
from search.reading.pages import read_results
from search.request import Depth, Remarks, SearchRequest, Source
from search.results import Result
from search.sources.base import Outage, SourceQuery, SourceReport
from search.sources.knowledge import search_knowledge
from search.sources.papers import search_papers
from search.sources.web.calling.cache import TimedReply
from search.sources.web.calling.gathering import Gathering
from search.sources.web.fusion import fuse
from search.sources.web.images import article_images, search_images
from search.sources.web.source import Planned, WebSearch
from search.tracing import note_search

_STORED = {Source.KNOWLEDGE: search_knowledge, Source.PAPERS: search_papers}
_WEB_DOWN = _("No web engine answered, so these results are only from what this server holds.")


@dataclass(frozen=True, slots=True)
class Findings:
    results: list[Result]
    images: list[Image]
    locale: Locale
    planned: Planned
    depth_done: Depth  # `basic` for an `advanced` search that read no page.
    why_empty: "Message | None"
    unresponsive: dict[str, str]
    cached: bool
    reader: Reader


async def find(
    organisation_id: int, request: SearchRequest, fetch_timeout: float, remarks: Remarks, trace: Trace
) -> Findings:
    """The request's depth must be settled."""
    reader = Reader(organisation_id, request.query, await admin_lists.glossary.get())
    if request.filter_by_language:
        await asyncio.to_thread(load_identifier)
    search = _Search(request, reader, remarks, trace)
    trace.lap("plan")
    try:
        return await search.run(fetch_timeout)
    finally:
        note_search(trace, request, search.web.plan, search.gathering)


class _Search:
    def __init__(self, request: SearchRequest, reader: Reader, remarks: Remarks, trace: Trace) -> None:
        assert request.depth
        self.trace = trace
        self.request, self.depth, self.reader, self.remarks = request, request.depth, reader, remarks
        plan = plan_search(request, reader.glossary)
        self.terms = Terms(request.query, reader.glossary)
        self.filters = filters = Filters(request, self.terms)
        intent = plan.intent
        subject = subject_of(request.query) if intent.time_range or intent.news else request.query
        aim = " ".join(filter(None, [subject or request.query, request.objective]))
        judge = Reader(reader.organisation_id, aim, reader.glossary)
        self.ranker = ranker = Ranker(
            self.terms if aim == request.query else Terms(aim, reader.glossary),
            None if self.depth.is_fast or not neural.can_rerank() else judge,
            topic=self.terms if subject else None,
        )
        # Its callbacks leave out `self`, so that a search is freed as it ends and not by the collector.
        self.gathering = Gathering(
            reader.organisation_id,
            request.max_results,
            usable=lambda hit: filters.may_allow(hit) and ranker.matches(hit),
            first_only=self.depth is Depth.ULTRA_FAST,
            on_progress=partial(_score_early, ranker, filters) if ranker.used_model else None,
        )
        self.web = WebSearch(request, plan, self.gathering)
        self.asks_web = Source.WEB in request.sources
        self.query = SourceQuery(request, judge, filters, ranker.used_model)
        self.stored = [search for source, search in _STORED.items() if source in request.sources]
        self.reports: list[SourceReport] = []

    async def run(self, fetch_timeout: float) -> Findings:
        request, reads, pictures = self.request, self.depth is Depth.ADVANCED, None
        if request.include_images and self.asks_web and not reads:
            pictures = asyncio.create_task(
                search_images(
                    self.reader.organisation_id, self.web.plan, self.terms, self.filters, self.remarks
                )
            )
        try:
            candidates = await self._ranked()
            self.trace.lap("rank")
            if reads:
                results = await read_results(candidates, request, self.reader, self.filters, fetch_timeout)
                self.trace.lap("read")
            else:
                results = list(
                    islice((each for each in candidates if not each.is_stray), request.max_results)
                )
            images = await pictures if pictures else article_images(results) if request.include_images else []
        finally:
            self.ranker.stop()
            if pictures:
                pictures.cancel()
        if (outages := [r.outage for r in self.reports if r.outage]) and all(r.is_weak for r in results):
            raise outages[0].error
        if request.include_evidence:
            results = await asyncio.to_thread(
                list, (with_quote(r, self.terms, request.raw_content) for r in results)
            )
        self._remark(results)
        return Findings(
            results=results,
            images=images,
            locale=self.web.plan.locale,
            planned=self.web.planned(),
            depth_done=self._depth_done(results),
            why_empty=None if results else self._why_empty(),
            unresponsive=self.gathering.unresponsive,
            cached=not self.stored
            and self.gathering.cached
            and all(r.page.source == "cache" for r in results if r.page),
            reader=self.reader,
        )

    async def _ranked(self) -> Iterator[Result]:
        if not self.stored:
            await self._ask_web()
            return await self._rank(self._candidates())
        asked = (search(self.query) for search in self.stored)
        self.reports = await asyncio.gather(*asked, self._ask_web_if_up())
        self.trace.lap("retrieve")
        own = [result for report in self.reports for result in report.results]
        self.ranker.used_model &= not any(report.missed_model for report in self.reports)
        if not (pages := self._candidates()) and sum(bool(report.results) for report in self.reports) < 2:
            return iter(own)
        self.ranker.take_as_read({result.key: result.logit for result in own if result.logit is not None})
        return await self._rank([*own, *pages])

    async def _ask_web_if_up(self) -> SourceReport:
        try:
            if self.asks_web:
                await self._ask_web()
        except ApiError as error:
            return SourceReport(outage=Outage(error, _WEB_DOWN))
        return SourceReport()

    async def _ask_web(self) -> None:
        try:
            await self.web.ask()
        finally:
            self.trace.lap("engines")
        for answered in self.gathering.answers:
            self.ranker.doubt(answered.reply.hits)

    async def _rank(self, candidates: list[Result]) -> Iterator[Result]:
        ranked = await self.ranker.rank(candidates, preferences(candidates, self.request, self.web.plan))
        return without_copies(self.filters.doubtful_last(ranked))

    def _candidates(self) -> list[Result]:
        return _candidates(self.gathering.answers, self.filters)

    def _remark(self, results: list[Result]) -> None:
        notices = self.remarks.notices
        self.remarks.left_out(*(report.outage.notice for report in self.reports if report.outage))
        self.remarks.left_out(*(gap for report in self.reports for gap in report.gaps))
        notices += (notice for report in self.reports for notice in report.notices)
        self.web.remark(results, self.remarks)
        if not (self.depth.is_fast or self.ranker.used_model):
            unranked = _("The reranker was not available, so results are ranked by their words.")
            # On a server that runs without a reranker, reading the pages is all that `advanced` promises.
            is_promised = neural.reranker_is_configured() or self._depth_done(results) is Depth.BASIC
            (self.remarks.left_out if is_promised else notices.append)(unranked)
        if undated := sum(map(self.filters.lacks_date, results)):
            notices.append(
                fill(_("%(count)s results have no date, and may be outside the time range."), count=undated)
            )

    def _depth_done(self, results: list[Result]) -> Depth:
        return self.depth if self.depth.is_fast or any(result.page for result in results) else Depth.BASIC

    def _why_empty(self) -> Message:
        if not self.asks_web:
            if self.remarks.is_partial:
                return _(
                    "Nothing was found, but the search was incomplete, so there may be a match all the same."
                )
            if Source.PAPERS in self.request.sources:
                return _("Nothing that this server holds matches. Try other words, or fewer filters.")
            return _("None of your documents matches. Try other words, or fewer filters.")
        if not any(answered.reply.hits for answered in self.gathering.answers):
            if any(answered.reply.censored for answered in self.gathering.answers):
                return _("Only censored engines had results, and this server leaves those out.")
            return _("The engines found nothing. Try fewer or other words.")
        if (candidates := self._candidates()) and not any(
            self.terms.occur_in(each.text) for each in candidates
        ):
            return _(
                "The engines returned only pages about something else, or in another language. Try other words."
            )
        if any(map(self.filters.refuses_as_undated, _fused(self.gathering.answers, self.filters))):
            return _(
                "The engines found pages with no date, and your filters leave those out. "
                "News results usually have dates, and search_depth advanced looks for one on each page."
            )
        return _("The engines found pages, but none passed your filters.")


def _fused(answers: list[TimedReply], filters: Filters) -> list[Result]:
    return fuse(filters.on_allowed_sites(answered.reply.hits) for answered in answers)


def _candidates(answers: list[TimedReply], filters: Filters) -> list[Result]:
    return list(filter(filters.may_allow, _fused(answers, filters)))


def _score_early(ranker: Ranker, filters: Filters, answers: list[TimedReply], share_answered: float) -> None:
    """The model's time hides behind the slower engines."""
    ranker.start_scoring(_candidates(answers, filters), share_answered)
