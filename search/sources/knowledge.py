"""This module searches the organisation's own documents, as a source of results."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from indexing.retrieving import Mode, ShelfQuery
from knowledge.indexing import entries, metadata
from knowledge.retrieval import (
    DocumentHit,
    find_documents,
    notices_on_missing,
    notices_on_unknown_keys,
    place_of,
    stored_page,
)
from retrieval.index.conditions import AllOf, AnyOf, Condition, Not
from search.domains import Domain
from search.request import Source
from search.results import Filed, Result, Stored
from search.sources.base import SourceQuery, SourceReport
from search.sources.stored import date_tiers, scored, search_in_tiers


async def search_knowledge(query: SourceQuery) -> SourceReport:
    tiers = date_tiers(query, AllOf(tuple(_conditions(query))), entries.dated_between, entries.UNDATED)
    when_down = _("The search index is not available just now, so your documents were not searched.")
    report = await search_in_tiers(query, tiers, _search, when_down)
    fruitful = {each.stored.filed.collection for each in report.results if each.stored and each.stored.filed}
    notices, collections = list(report.notices), query.request.collections
    if unseen := (collections or frozenset()) - fruitful:
        notices += await notices_on_missing(query.caller, unseen)
    if query.request.where and not report.results:
        keys = {clause.key for clause in query.request.where}
        notices += await notices_on_unknown_keys(query.caller, collections, keys)
    return replace(report, notices=notices)


async def _search(query: SourceQuery, asked: ShelfQuery) -> SourceReport:
    result_of = partial(_result, query.caller)
    found, gaps = await find_documents(
        query.caller, query.request.collections, asked, lambda hit: query.filters.may_allow(result_of(hit))
    )
    results = [scored(result_of(hit), hit) for hit in found.hits]
    return SourceReport(results, asked.mode is Mode.QUALITY and not found.was_reranked, gaps=gaps)


def _conditions(query: SourceQuery) -> Iterator[Condition]:
    """The index tests these filters itself, so that they do not just empty the list of candidates."""
    request, languages = query.request, query.filters.languages
    yield from map(metadata.condition_of, request.where or ())
    if request.include_domains:
        yield _on_any(request.include_domains)
    if request.exclude_domains:
        yield Not(_on_any(request.exclude_domains))
    if languages:
        yield AnyOf(tuple(entries.may_be_in(each.language, each.script) for each in languages))


def _on_any(domains: tuple[Domain, ...]) -> Condition:
    return AnyOf(tuple(entries.on_site(d.host, d.path, subdomains_only=d.subdomains_only) for d in domains))


def _result(caller: Caller, hit: DocumentHit) -> Result:
    document = hit.item
    filed = Filed(document.collection, document.metadata, document.file_name or None)
    return Result(
        url=document.url,
        key=document.uid,
        title=document.title,
        snippet=hit.match.passage.text,
        published=document.published or None,
        engine=Source.KNOWLEDGE.value,
        rank=0,
        stored=Stored(document.uid, partial(stored_page, caller, document), place=place_of(hit), filed=filed),
    )
