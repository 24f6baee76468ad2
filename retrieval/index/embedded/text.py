import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import tantivy
from tantivy import DocAddress, Query

from retrieval.index.conditions import EVERYTHING, AllOf, Condition, Is, Not
from retrieval.index.embedded.ordering import Sorter
from retrieval.index.embedded.schema import as_json, condition_query, schema_of, words_query
from retrieval.index.listing import ONE_EACH, Listed, Position, RowListing, RowPage, Spread
from retrieval.index.rows import DOCUMENT, PASSAGES, STORED, WORDS, Fields, Row, read_back
from retrieval.index.sections import Section
from retrieval.index.text import Scored, TextIndex, WriterBusy, inverse_frequency
from retrieval.index.vectors import Keys

# Only long turns fill it, with a segment of about 40 MB. Tantivy merges eight at once, with all their files mapped.
_WRITER_BYTES = 100_000_000
_TERMS_KEPT = 2000
_HITS_AHEAD = 2000  # A deep page reads this many hits, and keeps them for the pages after it.
_WALKS_KEPT = 16  # So many such lists are kept.

Hit = tuple[Any, DocAddress]


def stamp_of(folder: Path) -> tuple[int, int] | None:
    """Return a value that changes with every commit, or None if there is no index."""
    try:
        status = (folder / "meta.json").stat()
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns


class TantivyWriter:
    def __init__(self, writer: tantivy.IndexWriter, schema: tantivy.Schema) -> None:
        self._writer, self._schema = writer, schema

    def add(self, rows: Iterable[Row]) -> None:
        for row in rows:
            self._writer.add_json(as_json(row))

    def remove(self, field: str, numbers: Sequence[int]) -> None:
        self._writer.delete_documents_by_query(Query.term_set_query(self._schema, field, list(numbers)))

    def commit(self) -> None:
        self._writer.commit()


@contextmanager
def writing(folder: Path, fields: Fields) -> Iterator[TantivyWriter]:
    """Make the index if there is none. What is not committed is dropped."""
    folder.mkdir(parents=True, exist_ok=True)
    index = tantivy.Index(schema_of(fields), str(folder))
    index.config_reader("manual")
    try:
        writer = index.writer(_WRITER_BYTES, num_threads=1)
    except ValueError as error:
        raise WriterBusy if "LockBusy" in str(error) else error from None
    try:
        yield TantivyWriter(writer, index.schema)
    finally:
        writer.wait_merging_threads()


