"""This module searches an index in OpenSearch.

A hit brings along all that will be asked about it, to save a round trip.
"""

import zlib
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from retrieval.index.conditions import EVERYTHING, AllOf, AnyOf, Between, Condition, Not
from retrieval.index.listing import ONE_EACH, Listed, Order, Position, RowListing, RowPage, Spread
from retrieval.index.opensearch.indexes import Alias
from retrieval.index.opensearch.queries import (
    Query,
    among,
    condition_query,
    filtered,
    passages_query,
    sort_by,
    words_query,
)
from retrieval.index.rows import DOCUMENT, PASSAGES, STORED, WORDS, Fields, read_back
from retrieval.index.sections import Section
from retrieval.index.terms import IndexQuestion, terms_of
from retrieval.index.text import Scored, TextIndex, inverse_frequency
from retrieval.index.vectors import Keys

Hit = dict[str, Any]

_WINDOW = 10_000  # index.max_result_window
_MOST_READ = 1000  # Hits in one request for the best documents.
_MOST_LISTED = 50_000  # Sections whose passage keys a search may list.
_TERMS_KEPT = 2000
_BY_SCORE = [{"_score": "desc"}, {DOCUMENT: "asc"}]
_SEARCH = "_search?allow_partial_search_results=false&search_type=dfs_query_then_fetch"
# What a row that lacks the field sorts as, ascending and descending.
_LACKING = {int: (2**63 - 1, -(2**63)), float: ("Infinity", "-Infinity")}


