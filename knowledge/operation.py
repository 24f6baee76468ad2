"""These operations add, list, read, edit and delete documents, from admission to the charge."""

import asyncio
from dataclasses import dataclass, replace

from django.db.models import QuerySet, Sum
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from accounts.models import Scope
from billing.admission import Receipt
from billing.calls import Call
from billing.metering import free_of_charge, metered, uninterrupted
from billing.prices import Billable
from core.api.fields import invalid
from core.database import OUTAGES, in_corpus
from core.errors import ApiError, fill
from extraction.failures import PageFailure
from knowledge import store
from knowledge.access import NO_SUCH_DOCUMENT, documents_of, require_collection
from knowledge.adding.items import Item
from knowledge.adding.request import AddRequest, collections_named, count_documents, read_items
from knowledge.adding.saving import ItemResult, save_items
from knowledge.deleting import delete_for_good
from knowledge.filing import Filing
from knowledge.indexing import NOT_INDEXED, try_to_make_searchable, unindexed_uids, vector_progress
from knowledge.listing import collections_of, matching
from knowledge.matching import Policy
from knowledge.models import CONTENT_FIELDS, Document
from knowledge.refiling import refile
from knowledge.scans import jobs
from knowledge.scans.adding import read_short_scans

_FULL = _("That metadata does not fit in the organisation's %(megabytes)s MB of storage.")


@dataclass(frozen=True, slots=True)
class AddOutcome:
    results: list[ItemResult]  # Pages, then documents, then files, each in the order given.
    searchable: bool
    receipt: Receipt


@dataclass(frozen=True, slots=True)
class DocumentList:
    documents: list[Document]
    total: int  # Of all that match, on every page.
    next_cursor: int | None
    used_bytes: int
    limit_bytes: int
    vectors: tuple[int, int] | None  # Done, and in all.
    unindexed: set[str]  # The ids of the documents that could not be indexed.


async def add(call: Call, request: AddRequest) -> AddOutcome:
    count = await asyncio.to_thread(count_documents, request)
    async with metered(call, Scope.KNOWLEDGE_WRITE, at_most={Billable.DOCUMENT: count}) as meter:
        for collection in collections_named(request):
            require_collection(call.caller, collection)
        items = await read_items(request, call.caller, meter.terms.fetch_timeout)
        items = await read_short_scans(items, call.caller, meter)
        meter.trace.lap("read")
        # What is stored is paid for, even if the caller hangs up now.
        policy = Policy(request.replace, request.add_only, call.caller.collections, request.only)
        saving = in_corpus(_save_or_queue, call, items, meter.terms.storage_megabytes, policy)
        results = await uninterrupted(saving)
        meter.trace.lap("store")
        meter.trace.note_pages((result.name for result in results), map(_outcome, results))
        meter.trace.query = results[0].name if results else ""
        changed = [item for item, result in zip(items, results, strict=True) if result.is_charged]
        work = {Billable.DOCUMENT: len(changed), Billable.OCR: sum(item.ocr_pages for item in changed)}
        try:
            searchable = await try_to_make_searchable(call.organisation_id)
            unindexed = await in_corpus(unindexed_uids, call.caller)
        except OUTAGES:  # The documents are stored and will be charged for, so the reply must go out.
            searchable, unindexed = False, set()
        finally:  # Last of all, so that a crash during that wait costs the caller nothing.
            receipt = await meter.settle(work, characters=0)
    results = [replace(r, warnings=(*r.warnings, NOT_INDEXED)) if r.uid in unindexed else r for r in results]
    return AddOutcome(results, searchable and unindexed.isdisjoint(r.uid for r in results), receipt)


async def list_documents(
    call: Call, *, limit: int, cursor: int | None, collection: str | None = None, name: str = ""
) -> DocumentList:
    async with free_of_charge(call, Scope.KNOWLEDGE_READ) as terms:
        found = matching(call.caller, collection=collection, name=name)
        return await in_corpus(_listing, call.caller, found, limit, cursor, terms.storage_megabytes)


async def list_collections(call: Call) -> list[tuple[str, int]]:
    async with free_of_charge(call, Scope.KNOWLEDGE_READ):
        return await in_corpus(collections_of, call.caller)


async def read(call: Call, uid: str) -> Document:
    async with free_of_charge(call, Scope.KNOWLEDGE_READ):
        mine = documents_of(call.caller).filter(uid=uid)
        if document := await in_corpus(mine.first):
            return document
    raise _not_found()


async def edit(call: Call, uid: str, filing: Filing) -> tuple[Document, bool]:
    """Return the document as it is now filed, without its content, and whether searches have followed."""
    async with free_of_charge(call, Scope.KNOWLEDGE_WRITE) as terms:
        megabytes = terms.storage_megabytes
        try:
            refiled = await uninterrupted(in_corpus(refile, call.caller, [uid], filing, megabytes))
        except store.StorageFull:
            raise ApiError("storage_full", fill(_FULL, megabytes=megabytes)) from None
        if refiled.clashes:
            raise invalid(
                "collection", _("already has a document with the same external_id, address or path.")
            )
        mine = documents_of(call.caller).filter(uid=uid).defer(*CONTENT_FIELDS)
        if document := await in_corpus(mine.first):
            return document, await try_to_make_searchable(call.organisation_id)
    raise _not_found()


async def delete(call: Call, uid: str) -> None:
    if not await delete_many(call, [uid]):
        raise _not_found()


async def delete_many(call: Call, uids: list[str]) -> set[str]:
    """Return the ids of those that were deleted."""
    async with free_of_charge(call, Scope.KNOWLEDGE_WRITE):
        return await uninterrupted(asyncio.ensure_future(delete_for_good(call.caller, uids)))


def _save_or_queue(call: Call, items: list[Item], storage_megabytes: int, policy: Policy) -> list[ItemResult]:
    ready = [item for item in items if not item.scan]
    results = save_items(call.organisation_id, ready, storage_megabytes, policy)
    if not policy.add_only:
        stored = (each.outcome.document for each in results if isinstance(each.outcome, store.Saved))
        jobs.supersede(call.caller, stored)
    saved = iter(results)
    return [
        ItemResult(item.name, jobs.queue(call.caller, item, policy)) if item.scan else next(saved)
        for item in items
    ]


def _outcome(result: ItemResult) -> str:
    return result.outcome.code if isinstance(result.outcome, PageFailure) else result.status


def _not_found() -> ApiError:
    return ApiError("not_found", NO_SUCH_DOCUMENT)


def _listing(
    caller: Caller, documents: QuerySet[Document], limit: int, cursor: int | None, megabytes: int
) -> DocumentList:
    organisation_id, mine = caller.organisation_id, documents.defer(*CONTENT_FIELDS)
    found = list((mine.filter(pk__lt=cursor) if cursor else mine).order_by("-pk")[: limit + 1])
    next_cursor = found[limit - 1].pk if len(found) > limit else None
    if caller.collections is None:
        used, vectors = store.storage_of(organisation_id).bytes, vector_progress(organisation_id)
    else:  # The organisation's totals would tell of the hidden documents.
        used, vectors = documents_of(caller).aggregate(bytes=Sum("size", default=0))["bytes"], None
    unindexed = unindexed_uids(caller)
    return DocumentList(
        found[:limit], documents.count(), next_cursor, used, megabytes * store.MEGABYTE, vectors, unindexed
    )