class TantivyIndex(TextIndex):
    """This sees the index as it was when opened."""

    def __init__(self, folder: Path) -> None:
        index = tantivy.Index.open(str(folder))
        index.config_reader("manual")
        self._schema, self._searcher = index.schema, index.searcher()
        self._size = self._searcher.num_docs
        segments = json.loads((folder / "meta.json").read_bytes())["segments"]
        self._size_with_deleted = sum(segment["max_doc"] for segment in segments)
        self.version = folder, stamp_of(folder)
        self._holders = lru_cache(_TERMS_KEPT)(partial(self._searcher.doc_freq, WORDS))
        self._read_ahead: dict[object, Sequence[Hit]] = {}  # Threads share it, so it is only ever replaced.

    @property
    def size(self) -> int:
        return self._size

    def holders(self, term: str) -> int:
        return min(self._holders(term), self._size)

    def weight_in_bm25(self, term: str) -> float:
        return inverse_frequency(self._holders(term), self._size_with_deleted)

    def by_words(
        self, weights: Mapping[str, float], where: Condition, count: int, spread: Spread = ONE_EACH
    ) -> dict[int, Scored]:
        return self._best(words_query(self._schema, weights), where, count, spread)

    def by_passages(
        self, scores: Mapping[int, float], where: Condition, count: int, spread: Spread = ONE_EACH
    ) -> dict[int, Scored]:
        each = [Query.const_score_query(self._having(key), score) for key, score in scores.items()]
        return self._best(Query.disjunction_max_query(each), where, count, spread)

    def count(self, listing: RowListing) -> int:
        """An aggregation is the quickest way to count, as it neither scores nor sorts."""
        return int(self.aggregate(listing, {"rows": {"value_count": {"field": DOCUMENT}}})["rows"]["value"])

    def page(
        self, listing: RowListing, count: int, *, skip: int = 0, after: Position | None = None
    ) -> RowPage:
        if not (order := listing.order):
            skip += int(after[0] or 0) if after else 0
            hits = self._ranked(listing, skip, count + 1)
            return RowPage(self._listed(hits[:count]), [skip + count] if len(hits) > count else None)
        query, sorter, wanted = self._query(listing), Sorter(self._schema, self._searcher), skip + count + 1
        found = (
            sorter.after(query, order, wanted, after)[skip:]
            if after
            else sorter.first(query, order, wanted, skip)
        )
        rows = self._listed([(None, address) for address in found[:count]])
        return RowPage(
            rows, [self.numbers(key.field, rows[-1:])[0] for key in order] if len(found) > count else None
        )

    def _ranked(self, listing: RowListing, skip: int, count: int) -> Sequence[Hit]:
        """A deep page costs as much as all before it, so those after it are kept for whoever walks on."""
        if skip < _HITS_AHEAD:
            return self._searcher.search(self._query(listing), count, count=False, offset=skip).hits
        start = skip - skip % _HITS_AHEAD
        if not (hits := self._read_ahead.get(key := (repr(listing), start, count))):
            query, offset = self._query(listing), min(start, self.size)
            hits = self._searcher.search(query, _HITS_AHEAD + count, count=False, offset=offset).hits
            self._read_ahead = dict([*self._read_ahead.items(), (key, hits)][-_WALKS_KEPT:])
        return hits[skip - start :][:count]

    def numbers(self, field: str, rows: Sequence[Listed]) -> Sequence[float | None]:
        return self._searcher.fast_field_values(field, [row.address for row in rows])

    def aggregate(self, listing: RowListing, aggregations: dict[str, Any]) -> dict[str, Any]:
        return self._searcher.aggregate(self._query(listing), aggregations)

    def read(self, address: DocAddress) -> tuple[str, Section]:
        return read_back(self._searcher.doc(address)[STORED][0])

    def texts_for_embedder(self, keys: Sequence[int]) -> dict[int, str]:
        texts = {}
        for key in keys:
            for _score, address in self._searcher.search(self._having(key), 1, count=False).hits:
                section = self.read(address)[1]
                texts[key] = section.for_embedder(section.passages[key])
        return texts

    @cached_property
    def passage_keys(self) -> Keys:
        return self.passage_keys_where(EVERYTHING)

    def passage_keys_where(self, where: Condition) -> Keys:
        terms = self._searcher.terms_with_prefix(PASSAGES, "", condition_query(self._schema, where))
        return np.fromiter((int(term) for term, _count in terms), np.int64, len(terms))

    def _having(self, key: int) -> Query:
        return Query.term_query(self._schema, PASSAGES, str(key), "basic")

    def _query(self, listing: RowListing) -> Query:
        if listing.weights is None:
            return condition_query(self._schema, listing.where)
        return self._filtered(words_query(self._schema, listing.weights), listing.where)

    def _filtered(self, query: Query, where: Condition) -> Query:
        """Under any filter Tantivy scores every match, which takes twice as long, so an idle one is left out."""
        if self._passes_every_row(where):
            return query
        return query.and_must_match(Query.const_score_query(condition_query(self._schema, where), 0))

    def _passes_every_row(self, where: Condition) -> bool:
        match where:
            case AllOf(parts):
                return all(map(self._passes_every_row, parts))
            case Not(Is(field, value)):
                return not self._searcher.doc_freq(field, value)
        return False

    def _listed(self, hits: Sequence[Hit]) -> list[Listed]:
        documents = self._searcher.fast_field_values(DOCUMENT, [address for _score, address in hits])
        return [Listed(int(document or 0), *hit) for document, hit in zip(documents, hits, strict=True)]

    def _best(self, query: Query, where: Condition, count: int, spread: Spread) -> dict[int, Scored]:
        """Return the best documents, looking further when a few long ones fill the list."""
        query, limit = self._filtered(query, where), 2 * count
        while True:
            hits = self._searcher.search(query, limit, count=False).hits
            best, places = dict[int, Scored](), Counter[int]()
            for row in self._listed(hits):
                whole = row.document >> spread.bits
                if len(best) < count and places[whole] < spread.most:
                    places[whole] += 1
                    best[row.document] = Scored(row.score or 0, row.address)
                elif row.document in best:
                    best[row.document].runners_up.append(row.address)
            if len(best) == count or len(hits) < limit:
                return best
            limit *= 8
