import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from retrieval.index.conditions import (
    AllOf,
    Among,
    AnyOf,
    Between,
    Condition,
    Is,
    Leaf,
    Mentions,
    Not,
    Phrase,
    Pieces,
    StartsWith,
)
from retrieval.index.listing import Order
from retrieval.index.opensearch.mapping import bounded
from retrieval.index.rows import PASSAGES, WORDS
from retrieval.index.terms import terms_of

Query = dict[str, Any]

_MOST_TERMS = 65_536  # index.max_terms_count
_BEST_PASSAGE = (
    f"double best = 0; for (long key : doc['{PASSAGES}']) "
    "{ best = Math.max(best, (double) params.scores.getOrDefault(Long.toString(key), 0.0)) } return best"
)


def words_query(weights: Mapping[str, float], scale: float) -> Query:
    return _any([{"term": {WORDS: {"value": t, "boost": weight * scale}}} for t, weight in weights.items()])


def passages_query(scores: Mapping[int, float]) -> Query:
    """A script scores them, because a clause for each passage would be too many."""
    script = {"source": _BEST_PASSAGE, "params": {"scores": {str(k): float(v) for k, v in scores.items()}}}
    return {"script_score": {"query": among(PASSAGES, scores), "script": script}}


def filtered(query: Query, where: Condition) -> Query:
    return {"bool": {"must": query, "filter": condition_query(where)}}


def sort_by(key: Order) -> Query:
    """`_last` is the default, but unless it is stated, `search_after` skips the rows that lack the field."""
    return {key.field: {"order": "desc" if key.descending else "asc", "missing": "_last"}}


def condition_query(condition: Condition) -> Query:
    match condition:
        case Not(part):
            return {"bool": {"must_not": condition_query(part)}}
        case AllOf(parts):
            return _all(list(map(condition_query, parts)))
        case AnyOf(parts):
            return _any(list(_alternatives(parts)))
    return _leaf_query(condition)


def _leaf_query(condition: Leaf) -> Query:
    match condition:
        case Is(field, value):
            return {"term": {field: bounded(value)}}
        case StartsWith(field, prefix):
            return {"prefix": {field: prefix}}
        case Pieces(field, pieces):
            return {"wildcard": {field: "*".join(re.sub(r"[*?\\]", r"\\\g<0>", each) for each in pieces)}}
        case Among(field, values):
            return among(field, values)
        case Between(field, least, most):
            return _range(field, least, most)
        case Phrase(field, words):
            return {"match_phrase": {field: " ".join(words)}}
        case Mentions(text):
            return _all([{"term": {WORDS: term}} for term in dict.fromkeys(terms_of(text))])


def among(field: str, values: Iterable[Any]) -> Query:
    listed = list(map(bounded, values))
    starts = range(0, len(listed), _MOST_TERMS)
    return _any([{"terms": {field: listed[start : start + _MOST_TERMS]}} for start in starts])


def _range(field: str, least: float | None, most: float | None) -> Query:
    if least is None and most is None:
        return {"exists": {"field": field}}
    return {"range": {field: {"gte": least, "lte": most}}}


def _alternatives(parts: Sequence[Condition]) -> Iterator[Query]:
    """All the parts that ask one field for a single value become one clause."""
    values: dict[str, list[Any]] = {}
    left = list(parts)
    while left:
        match part := left.pop():
            case AnyOf(inner) | AllOf((_,) as inner):
                left += inner
            case Is(field, value) | Phrase(field, (value,)):
                values.setdefault(field, []).append(value)
            case Between(field, least, most) if least is not None and least == most:
                values.setdefault(field, []).append(least)
            case _:
                yield condition_query(part)
    yield from (among(field, each) for field, each in values.items())


def _all(queries: list[Query]) -> Query:
    return queries[0] if len(queries) == 1 else {"bool": {"filter": queries}}


def _any(queries: list[Query]) -> Query:
    if not queries:  # An empty bool matches everything.
        return {"match_none": {}}
    return queries[0] if len(queries) == 1 else {"bool": {"should": queries}}
