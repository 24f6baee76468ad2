"""At `advanced` depth, each result's page is read and its best passages are picked."""

import asyncio
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from django.utils.translation import gettext_lazy as _

from core.errors import Message, fill
from core.urls import page_key
from extraction.failures import PageFailure
from extraction.pages import WebPage, read_page
from inference.passages import Gap, Scorer
from retrieval.bm25 import Terms
from retrieval.passages import Passage
from search.ranking.filters import Filters
from search.request import Remarks, SearchRequest
from search.results import Result

# These were chosen by judgement.
_LONGEST_READ = 8  # Seconds. A search has other results to give, so it waits less than an extract does.
_ROUNDS = 3  # The first reading, and two that replace pages which the filters refused.
_PASSAGES_A_PAGE = 3
_PAGES_FOR_MODEL = 3  # The reranker chooses passages only on the top pages.
_LEAST_SHARE = 0.25  # Of the query's terms, which a page must hold if its snippet was off the topic.
_LONGEST_URL = 200  # Characters of an address that a notice repeats.

_ONLY_SNIPPETS = _("Where a page could not be read, only the search engine's snippet of it was used.")


async def read_results(
    candidates: Iterator[Result], request: SearchRequest, scorer: Scorer, filters: Filters, timeout: float
) -> list[Result]:
    """Only a page may show its subject, date, language or phrase, so it is checked again, and the list refilled."""
    kept: dict[str, Result] = {}

    async def read(result: Result, place: int) -> Result | None:
        result = await with_page(result, scorer.organisation_id, min(timeout, _LONGEST_READ))
        is_gone = result.stored and not result.page
        if is_gone or not await asyncio.to_thread(filters.allows, result):
            return None
        result = await _with_passages(result, request, scorer, use_model=place < _PAGES_FOR_MODEL)
        return None if result.is_stray and not _is_about(result, scorer) else result

    for _round in range(_ROUNDS):
        batch = islice(candidates, request.max_results - len(kept))
        for result in await asyncio.gather(
            *(read(result, place) for place, result in enumerate(batch, len(kept)))
        ):
            if result:
                # Two addresses may lead to one page.
                kept.setdefault(result.key if result.stored else page_key(result.url), result)
    return sorted(kept.values(), key=lambda result: (filters.lacks_date(result), -result.score))


def _is_about(result: Result, scorer: Scorer) -> bool:
    """The test is stricter than for a snippet, since a whole page holds a few of any query's terms by chance."""
    return (
        bool(result.passages)
        and Terms(scorer.query, scorer.glossary).share_in(result.excerpts) >= _LEAST_SHARE
    )


async def with_page(result: Result, organisation_id: int, timeout: float) -> Result:
    if result.stored:
        return replace(result, page=await result.stored.page())
    try:
        page = await read_page(result.url, organisation_id=organisation_id, timeout=timeout)
    except PageFailure as failure:
        return replace(result, failure=failure)
    return replace(
        result,
        url=page.final_url if page.redirected else result.url,
        redirected_from=result.url if page.redirected else None,
        page=page,
        title=result.title or page.document.title or "",
        published=result.published or page.document.published,
    )


async def _with_passages(
    result: Result, request: SearchRequest, scorer: Scorer, *, use_model: bool
) -> Result:
    if not result.page:
        return result
    # Markup only costs tokens, unless the caller will look for the passages in `raw_content`.
    body = result.body(request.raw_content or "text")
    count = request.chunks_per_source or _PASSAGES_A_PAGE
    passages, gap = await scorer.passages(body, count, use_model=use_model)
    if gap is Gap.OPENING_ONLY and result.stored:
        # The snippet is better: the index chose it by its meaning, from the whole document.
        start, gap = body.find(result.snippet), None
        passages = [Passage(result.snippet, start, start + len(result.snippet), 0)] if start >= 0 else []
    raw_content = body if request.raw_content else None
    return replace(result, passages=tuple(passages), passage_gap=gap, raw_content=raw_content)


def remark_on_pages(results: list[Result], remarks: Remarks) -> None:
    remarks.notices += unread_parts(results)
    gaps = {result.passage_gap for result in results}
    if Gap.NO_RERANKER in gaps:
        remarks.left_out(Gap.NO_RERANKER.message)
    if Gap.OPENING_ONLY in gaps:
        remarks.notices.append(Gap.OPENING_ONLY.message)


def unread_parts(results: list[Result]) -> list[Message]:
    """Return a notice for each page that was not read, or was read only in part."""
    failures = [unread(result.url, result.failure) for result in results if result.failure]
    omissions = [
        notice for result in results if result.page for notice in omissions_of(result.url, result.page)
    ]
    return [*failures, *([_ONLY_SNIPPETS] if failures else []), *omissions]


def unread(url: str, failure: PageFailure) -> Message:
    return fill(_("%(url)s could not be read: %(why)s"), url=url[:_LONGEST_URL], why=failure.message)


def omissions_of(url: str, page: WebPage) -> list[Message]:
    return [fill("%(url)s: %(warning)s", url=url[:_LONGEST_URL], warning=each) for each in page.warnings]
