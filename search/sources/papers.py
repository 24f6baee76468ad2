"""The operator's papers, as one more engine."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice
from urllib.parse import quote

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from core.database import in_corpus
from core.errors import ApiError
from extraction.formats.markdown import read_markdown
from extraction.pages import Page
from papers.fields import FIELDS
from papers.fields.comparing import day_of, period
from papers.indexing.rows import LACKS
from papers.records import Collection
from papers.search.content import read_bytes
from papers.search.corpus import open_papers
from papers.search.semantic import Found, Hit, Mode, SemanticRequest, find_chunks
from papers.search.soft_filters import soft
from retrieval.index import relevance
from retrieval.index.conditions import AllOf, AnyOf, Between, Condition, Is
from retrieval.passages import best_passages
from search.request import Source
from search.results import Result, Stored
from search.sources.base import SourceQuery, SourceReport
from search.sources.stored import StoredSearch

_FIELDS = FIELDS[Collection.PAPERS]
_DATE, _YEAR = "publication_published_date", "publication_published_year"
_CHUNKS_FOR_A_PHRASE, _PASSAGES_A_CHUNK = 3, 10


async def search_papers(query: SourceQuery) -> SourceReport:
    when_down = _("The search index is not available just now, so papers were not searched.")
    return await PaperSearch(query).report(when_down)


class PaperSearch(StoredSearch):
    source = Source.PAPERS

    async def results(self) -> list[Result]:
        results: list[Result] = []
        try:
            for where in self._tiers():
                if len(results) < self._wanted:
                    found = await self._find(where)
                    self.used_model = found.was_reranked
                    self.gaps += found.notices
                    results += await asyncio.to_thread(self._relevant, found.hits)
        except ApiError as error:
            if self._request.sources == {Source.PAPERS}:
                raise
            (self.notices if error.code == "empty_corpus" else self.gaps).append(error.message)
        best = islice(self._filters.doubtful_last(results), self._wanted)
        return [replace(result, rank=rank) for rank, result in enumerate(best, 1)]

    async def _find(self, where: Condition) -> Found:
        mode, count = Mode.QUALITY if self.used_model else Mode.FAST, max(self._wanted, relevance.CANDIDATES)
        # The index knows that a chunk has a phrase's words, but not that they are in a row.
        chunks = _CHUNKS_FOR_A_PHRASE if self._filters.phrases_as_typed else 1
        asked = SemanticRequest(self._reader.query, count, mode, where, rewrites=0, chunks_a_paper=chunks)
        return await find_chunks(self._reader, asked)

    def _tiers(self) -> list[Condition]:
        """Undated papers come last, so they must not take the dated ones' places."""
        filters = self._filters
        languages = soft(_FIELDS["language"], [each.language for each in filters.languages])
        common = (languages, *map(self._may_have, filters.phrases_as_typed))
        if not filters.wants_date:
            return [AllOf(common)]
        dated = _overlapping(filters.first_day, self._request.end_date or date.max)
        tiers = [dated] if self._request.drop_undated else [dated, Is(LACKS, _YEAR)]
        return [AllOf((*common, tier)) for tier in tiers]

    def _relevant(self, hits: list[Hit]) -> list[Result]:
        logits = {hit.match.document: hit.logit for hit in hits if hit.logit is not None}
        scores = relevance.scores([hit.match for hit in hits], logits, strict=self._strict)
        results: dict[int, Result] = {}
        for hit in hits:
            is_wanted = hit.match.document in scores and hit.work.number not in results
            if is_wanted and (result := self._allowed(hit)):
                results[hit.work.number] = result
                self.logits |= {} if hit.logit is None else {result.key: hit.logit}
                self.convincing |= {result.key} if relevance.is_convincing(hit.match, hit.logit) else set()
        return list(results.values())

    def _allowed(self, hit: Hit) -> Result | None:
        """With the best of the chunk's passages that the filters allow."""
        filters, days, chunk = self._filters, _days(hit), hit.match.section.text
        if not filters.on_allowed_site(_address(hit)) or (days and not self._meets_range(*days)):
            return None
        is_in_time = bool(days) and all(map(filters.in_time, days))
        count = _PASSAGES_A_CHUNK if filters.phrases_as_typed else 1
        snippets = [passage.text for passage in best_passages(hit.match.question.terms, chunk, count)]
        if hit.match.nearest:  # It was found by its meaning, so words cannot pick the passage.
            snippets.insert(0, hit.match.passage.text)
        results = (_result(hit, each, is_in_time=is_in_time) for each in snippets or [chunk])
        return next(filter(filters.may_allow, results), None)

    def _meets_range(self, first: str, last: str) -> bool:
        end = self._request.end_date or date.max
        return first <= end.isoformat() and last >= self._filters.first_day.isoformat()


def _overlapping(first: date, last: date) -> Condition:
    """The index has a paper that is dated by its year or month under the first day of that."""
    start, end = (period(day.isoformat())[0] for day in (first, last))
    openings = (Is(_DATE, period(first.isoformat()[:size])[0]) for size in (len("2024"), len("2024-05")))
    days = AnyOf((Between(_DATE, start, end), *openings, Is(LACKS, _DATE)))
    return AllOf((Between(_YEAR, first.year, last.year), days))


def _days(hit: Hit) -> list[str]:
    """The first and the last on which it may have been published, if it is dated at all."""
    values = hit.work.values
    with suppress(ValueError):
        return list(map(day_of, period(values.get(_DATE) or str(values.get(_YEAR)))))
    return []


def _result(hit: Hit, snippet: str, *, is_in_time: bool) -> Result:
    values, days, address = hit.work.values, _days(hit), _address(hit)
    return Result(
        url=address,
        key=values["unique_id"],
        title=f"{_('[Retracted]')} {values['title']}" if values["is_retracted"] else values["title"],
        snippet=snippet,
        published=days[0] if days and days[0] == days[1] else None,
        engine=Source.PAPERS.value,
        rank=0,
        score=round(hit.score, 4),
        stored=Stored(values["unique_id"], partial(_page, address, hit.source.doc_id), is_in_time),
    )


def _address(hit: Hit) -> str:
    if doi := hit.work.values.get("doi"):
        return f"https://doi.org/{quote(doi, safe='/():;')}"
    own = f"{settings.KAIWU_OWN_URL}/v1/papers/content?doc_id={hit.source.doc_id}"
    return str(hit.work.values.get("url", own))


async def _page(address: str, doc_id: str) -> Page | None:
    if not (text := await in_corpus(read_bytes, await open_papers(), doc_id)):
        return None
    document = await asyncio.to_thread(read_markdown, text.decode())
    return Page(address, False, 200, timezone.now(), "cache", replace(document, images=()))
