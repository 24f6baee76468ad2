"""A work has one row for its record, which is also its abstract's chunk, and one for each chunk of its texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from hashlib import blake2b
from itertools import islice
from typing import Any, Self

from papers.fields import FIELDS
from papers.fields.comparing import (
    at_path,
    column,
    comparer,
    names_of_author,
    orders_of_romanised,
    path_of,
    words_column,
)
from papers.fields.declaration import COUNTED, NUMERIC, WORDED, Field, Kind
from papers.indexing.chunks import chunks_of
from papers.models import Text
from papers.records import Collection
from papers.romanised import ROMANISED
from papers.store.works import Work
from retrieval.chinese import fold
from retrieval.index.conditions import Is
from retrieval.index.layout import Piece
from retrieval.index.rows import Fields, Label, Row, Words, readable, row_of
from retrieval.index.sections import Section
from retrieval.index.terms import terms_from, terms_of
from retrieval.wording import words_in

WORK = "_work"
ROLE = "_role"
SOURCE_TYPE = "_source_type"
SHUFFLE = "_shuffle"
IDS = "_ids"
CITES = "_cites"
LACKS = "_lacks"  # The fields that the work has no value for.
RECORDS = Is(ROLE, "record")
CHUNKS = Is(ROLE, "chunk")
PART_BITS = 16  # A row's number is its work's, and then its place in the work.
ABSTRACT = "abstract"

# Chunks have these too, so that a semantic search can filter while it retrieves.
ON_CHUNKS = (
    *("language", "metadata_type", "author", "title", "subjects", "is_retracted", "doc_id"),
    *("publication_venue_name_unified", "publication_venue_type"),
    *("publication_published_year", "publication_published_date"),
    *("citation_count", "influential_citation_count", "primary_topic", "primary_topic.domain.display_name"),
)
_TITLES = ("title", "translated_title", "display_name")


@dataclass(frozen=True, slots=True)
class Provenance:
    """This says which text a chunk is part of. It is stored as the row's version."""

    doc_id: str
    source_type: str
    page: int | None = None

    def __str__(self) -> str:
        return f"{self.doc_id} {self.source_type} {self.page or 0}"

    @classmethod
    def parse(cls, version: str) -> Self:
        doc_id, source_type, page = version.split()
        return cls(doc_id, source_type, int(page) or None)


@cache
def columns_of(collection: Collection) -> Fields:
    columns: dict[str, type] = {
        WORK: int,
        SHUFFLE: int,
        **dict.fromkeys((ROLE, SOURCE_TYPE, IDS, CITES, LACKS), str),
    }
    for field in _indexed(collection):
        if field.kind in NUMERIC:
            columns[column(field)] = float if field.kind is Kind.FLOAT else int
        elif field.kind is not Kind.PROSE:
            columns[column(field)] = Label if field.kind in COUNTED else str
        if field.kind in WORDED:
            columns[words_column(field)] = Words
    return columns


def _indexed(collection: Collection) -> list[Field]:
    return [field for field in FIELDS[collection].values() if field.operators and field.returned]


class RowMaker:
    def __init__(self, collection: Collection) -> None:
        fields = _indexed(collection)
        # Ids are stored as they are compared.
        self._plain = [
            (column(f), path_of(f), str if f.scheme else comparer(f)) for f in fields if not f.searchable
        ]
        self._plain_words = [
            (column(f), words_column(f)) for f in fields if f.kind in WORDED and not f.searchable
        ]
        self._searchable = [(f, path_of(f), column(f), words_column(f)) for f in fields if f.searchable]
        on_chunks = [field for field in fields if field.name in ON_CHUNKS]
        self._soft = list(map(column, on_chunks))
        self._on_chunks = {*self._soft, LACKS, WORK}

    def rows(self, work: Work, texts: Sequence[Text]) -> Iterator[Row]:
        values, number, title = self._values(work), work.number << PART_BITS, work.values.get("title", "")
        terms = self._add_searchable(work, values)
        values[LACKS] = [name for name in self._soft if name not in values]
        record = row_of(number, terms, values | {"doc_id": work.texts} if texts else values)
        if texts or "doc_id" not in work.values:
            yield record
        else:
            source = Provenance(work.values["doc_id"], ABSTRACT)
            yield record | _chunk(source, title, work.values["abstract"], 0) | {ROLE: ["record", "chunk"]}
        if not texts:
            return
        shared = {name: value for name, value in values.items() if name in self._on_chunks}
        chunks = (
            (text, chunk)
            for text in texts
            for chunk in chunks_of(bytes(text.markdown).decode(), text.page_starts)
        )
        for part, (text, chunk) in enumerate(islice(chunks, 2**PART_BITS - 1), 1):
            row = row_of(number + part, terms_of(f"{title}\n{chunk.text}"), shared | {"doc_id": [text.pk]})
            yield row | _chunk(
                Provenance(text.pk, text.source_type, chunk.page), title, chunk.text, chunk.offset
            )

    def _values(self, work: Work) -> dict[str, Any]:
        shuffle = blake2b(work.values["unique_id"].encode(), digest_size=8).digest()
        values: dict[str, Any] = {WORK: work.number, ROLE: "record", IDS: work.ids, CITES: work.references}
        values[SHUFFLE] = int.from_bytes(shuffle) >> 1
        for name, path, compared in self._plain:
            if (value := work.values.get(path[0])) is None:
                continue
            if len(path) == 1:
                values[name] = list(map(compared, value)) if type(value) is list else compared(value)
            elif found := at_path(work.values, path):
                values[name] = list(map(compared, found))
        if romanised := at_path(work.values, ["author", ROMANISED]):
            values["author"] += [each for name in romanised for each in orders_of_romanised(name)]
        for name, words in self._plain_words:
            if name in values:
                values[words] = values[name]
        if "author" in values:
            values["author"] = [each for spelled in values["author"] for each in names_of_author(spelled)]
        return values

    def _add_searchable(self, work: Work, values: dict[str, Any]) -> list[str]:
        """Return the searchable fields' terms, with the title's counted twice. Each text is cut into words once."""
        terms: list[str] = []
        for field, path, name, words_name in self._searchable:
            for text in at_path(work.values, path):
                if words := words_in(folded := fold(text)):
                    terms += terms_from(words, folded) * (2 if field.name in _TITLES else 1)
                    values.setdefault(words_name, []).append(" ".join(words))
            if words_name in values and field.kind is not Kind.PROSE:
                values[name] = values[words_name]
        return terms


def _chunk(source: Provenance, title: str, text: str, offset: int) -> Row:
    section = Section(title, text, offset, (Piece(0, len(text)),))
    return readable(str(source), section) | {ROLE: "chunk", SOURCE_TYPE: source.source_type}
