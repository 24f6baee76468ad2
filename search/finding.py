"""From a query to ranked, filtered and read results. Nothing here is about billing or answers."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from core import admin_lists, neural
from core.errors import Message, fill
from core.passages import Reader
from extraction.document import Image
from retrieval.bm25 import Terms
from search.duplicates import without_copies
from search.evidence import with_quote
from search.filters import Filters
from search.fusion import fuse
from search.gathering import Gathering
from search.images import article_images, search_images
from search.inference import subject_of
from search.locales import Locale
from search.planning import MAX_VARIANTS, plan_search
from search.preferences import preferences
from search.ranking import Ranker
from search.reading import read_results
from search.request import Depth, Remarks, SearchRequest
from search.results import Result
from search.rewriting import further_queries


@dataclass(frozen=True, slots=True)
class Planned:
    """What really ran."""

    queries: list[str]
    category: str
    time_range: str
    source: str  # Who chose the category and the time range: user, inferred or mixed.


@dataclass(frozen=True, slots=True)
class Findings:
    results: list[Result]
    images: list[Image]
    locale: Locale
    planned: Planned
    depth_done: Depth  # Less than was asked for, if a stage was skipped.
    why_empty: "Message | None"
    unresponsive: dict[str, str]
    cached: bool
    reader: Reader


async def find(
    organisation_id: int, request: SearchRequest, fetch_timeout: float, remarks: Remarks
) -> Findings:
    """The request's depth must be settled."""
    reader = Reader(organisation_id, request.query, await admin_lists.glossary.get())
    return await _Search(request, reader, remarks).run(fetch_timeout)


class _Search:
    def __init__(self, request: SearchRequest, reader: Reader, remarks: Remarks) -> None:
        assert request.depth
        self.request, self.depth, self.reader, self.remarks = request, request.depth, reader, remarks
        self.plan = plan_search(request, reader.glossary)
        self.terms = Terms(request.query, reader.glossary)
        self.filters = Filters(request, self.terms)
        subject = subject_of(request.query) if self.plan.intent.time_range else request.query
        aim = " ".join(filter(None, [subject, request.objective]))
        judge = Reader(reader.organisation_id, aim, reader.glossary)
        self.ranker = Ranker(
            self.terms if aim == request.query else Terms(aim, reader.glossary),
            None if self.depth.is_fast or not neural.can_rerank() else judge,
        )
        self.gathering = Gathering(
            reader.organisation_id,
            request.max_results,
            usable=lambda hit: self.filters.may_allow(hit) and self.ranker.matches(hit),
            first_only=self.depth is Depth.ULTRA_FAST,
            on_progress=self._score_early,
        )

    async def run(self, fetch_timeout: float) -> Findings:
        request, reads, pictures = self.request, self.depth is Depth.ADVANCED, None
        if request.include_images and not reads:
            pictures = asyncio.create_task(
                search_images(self.reader.organisation_id, self.plan, self.filters, self.remarks)
            )
        try:
            candidates = await self._ranked()
            if reads:
                results = await read_results(candidates, request, self.reader, self.filters, fetch_timeout)
            else:
                results = list(islice(candidates, request.max_results))
            images = await pictures if pictures else article_images(results) if request.include_images else []
        finally:
            self.ranker.stop()
            if pictures:
                pictures.cancel()
        if request.include_evidence:
            results = await asyncio.to_thread(
                list, (with_quote(r, self.terms, request.raw_content) for r in results)
            )
        self._remark(results)
        return Findings(
            results=results,
            images=images,
            locale=self.plan.locale,
            planned=self._planned(),
            depth_done=self._depth_done(results),
            why_empty=None if results else self._why_empty(),
            unresponsive=self.gathering.unresponsive,
            cached=self.gathering.cached and all(r.page.source == "cache" for r in results if r.page),
            reader=self.reader,
        )

    async def _ranked(self) -> Iterator[Result]:
        plan = self.plan
        rewrites = settings.KAIWU_LLM and not (self.depth.is_fast or self.request.exact_match)
        more = partial(further_queries, plan) if rewrites and len(plan.variants) < MAX_VARIANTS else None
        await self.gathering.ask([*plan.queries, *plan.guesses], more)
        for answered in self.gathering.answers:
            self.ranker.doubt(answered.reply.hits)
        candidates = self._candidates()
        ranked = await self.ranker.rank(candidates, preferences(candidates, self.request, plan))
        return without_copies(self.filters.doubtful_last(ranked))

    def _candidates(self) -> list[Result]:
        fused = fuse(answered.reply.hits for answered in self.gathering.answers)
        return list(filter(self.filters.may_allow, fused))

    def _score_early(self, share_answered: float) -> None:
        """The model's time hides behind the slower engines."""
        if self.ranker.used_model:
            self.ranker.start_scoring(self._candidates(), share_answered)

    def _remark(self, results: list[Result]) -> None:
        notices = self.remarks.notices
        if any(query.is_shortened for query in self.plan.queries):
            notices.append(_("The query was shortened for the search engines."))
        if not (self.depth.is_fast or self.ranker.used_model):
            notices.append(_("The reranker was not available, so results are ranked by their words."))
        if undated := sum(map(self.filters.lacks_date, results)):
            notices.append(
                fill(_("%(count)s results have no date, and may be outside the time range."), count=undated)
            )

    def _depth_done(self, results: list[Result]) -> Depth:
        if self.depth.is_fast or any(result.page for result in results):
            return self.depth
        return Depth.BASIC if self.ranker.used_model else Depth.FAST

    def _planned(self) -> Planned:
        request, plan, answers = self.request, self.plan, self.gathering.answers
        guessed = any(answered.query in plan.guesses and answered.reply.hits for answered in answers)
        news = request.category in ("news", "finance") or (guessed and plan.intent.news)
        chosen = (request.category is not None) + bool(
            request.time_range or request.start_date or request.end_date
        )
        return Planned(
            queries=list(dict.fromkeys([*plan.variants, *(answered.query.text for answered in answers)])),
            category="news" if news else "general",
            time_range=request.time_range or (plan.intent.time_range if guessed else None) or "all",
            source=("inferred", "mixed", "user")[chosen],
        )

    def _why_empty(self) -> Message:
        if not any(answered.reply.hits for answered in self.gathering.answers):
            return _("The engines found nothing. Try fewer or other words.")
        if (candidates := self._candidates()) and not any(map(self.ranker.matches, candidates)):
            return _("The engines returned only pages about something else. Try other words.")
        return _("The engines found pages, but none passed your filters.")
