"""`advanced` depth: reads each result's page and picks its best passages."""

import asyncio
from dataclasses import replace

from extraction.failures import PageFailure
from extraction.pages import read_page
from retrieval.bm25 import Terms
from retrieval.passages import best_passages
from search.results import Result

# A search has other results to give, so it waits less for a page than an extract does.
LONGEST_READ = 8
_PASSAGES_A_PAGE = 3


async def read_result(result: Result, terms: Terms, organisation_id: int, timeout: float) -> Result:
    try:
        page = await read_page(result.url, organisation_id=organisation_id, timeout=timeout)
    except PageFailure as failure:
        return replace(result, failure=failure)
    passages = await asyncio.to_thread(best_passages, terms, page.document.text, _PASSAGES_A_PAGE)
    return replace(
        result,
        url=page.final_url if page.redirected else result.url,
        redirected_from=result.url if page.redirected else None,
        page=page,
        passages=tuple(passages),
        title=result.title or page.document.title or "",
        published=result.published or page.document.published,
    )
