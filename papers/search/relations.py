from collections import Counter
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from accounts.models import Scope
from billing.calls import Call
from billing.metering import free_of_charge
from core.api.fields import invalid, printable
from core.database import in_corpus
from core.errors import ApiError, Message, fill
from papers.indexing.rows import CITES, IDS, RECORDS, SHUFFLE
from papers.records import Origin
from papers.search.corpus import Opened, open_papers
from papers.store.bodies import Body, scheme_of, strength_of
from papers.store.works import Work
from retrieval.index.conditions import AllOf, Among
from retrieval.index.listing import Order, RowListing

MOST_RELATIONS = 10_000
_NEWEST_FIRST = (Order("publication_published_year", descending=True), Order(SHUFFLE, descending=False))
_INSTEAD = _("Use /meta-search with a filter on references_unique_id, which pages to any depth.")


@dataclass(frozen=True, slots=True)
class RelationsRequest:
    unique_id: str
    relation: str
    page: int = 1
    page_size: int = 25


@dataclass(frozen=True, slots=True)
class Outside:
    """This is a reference to a work that the corpus lacks. What its source does not give is empty."""

    id: str
    id_type: str
    title: str


@dataclass(frozen=True, slots=True)
class Relations:
    works: list[Work]
    outside: list[Outside]  # These follow the works.
    total: int
    notices: list[Message]


async def relations(call: Call, request: RelationsRequest) -> Relations:
    async with free_of_charge(call, Scope.PAPERS):
        if request.page * request.page_size > MOST_RELATIONS:
            problem = _("times page_size must be at most %(most)s. %(instead)s")
            raise invalid("page", fill(problem, most=MOST_RELATIONS, instead=_INSTEAD))
        return await in_corpus(_relations, await open_papers(), request)


def _relations(opened: Opened, request: RelationsRequest) -> Relations:
    if not (work := opened.named(request.unique_id)):
        message = _("No paper has the unique_id %(id)s. A doc_id will not do.")
        raise ApiError("not_found", fill(message, id=printable(request.unique_id)))
    field, ids = {
        "CITATIONS": (CITES, work.ids),
        "REFERENCES": (IDS, work.references),
        "RELATED_WORKS": (IDS, work.related),
    }[request.relation]
    listing = RowListing(AllOf((RECORDS, Among(field, tuple(ids)))), order=_NEWEST_FIRST)
    if (total := opened.index.count(listing)) > MOST_RELATIONS and field == CITES:
        message = _("More than %(most)s papers cite it. %(instead)s")
        raise ApiError("too_many_relations", fill(message, most=MOST_RELATIONS, instead=_INSTEAD))
    skip = (request.page - 1) * request.page_size
    if request.relation == "REFERENCES":
        here = list(opened.works(opened.index.page(listing, total).rows).values()) if total else []
        return _references(work, here, slice(skip, skip + request.page_size), opened.notices)
    rows = opened.index.page(listing, request.page_size, skip=skip).rows
    scope = _("This list covers only the papers in this server's corpus.")
    return Relations(list(opened.works(rows).values()), [], total, [scope, *opened.notices])


def _references(work: Work, here: list[Work], page: slice, notices: list[Message]) -> Relations:
    known = {each for cited in here for each in cited.ids}
    # Two records may name one reference by different ids, so only the longest list is taken.
    entries = max(map(_entries, work.records), key=len)
    listed = [*here, *(_outside(ids, title) for ids, title in entries if known.isdisjoint(ids))]
    if (stated := work.values.get("reference_count", 0)) > max(len(entries), len(listed)):
        message = _("The paper has %(stated)s references, of which its imported records identify %(listed)s.")
        notices = [fill(message, stated=stated, listed=len(listed)), *notices]
    elif "reference_count" not in work.values:
        notices = [_("Its imported records do not give its whole list of references."), *notices]
    shown = listed[page]
    works, outside = [e for e in shown if isinstance(e, Work)], [e for e in shown if isinstance(e, Outside)]
    return Relations(works, outside, len(listed), notices)


def _entries(body: Body) -> list[tuple[list[str], str]]:
    if "cited" in body:
        return body["cited"]
    ids = body["references"]
    if ids and body["origin"] in (Origin.JATS, Origin.PUBMED):
        # It was stored with no entries, and has several ids for some. Those of one scheme are surely distinct.
        [(commonest, _count)] = Counter(map(scheme_of, ids)).most_common(1)
        ids = [each for each in ids if scheme_of(each) == commonest]
    return [([each], "") for each in ids]


def _outside(ids: list[str], title: str) -> Outside:
    scheme, _colon, value = min(ids, key=strength_of, default="").partition(":")
    return Outside(value, scheme, title)
