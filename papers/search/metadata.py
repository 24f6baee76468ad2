import asyncio
import time
from dataclasses import dataclass, replace
from typing import Any

from django.core import signing
from django.utils.translation import gettext_lazy as _

from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import metered
from billing.prices import Billable
from core import admin_lists
from core.api.fields import invalid
from core.api.views import to_json
from core.database import in_corpus
from core.errors import Message, fill
from inference.moderation import SOME_WITHHELD, Check, moderation, texts_in
from papers.fields.comparing import column
from papers.fields.declaration import Field
from papers.indexing.rows import CITES, RECORDS, SHUFFLE
from papers.records import Collection
from papers.search.boosts import Boosts, boosted
from papers.search.corpus import Opened, open_collection
from papers.search.counting import commonest
from papers.search.filters import Filter, conditions_of, field_named
from papers.search.keywords import keywords_of
from papers.search.unfilled import unfilled_warnings
from retrieval.glossary import Glossary
from retrieval.index.conditions import AllOf, Among, Condition, Not
from retrieval.index.listing import Listed, Order, RowListing, RowPage

MOST_BY_PAGE = 10_000


@dataclass(frozen=True, slots=True)
class MetaRequest:
    collection: Collection
    query: str
    filters: tuple[Filter, ...]
    order: tuple[Order, ...]  # Empty for relevance.
    boosts: Boosts
    shown: tuple[str, ...]
    facets: tuple[tuple[Field, int], ...]
    page: int
    page_size: int
    cursor: str
    warnings: tuple[Message, ...] = ()
    sorted_by: tuple[str, ...] = ()  # The fields that the caller named, and not those of the default order.


@dataclass(frozen=True, slots=True)
class MetaOutcome:
    results: list[dict[str, Any]]
    matches: int
    page: int
    next_cursor: str
    facets: dict[str, list[tuple[str, int]]]
    notices: list[Message]
    milliseconds: float = 0
    warnings: tuple[Message, ...] = ()


async def meta_search(call: Call, request: MetaRequest) -> tuple[MetaOutcome, Receipt]:
    async with metered(call, Scope.PAPERS, at_most={Billable.PAPER_SEARCH: 1}, query=request.query) as meter:
        checks = await moderation.get()
        await checks.queries.refuse_if_flagged(
            request.query, "\n".join(texts_in([each.value for each in request.filters]))
        )
        started, listing = time.monotonic(), _listing(request, await admin_lists.glossary.get())
        if opened := await open_collection(request.collection):
            outcome = await _search(opened, request, await in_corpus(_with_every_id, opened, listing))
        else:
            nothing = fill(_("No %(collection)s have been imported."), collection=request.collection)
            outcome = MetaOutcome([], 0, request.page, "", {}, [nothing], warnings=request.warnings)
            return outcome, await meter.settle({}, characters=0)
        meter.trace.lap("retrieve")
        outcome = replace(outcome, milliseconds=round((time.monotonic() - started) * 1000, 1))
        outcome = await _moderated(outcome, checks.replies)
        work = Billable.SEARCH_FAST if opened.notices else Billable.PAPER_SEARCH  # The index is behind.
        return outcome, await meter.settle({work: 1}, characters=characters(outcome.results))


async def _moderated(outcome: MetaOutcome, check: Check) -> MetaOutcome:
    results = await check.allowed(outcome.results, lambda result: "\n".join(texts_in(result)))
    facets = {
        name: await check.allowed(counts, lambda bucket: str(bucket[0]))
        for name, counts in outcome.facets.items()
    }
    if len(results) == len(outcome.results) and facets == outcome.facets:
        return outcome
    return replace(outcome, results=results, facets=facets, notices=[*outcome.notices, SOME_WITHHELD])


def characters(results: list[dict[str, Any]]) -> int:
    return sum(len(value) for result in results for value in result.values() if isinstance(value, str))


def _listing(request: MetaRequest, glossary: Glossary) -> RowListing:
    parts, weights = conditions_of(request.collection, request.filters), None
    if request.query:
        keywords = keywords_of(request.query, request.collection, glossary)
        parts, weights = [*parts, keywords.where], keywords.weights
    by_relevance = weights is not None and not request.order
    order = () if by_relevance else (*request.order, Order(SHUFFLE, descending=False))
    return RowListing(AllOf((RECORDS, *parts)), weights, order)


async def _search(opened: Opened, request: MetaRequest, listing: RowListing) -> MetaOutcome:
    """Counting reads every match too, so it is done alongside."""
    outcome, matches = await asyncio.gather(
        in_corpus(_results, opened, request, listing), in_corpus(opened.index.count, listing)
    )
    return replace(outcome, matches=matches)


def _results(opened: Opened, request: MetaRequest, listing: RowListing) -> MetaOutcome:
    page, number = _page(opened, request, listing)
    works = opened.works(page.rows)
    return MetaOutcome(
        results=[
            _shown(works[row.document].values, request, row) for row in page.rows if row.document in works
        ],
        matches=0,
        page=number,
        next_cursor=signing.dumps([number + 1, page.end], salt=_salt(request)) if page.end else "",
        facets={field.name: commonest(opened, listing, field, size) for field, size in request.facets},
        notices=opened.notices,
        warnings=(
            *request.warnings,
            *unfilled_warnings(opened, _columns_used(request), found_none=not page.rows),
        ),
    )


def _columns_used(request: MetaRequest) -> list[str]:
    boosted_by = ["citation_count"] if request.boosts.impact != "NONE" else []
    names = (*(each.field for each in request.filters), *request.sorted_by, *boosted_by)
    return [column(field_named(request.collection, name)) for name in names]


def _with_every_id(opened: Opened, listing: RowListing) -> RowListing:
    assert isinstance(listing.where, AllOf)
    return replace(listing, where=AllOf(tuple(_by_every_id(opened, part) for part in listing.where.parts)))


def _by_every_id(opened: Opened, condition: Condition) -> Condition:
    """Others may cite a paper by any of its ids."""
    match condition:
        case Not(part):
            return Not(_by_every_id(opened, part))
        case Among(field, ids) if field == CITES:
            cited = opened.by_ids(wanted := list(map(str, ids))).values()
            return Among(CITES, tuple({*wanted, *(each for work in cited for each in work.ids)}))
    return condition


def _page(opened: Opened, request: MetaRequest, listing: RowListing) -> tuple[RowPage, int]:
    size, skip = request.page_size, (request.page - 1) * request.page_size
    if request.cursor:
        try:
            number, position = signing.loads(request.cursor, salt=_salt(request))
        except signing.BadSignature:
            raise invalid("cursor", _("is not a next_cursor of this same query, filters and sort.")) from None
        return opened.index.page(listing, size, after=position), number
    if request.boosts and not listing.order:
        return RowPage(boosted(opened.index, listing, request.boosts, skip + size)[skip:], None), request.page
    return opened.index.page(listing, size, skip=skip), request.page


def _salt(request: MetaRequest) -> str:
    return f"papers.cursor {to_json([request.collection, request.query, request.order]).decode()} {request.filters!a}"


def _shown(values: dict[str, Any], request: MetaRequest, row: Listed) -> dict[str, Any]:
    shown = {name: values[name] for name in request.shown if name in values}
    if values.get("is_retracted"):
        shown["is_retracted"] = True
    return shown if row.score is None else shown | {"relevance_score": round(row.score, 4)}


def order_by(field: Field, *, descending: bool) -> Order:
    if not field.sortable:
        raise invalid(field.name, _("cannot be sorted on."))
    return Order(column(field), descending)
