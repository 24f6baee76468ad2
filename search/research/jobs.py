"""These functions start, read, follow, cancel and erase research for a caller."""

import asyncio
from collections.abc import AsyncGenerator
from dataclasses import dataclass

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from billing import idempotency
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from core.database import in_corpus
from core.errors import ApiError, fill
from core.jobs.models import UNDER_WAY
from core.routing import CORPUS
from inference.language_model import require_language_model
from inference.moderation import moderation
from search.request import scopes_for
from search.research import retention
from search.research.models import UID_PREFIX, Research, ResearchStep, new_research_uid
from search.research.request import ResearchRequest

# These were chosen by judgement.
MOST_UNDER_WAY = 50  # Jobs of one organisation, running or waiting.
_POLL_SECONDS = 0.2  # How often a follower looks for new steps.
_QUIET_SECONDS = 10  # After this long a stream sends something, or a proxy would close it.


@dataclass(frozen=True, slots=True)
class Snapshot:
    research: Research
    steps: list[ResearchStep]

    @property
    def has_ended(self) -> bool:
        return self.research.status not in UNDER_WAY


async def start(call: Call, request: ResearchRequest) -> tuple[Snapshot, Receipt]:
    """Queue the research. That is free, but is refused if not even one search could be paid for."""
    scopes, one_search = scopes_for(request.search.sources), {Billable.SEARCH_BASIC: 1, Billable.ANSWER: 1}
    async with metered(call, *scopes, at_most=one_search, query=request.question) as meter:
        if request.search.output_schema:
            require_language_model("output_schema")
        await (await moderation.get()).queries.refuse_if_flagged(request.question)
        language = translation.get_language() or settings.LANGUAGE_CODE
        snapshot = await in_corpus(_queue_once, call, request, language)
        return snapshot, await meter.settle({}, characters=0)


def read(caller: Caller, uid: str) -> Snapshot:
    # The job is read first, so that one which is said to have ended has no steps still to come.
    return _snapshot(_find(caller, _visible_to(caller), uid))


async def follow(caller: Caller, uid: str) -> AsyncGenerator[Snapshot]:
    """Yield the research whenever it has changed, and now and then if it has not, until it ends."""
    state = Research.objects.filter(uid=uid).values_list("status", "steps__number").order_by("-steps__number")
    while True:
        seen = await in_corpus(state.first)
        yield (snapshot := await in_corpus(read, caller, uid))
        if snapshot.has_ended:
            return
        for _poll in range(int(_QUIET_SECONDS / _POLL_SECONDS)):
            await asyncio.sleep(_POLL_SECONDS)
            if await in_corpus(state.first) != seen:
                break


def cancel(caller: Caller, uid: str, *, erase: bool = False) -> Snapshot:
    """Stop the research. Its report, of the steps so far, stays unless it is erased."""
    with transaction.atomic(using=CORPUS):
        research = _find(caller, _visible_to(caller).select_for_update(), uid)
        research.cancel()
        snapshot = _snapshot(research)
        if erase:
            retention.erase(research)
    return snapshot


def _queue_once(call: Call, request: ResearchRequest, language: str) -> Snapshot:
    """A retry whose reply was not kept must find its research, or every step would be paid for twice."""
    caller = call.caller
    earlier, uid = idempotency.earlier_job(call, _visible_to(caller), UID_PREFIX)
    if earlier:
        return _snapshot(earlier)
    under_way = Research.objects.filter(organisation_id=caller.organisation_id, status__in=UNDER_WAY)
    if under_way.count() >= MOST_UNDER_WAY:
        message = fill(_("The limit is %(limit)s research jobs under way."), limit=MOST_UNDER_WAY)
        raise ApiError("too_many_in_flight", message, retry_after=10)
    research = Research.objects.create(
        uid=uid or new_research_uid(),
        organisation_id=caller.organisation_id,
        key_id=caller.key_id,
        member_id=caller.member_id,
        caller_collections=caller.collections,
        asked=request.body,
        is_literal=request.is_literal,
        language=language,
        due_at=timezone.now(),
    )
    research.announce()
    return Snapshot(research, [])


def _snapshot(research: Research) -> Snapshot:
    return Snapshot(research, list(research.steps.all()))


def _visible_to(caller: Caller) -> QuerySet[Research]:
    return Research.visible_to(caller.organisation_id, caller.collections).filter(is_erased=False)


def _find(caller: Caller, jobs: QuerySet[Research], uid: str) -> Research:
    """Only a caller who could have searched a research's sources may read it."""
    if not (research := uid.isprintable() and jobs.filter(uid=uid).first()):
        raise ApiError("not_found", _("There is no such research, or it is no longer kept."))
    for scope in scopes_for(ResearchRequest.of(research).search.sources):
        caller.require(scope)
    return research
