"""The web's part in one search: asks the engines by the plan, and says what really ran."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from django.conf import settings
from django.utils.translation import gettext_lazy as _

from core.errors import fill
from search.planning.plan import MAX_VARIANTS, SearchPlan, in_recent_part
from search.planning.rewriting import advice_on
from search.request import Remarks, SearchRequest
from search.results import Result
from search.sources.web.calling.gathering import Gathering
from search.sources.web.calling.supervision import configured_engines
from search.sources.web.engines.base import EngineQuery

_UNANSWERED = _(
    "No engine answered these queries, so pages that only they would find are missing: %(queries)s"
)
_ONLY_RECENT = _(
    "The engines gave no dates, so they were asked again with time_range %(range)s, "
    "which lies inside your date filter. Older pages are missing."
)
_UNFILTERED = _(
    "Safe search could not be confirmed for the results from %(engines)s, which may include adult content."
)


@dataclass(frozen=True, slots=True)
class Planned:
    """What really ran."""

    queries: list[str]
    category: str
    time_range: str
    source: str  # Who chose the category and the time range: user, inferred or mixed.


class WebSearch:
    def __init__(self, request: SearchRequest, plan: SearchPlan, gathering: Gathering) -> None:
        self._request, self._gathering = request, gathering
        self.plan = plan  # A language model may add to it.
        self._model_failed = False
        self._other_category: list[EngineQuery] = []
        self._recent_part: list[EngineQuery] = []

    async def ask(self) -> None:
        """Raise `ApiError` if the engines are down."""
        plan = self.plan
        later = asyncio.create_task(self._queries_from_model()) if self._has_work_for_model() else None
        try:
            await self._gathering.ask([*plan.queries, *plan.guesses], later, self._second_try)
        finally:
            if later:
                later.cancel()

    def _has_work_for_model(self) -> bool:
        depth, plan = self._request.depth, self.plan
        if not settings.KAIWU_LLM or (depth and depth.is_fast):
            return False
        return plan.infers_category or plan.infers_window or self._room_for_variants() > 0

    def _room_for_variants(self) -> int:
        return 0 if self._request.exact_match else MAX_VARIANTS - len(self.plan.variants)

    async def _queries_from_model(self) -> list[EngineQuery]:
        if not (advice := await advice_on(self._gathering.organisation_id, self.plan.variants)):
            self._model_failed = True
            return []
        self.plan = plan = self.plan.with_intent(advice.intent)
        return [*plan.guesses, *map(plan.query_for, advice.variants[: self._room_for_variants()])]

    def _second_try(self) -> list[EngineQuery]:
        self._other_category = self.plan.in_other_category
        # Scraped web results have no dates, so a filter that drops the undated keeps only what a range vouches for.
        if self._request.drop_undated and all(each.engine.scraped for each in configured_engines.get()):
            hits = (hit for answered in self._gathering.answers for hit in answered.reply.hits)
            if any(not (hit.published or hit.in_window) for hit in hits):
                self._recent_part = in_recent_part(self.plan)
        return [*self._recent_part, *self._other_category]

    def _bore_fruit(self, queries: Sequence[EngineQuery]) -> bool:
        return any(each.reply.hits and each.query in queries for each in self._gathering.answers)

    def planned(self) -> Planned:
        request, plan, gathering = self._request, self.plan, self._gathering
        guessed = self._bore_fruit(plan.guesses)
        fell_back = self._bore_fruit(self._other_category) and gathering.has_found
        news = request.category in ("news", "finance") or (guessed and plan.intent.news) or fell_back
        is_dated = bool(request.time_range or request.start_date or request.end_date)
        answered = {each.query.text for each in gathering.answers}
        texts = dict.fromkeys(query.text for query in gathering.queries if query.text in answered)
        return Planned(
            queries=list(texts) or [request.query],  # With no engine's answer, what Kaiwu holds was searched.
            category="news" if news else "general",
            time_range=request.time_range or (plan.intent.time_range if guessed else None) or "all",
            source=("inferred", "mixed", "user")[(request.category is not None) + is_dated],
        )

    def remark(self, results: list[Result], remarks: Remarks) -> None:
        if not self._gathering.answers:
            return
        if any(query.is_shortened for query in self.plan.queries):
            remarks.notices.append(_("The query was shortened for the search engines."))
        if self._model_failed:
            remarks.notices.append(
                _("The language model failed or was late, so rules alone planned this search.")
            )
        # `ultra-fast` promises only the first answer, and does not wait to see whether the others come.
        if not self._gathering.first_only and (unanswered := self._gathering.unanswered):
            notice = fill(_UNANSWERED, queries="; ".join(dict.fromkeys(map(self._label, unanswered))))
            # What inference adds is a bonus, and does not lower the price when it is lost.
            is_promised = any(query in self.plan.queries for query in unanswered)
            (remarks.left_out if is_promised else remarks.notices.append)(notice)
        if self._bore_fruit(self._recent_part):
            remarks.left_out(fill(_ONLY_RECENT, range=self._recent_part[0].time_range))
        if self._request.safe_search and (engines := self._unfiltered_engines(results)):
            remarks.notices.append(fill(_UNFILTERED, engines=", ".join(engines)))

    def _label(self, query: EngineQuery) -> str:
        first = self.plan.queries[0]
        differences = [
            mine
            for mine, usual in ((query.category, first.category), (query.time_range, first.time_range))
            if mine and mine != usual
        ]
        return f"{query.engine_text} ({', '.join(differences)})" if differences else query.engine_text

    def _unfiltered_engines(self, results: list[Result]) -> list[str]:
        shown = {result.key for result in results}
        hits = (hit for answered in self._gathering.answers for hit in answered.reply.hits)
        return sorted({hit.engine for hit in hits if hit.unfiltered and hit.key in shown})
