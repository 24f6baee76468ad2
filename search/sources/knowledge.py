"""The organisation's own documents, as one more engine."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import partial

from django.utils.translation import gettext_lazy as _

from knowledge.indexing import entries
from knowledge.retrieval import Hit, Wish, retrieve, stored_page
from retrieval.index.conditions import AllOf, AnyOf, Condition, Not
from search.domains import Domain
from search.request import Source
from search.results import Result, Stored
from search.sources.base import SourceQuery, SourceReport
from search.sources.stored import StoredSearch


async def search_knowledge(query: SourceQuery) -> SourceReport:
    when_down = _("The search index is not available just now, so your documents were not searched.")
    return await KnowledgeSearch(query).report(when_down)


class KnowledgeSearch(StoredSearch):
    source = Source.KNOWLEDGE

    async def results(self) -> list[Result]:
        hits: list[Hit] = []
        for where in self._tiers():
            if len(hits) < self._wanted:
                hits += await self._retrieve(where, self._wanted - len(hits))
        self.logits = {hit.document.uid: hit.logit for hit in hits if hit.logit is not None}
        self.convincing = {hit.document.uid for hit in hits if hit.is_convincing}
        return [replace(_result(hit), rank=rank) for rank, hit in enumerate(hits, 1)]

    async def _retrieve(self, where: Condition, count: int) -> list[Hit]:
        wish = Wish(
            self._reader,
            count,
            where,
            accepts=lambda hit: self._filters.may_allow(_result(hit)),
            use_models=self.used_model,
            strict=self._strict,
        )
        found = await retrieve(wish)
        self.used_model = found.used_model
        if found.is_behind:
            self.gaps.append(_("Some of your documents are still being indexed, and were not searched."))
        if found.lacks_meaning:
            self.gaps.append(
                _("Search by meaning is not ready, so some documents were searched only by their words.")
            )
        return found.hits

    def _tiers(self) -> list[Condition]:
        """Undated documents come last, so they must not take the dated ones' places."""
        request, filters, common = self._request, self._filters, tuple(self._conditions())
        if not filters.wants_date:
            return [AllOf(common)]
        dated = entries.dated_between(filters.first_day, request.end_date or date.max)
        return [
            AllOf((*common, tier)) for tier in ([dated] if request.drop_undated else [dated, entries.UNDATED])
        ]

    def _conditions(self) -> Iterator[Condition]:
        """What the index can test of the filters, so that they do not just empty the list."""
        request, languages = self._request, self._filters.languages
        if request.include_domains:
            yield _on_any(request.include_domains)
        if request.exclude_domains:
            yield Not(_on_any(request.exclude_domains))
        if languages:
            yield AnyOf(tuple(entries.may_be_in(each.language, each.script) for each in languages))
        yield from map(self._may_have, self._filters.phrases_as_typed)


def _on_any(domains: tuple[Domain, ...]) -> Condition:
    return AnyOf(tuple(entries.on_site(d.host, d.path, subdomains_only=d.subdomains_only) for d in domains))


def _result(hit: Hit) -> Result:
    document = hit.document
    return Result(
        url=document.url,
        key=document.uid,
        title=document.title,
        snippet=hit.match.passage.text,
        published=document.published or None,
        engine=Source.KNOWLEDGE.value,
        rank=0,
        score=round(hit.score, 4),
        stored=Stored(document.uid, partial(stored_page, document)),
    )
