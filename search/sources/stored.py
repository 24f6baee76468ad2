"""The steps that the sources which Kaiwu holds itself, knowledge and papers, have in common."""

from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from typing import Any

from core.errors import Message
from indexing.retrieving import Bar, Mode, ShelfHit, ShelfQuery
from retrieval.chinese import fold
from retrieval.index.conditions import AllOf, AnyOf, Condition, Mentions
from retrieval.index.failures import IndexUnavailable
from search.request import Depth
from search.results import Result
from search.sources.base import Outage, SourceQuery, SourceReport


async def search_in_tiers(
    query: SourceQuery,
    tiers: Sequence[Condition],
    search: Callable[[SourceQuery, ShelfQuery], Awaitable[SourceReport]],
    when_down: Message,
) -> SourceReport:
    """Search under each condition in turn, until there are enough results."""
    # At `advanced`, reading may rule some out, which others then replace.
    wanted = query.request.max_results * (2 if query.request.depth is Depth.ADVANCED else 1)
    bar = Bar.STRICT if len(query.request.sources) > 1 else Bar.LENIENT
    results, gaps, missed_model = list[Result](), list[Message](), False
    for tier in tiers:
        if len(results) < wanted:
            mode = Mode.QUALITY if query.use_models and not missed_model else Mode.FAST
            where = AllOf((tier, *_phrase_conditions(query)))
            try:
                found = await search(query, ShelfQuery(query.scorer, wanted - len(results), where, mode, bar))
            except IndexUnavailable as error:
                return SourceReport(gaps=gaps, outage=Outage(error, when_down))
            results += found.results
            gaps += found.gaps
            missed_model |= found.missed_model
    ranked = [replace(result, rank=rank) for rank, result in enumerate(results, 1)]
    return SourceReport(ranked, missed_model, gaps=gaps)


def date_tiers(
    query: SourceQuery, common: Condition, dated: Callable[[date, date], Condition], undated: Condition
) -> list[Condition]:
    """Undated documents are searched last, so that they do not take the dated ones' places."""
    if not query.filters.wants_date:
        return [common]
    in_range = AllOf((common, dated(query.filters.first_day, query.request.end_date or date.max)))
    return [in_range] if query.request.drop_undated else [in_range, AllOf((common, undated))]


def scored(result: Result, hit: ShelfHit[Any]) -> Result:
    return replace(result, score=round(hit.score, 4), logit=hit.logit, is_weak=not hit.is_convincing)


def _phrase_conditions(query: SourceQuery) -> Iterator[Condition]:
    """The index can tell only that a section has a phrase's words, each in some region's wording."""
    for phrase in query.filters.phrases_as_typed:
        rest = fold(phrase)
        for word, others in query.scorer.glossary.synonyms(rest):
            rest = rest.replace(word, " ")
            yield AnyOf(tuple(map(Mentions, (word, *others))))
        yield Mentions(rest)
