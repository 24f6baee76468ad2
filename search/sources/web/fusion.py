"""Reciprocal rank fusion merges the engines' lists into one, in which agreement lifts a page."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from search.results import Result
from search.sources.web.engines.base import EngineHit

# By judgement, this is far below the usual 60: an engine's first hit is much likelier than its tenth.
_RANK_OFFSET = 5


def fuse(lists: Iterable[Sequence[EngineHit]]) -> list[Result]:
    sightings: dict[str, list[EngineHit]] = defaultdict(list)
    votes: dict[str, float] = defaultdict(float)
    for hits in lists:
        seen = set()
        for hit in hits:
            sightings[hit.key].append(hit)
            if hit.key not in seen:
                seen.add(hit.key)
                votes[hit.key] += 1 / (_RANK_OFFSET + len(seen))
    order = sorted(votes, key=votes.__getitem__, reverse=True)
    return [_merge(sightings[key], rank) for rank, key in enumerate(order, 1)]


def _merge(hits: list[EngineHit], rank: int) -> Result:
    first = hits[0]
    if len(hits) == 1:
        fields = first.url, first.key, first.title, first.snippet, first.published, first.engine
        return Result(
            *fields, rank, in_window=first.in_window, unfiltered_by=(first.engine,) * first.unfiltered
        )
    return Result(
        url=min((hit.url for hit in hits), key=_address_demerits),
        key=first.key,
        title=next((hit.title for hit in hits if hit.title), ""),
        snippet=max((hit.snippet for hit in hits), key=len),
        published=next((hit.published for hit in hits if hit.published), None),
        engine=first.engine,
        rank=rank,
        in_window=any(hit.in_window for hit in hits),
        unfiltered_by=tuple(hit.engine for hit in hits if hit.unfiltered),
    )


def _address_demerits(url: str) -> tuple[bool, bool, bool]:
    return "//m." in url or ".m." in url, url.startswith("http:"), "#" in url
