"""Boosts multiply BM25 by factors for freshness, impact and language. The factors were chosen by judgement."""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from django.utils import timezone

from papers.indexing.rows import LACKS
from retrieval.bm25 import Floats
from retrieval.index.conditions import EVERYTHING, AllOf, AnyOf, Between, Condition, Is, Not
from retrieval.index.listing import Listed, RowListing
from retrieval.index.text import TextIndex

_YEAR = "publication_published_year"
_CITATIONS = "citation_count"
# What a new paper gains, and the years in which that halves.
_FRESHNESS = {"NONE": (0, 1), "MILD": (1, 10), "STRONG": (4, 3)}
_IMPACT = {"NONE": 0, "MILD": 0.5, "STRONG": 2}  # What a paper with the most citations gains.
_MOST_CITATIONS = 10_000
_WELL_CITED = 100  # Citations from which a paper is looked for beyond BM25's best.
_FOREIGN = {"NONE": 1, "MILD": 0.5, "STRONG": 0.2}
_WINDOW = 500  # Rows that are scored again, from each list.


@dataclass(frozen=True, slots=True)
class Boosts:
    freshness: str = "NONE"
    impact: str = "NONE"
    affinity: str = "NONE"
    language: str | None = None

    def __bool__(self) -> bool:
        return (self.freshness, self.impact, self.affinity) != ("NONE",) * 3


def boosted(index: TextIndex, listing: RowListing, boosts: Boosts, count: int) -> list[Listed]:
    """The best by BM25 are scored again, and so are the best of those that a boost would lift from far behind."""
    rows, scores, now = dict[int, Listed](), list[float](), timezone.now().year
    for (language, factor), favoured in product(_languages(boosts), _favoured(boosts, now)):
        part = replace(listing, where=AllOf((listing.where, language, favoured)))
        new = [row for row in index.page(part, max(count, _WINDOW)).rows if row.document not in rows]
        years, citations = (np.array(index.numbers(field, new), float) for field in (_YEAR, _CITATIONS))
        factors = factor * _freshness(boosts, years, now) * _impact(boosts, citations)
        scores += (np.array([row.score or 0 for row in new]) * factors).tolist()
        rows.update((row.document, row) for row in new)
    documents = list(rows)
    best = np.lexsort((np.array(documents), -np.array(scores)))[:count].tolist()
    return [replace(rows[documents[place]], score=scores[place]) for place in best]


def _languages(boosts: Boosts) -> list[tuple[Condition, float]]:
    if boosts.affinity == "NONE" or not boosts.language:
        return [(EVERYTHING, 1)]
    not_foreign = AnyOf((Is("language", boosts.language), Is(LACKS, "language")))
    return [(not_foreign, 1), (Not(not_foreign), _FOREIGN[boosts.affinity])]


def _favoured(boosts: Boosts, now: int) -> list[Condition]:
    recent = Between(_YEAR, now - _FRESHNESS[boosts.freshness][1], None)
    wanted = ((recent, boosts.freshness), (Between(_CITATIONS, _WELL_CITED, None), boosts.impact))
    parts = tuple(condition for condition, strength in wanted if strength != "NONE")
    return [EVERYTHING, AnyOf(parts)] if parts else [EVERYTHING]


def _freshness(boosts: Boosts, years: Floats, now: int) -> Floats:
    """An unknown year is NaN, and gains nothing."""
    gain, half_life = _FRESHNESS[boosts.freshness]
    return 1 + gain * np.nan_to_num(0.5 ** (np.maximum(now - years, 0) / half_life))


def _impact(boosts: Boosts, citations: Floats) -> Floats:
    share = np.log1p(np.nan_to_num(citations).clip(0, _MOST_CITATIONS)) / np.log1p(_MOST_CITATIONS)
    return np.asarray(1 + _IMPACT[boosts.impact] * share)