class OpenSearchIndex(TextIndex):
    """Its searches are live. Its counts of terms and passages are kept, so open another after a commit."""

    def __init__(self, alias: Alias, fields: Fields, version: Hashable) -> None:
        self._alias, self.version = alias, version
        self._numeric = {DOCUMENT: int} | {name: kind for name, kind in fields.items() if kind in _LACKING}
        self._holders: dict[str, int] = {}
        self._size_with_deleted = 0  # `_look_up` learns it.

    @cached_property
    def _whole(self) -> Any:
        return self._search(condition_query(EVERYTHING), size=0, track_total_hits=True)

    @property
    def size(self) -> int:
        return int(self._whole["hits"]["total"]["value"])

    def expect(self, question: IndexQuestion) -> None:
        self._look_up([*question.weights, *terms_of(question.terms.query)])

    def holders(self, term: str) -> int:
        return min(self._look_up([term])[term], self.size)

    def weight_in_bm25(self, term: str) -> float:
        return inverse_frequency(self._look_up([term])[term], self._size_with_deleted)

    def holders_within(self, terms: Sequence[str], where: Condition) -> list[int]:
        each = {"filters": {"filters": [{"term": {WORDS: term}} for term in terms]}}
        found = self._search(condition_query(where), size=0, aggs={"each": each})
        return [bucket["doc_count"] for bucket in found["aggregations"]["each"]["buckets"]]

    def _look_up(self, terms: Iterable[str]) -> dict[str, int]:
        """One shard answers for all, as rows are spread among them at random."""
        known = self._holders
        if not (new := [term for term in terms if term not in known]):
            return known
        asked = {"doc": {WORDS: " ".join(new)}, "term_statistics": True, "positions": False, "offsets": False}
        field = self._alias.ask("_termvectors", asked)["term_vectors"].get(WORDS, {})
        found, shards = field.get("terms", {}), self._whole["_shards"]["total"]
        if statistics := field.get("field_statistics"):
            self._size_with_deleted = statistics["doc_count"] * shards
        counts = {term: found.get(term, {}).get("doc_freq", 0) * shards for term in new}
        self._holders = known = (known if len(known) < _TERMS_KEPT else {}) | counts
        return known

    def by_words(
        self, weights: Mapping[str, float], where: Condition, count: int, spread: Spread = ONE_EACH
    ) -> dict[int, Scored]:
        return self._best(words_query(weights, self._scale), where, count, spread) if weights else {}

    def by_passages(
        self, scores: Mapping[int, float], where: Condition, count: int, spread: Spread = ONE_EACH
    ) -> dict[int, Scored]:
        return self._best(passages_query(scores), where, count, spread) if scores else {}

    def count(self, listing: RowListing) -> int:
        return int(
            self._search(self._query(listing), size=0, track_total_hits=True)["hits"]["total"]["value"]
        )

    def page(
        self, listing: RowListing, count: int, *, skip: int = 0, after: Position | None = None
    ) -> RowPage:
        """In a listing by relevance, a position starts with its depth, as the embedded index's does."""
        query, order, depth = self._query(listing), listing.order, skip
        if order:
            sort = list(map(sort_by, order))
            last = [self._lacking(k) if at is None else at for k, at in zip(order, after or (), strict=False)]
        else:
            sort, last = _BY_SCORE, list(after[1:]) if after else []
            depth += int(after[0] or 0) if after else 0
            skip = skip if last else depth
        hits = self._slice(query, sort, last, skip, count + 1)
        rows = [
            Listed(hit["fields"][DOCUMENT][0], None if order else hit["sort"][0], hit) for hit in hits[:count]
        ]
        if len(hits) <= count:
            return RowPage(rows, None)
        end = [self.numbers(key.field, rows[-1:])[0] for key in order]
        return RowPage(rows, end or [depth + count, *rows[-1].address["sort"]])

    def numbers(self, field: str, rows: Sequence[Listed]) -> Sequence[float | None]:
        return [row.address["fields"].get(field, [None])[0] for row in rows]

    def aggregate(self, listing: RowListing, aggregations: dict[str, Any]) -> dict[str, Any]:
        precise = {
            name: {"cardinality": asked["cardinality"] | {"precision_threshold": 40_000}}
            for name, asked in aggregations.items()
            if "cardinality" in asked
        }
        return dict(self._search(self._query(listing), size=0, aggs=aggregations | precise)["aggregations"])

    def read(self, address: Hit) -> tuple[str, Section]:
        return read_back(address["_source"][STORED])

    def texts_for_embedder(self, keys: Sequence[int]) -> dict[int, str]:
        """Rows that repeat one passage can fill a reply, so it asks again for the rest."""
        texts: dict[int, str] = {}
        left = set(keys)
        while left and (hits := self._hits(among(PASSAGES, left), size=len(left))):
            for section in (self.read(hit)[1] for hit in hits):
                texts |= {
                    key: section.for_embedder(each) for key, each in section.passages.items() if key in left
                }
            if left.isdisjoint(texts):
                break
            left -= texts.keys()
        return texts

    @cached_property
    def passage_keys(self) -> Keys:
        return self._keys(EVERYTHING)

    def passage_keys_where(self, where: Condition) -> Keys | None:
        return self._keys(where) if self.count(RowListing(where)) <= _MOST_LISTED else None

    def _keys(self, where: Condition) -> Keys:
        step: dict[str, Any] = {"size": _WINDOW, "sources": [{"key": {"terms": {"field": PASSAGES}}}]}
        pages = []
        while True:
            found = self.aggregate(RowListing(where), {"keys": {"composite": step}})["keys"]
            pages.append(np.array([bucket["key"]["key"] for bucket in found["buckets"]], np.int64))
            if len(pages[-1]) < _WINDOW:
                return np.concatenate(pages)
            step["after"] = found["after_key"]

    @cached_property
    def _scale(self) -> float:
        """OpenSearch 3 leaves BM25's factor of k1 + 1 out, and thresholds are set with it in."""
        with self._alias.watching():
            return 1 if self._alias.client.ask("GET", "/")["version"]["number"].startswith("2.") else 2.2

    def _lacking(self, key: Order) -> Any:
        return _LACKING[self._numeric[key.field]][key.descending]

    def _query(self, listing: RowListing) -> Query:
        if listing.weights is None:
            return condition_query(listing.where)
        return filtered(words_query(listing.weights, self._scale), listing.where)

    def _slice(self, query: Query, sort: list[Any], last: list[Any], skip: int, count: int) -> list[Hit]:
        """`from` works only within the window, and not together with `search_after`."""
        asked: dict[str, Any] = {"sort": sort, "_source": False, "docvalue_fields": list(self._numeric)}
        if not last and skip + count <= _WINDOW:
            return self._hits(query, (), **asked | {"from": skip}, size=count)
        found: list[Hit] = []
        while size := min(skip or count - len(found), _WINDOW):
            hits = self._hits(query, last, **asked | ({"docvalue_fields": []} if skip else {}), size=size)
            found, skip = ([], skip - len(hits)) if skip else (found + hits, 0)
            if len(hits) < size:
                break
            last = hits[-1]["sort"]
        return found

    def _best(self, query: Query, where: Condition, count: int, spread: Spread) -> dict[int, Scored]:
        """Return the best documents. When a few long ones fill the list, ask again without them."""
        best, places, last = dict[int, Scored](), Counter[int](), list[Any]()
        size = min(2 * count, _MOST_READ)
        while True:
            full = (whole << spread.bits for whole, taken in places.items() if taken >= spread.most)
            rest = Not(
                AnyOf(tuple(Between(DOCUMENT, first, first + (1 << spread.bits) - 1) for first in full))
            )
            hits = self._hits(filtered(query, AllOf((where, rest))), last, sort=_BY_SCORE, size=size)
            for hit in hits:
                score, document = hit["sort"]
                if len(best) < count and places[document >> spread.bits] < spread.most:
                    places[document >> spread.bits] += 1
                    best.setdefault(document, Scored(score, hit))
                elif document in best:
                    best[document].runners_up.append(hit)
            if len(best) == count or len(hits) < size:
                return best
            last, size = hits[-1]["sort"], min(2 * size, _MOST_READ)

    def _hits(self, query: Query, last: Sequence[Any] = (), **body: Any) -> list[Hit]:
        return list(self._search(query, **body, **({"search_after": last} if last else {}))["hits"]["hits"])

    def _search(self, query: Query, **body: Any) -> Any:
        # Copies of a shard score a little differently, so every page of one query goes to the same.
        copy = zlib.crc32(ascii(query.get("bool", {}).get("must") or query).encode())
        return self._alias.ask(
            f"{_SEARCH}&preference={copy}", {"query": query, "track_total_hits": False, **body}
        )
