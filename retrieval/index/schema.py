"""How sections, questions and conditions are put to Tantivy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import orjson
import tantivy
from tantivy import FieldType, Occur, Query, Schema

from retrieval.index.conditions import (
    EVERYTHING,
    AllOf,
    AnyOf,
    Between,
    Condition,
    Is,
    Mentions,
    Not,
    StartsWith,
)
from retrieval.index.sections import Section
from retrieval.index.terms import terms_of

DOCUMENT, WORDS, PASSAGES, _STORED = "_document", "_words", "_passages", "_stored"

# The fields that conditions can name.
Fields = Mapping[str, type[str] | type[int]]


@dataclass(frozen=True, slots=True)
class Entry:
    """A document to index. `version` comes back with its hits, so that a stale one can be told."""

    document: int
    version: str
    title: str
    text: str
    values: Mapping[str, Iterable[str] | Iterable[int]]


def schema_of(fields: Fields) -> Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field(DOCUMENT, indexed=True, fast=True)
    builder.add_text_field(WORDS, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field(PASSAGES, tokenizer_name="whitespace", index_option="basic")
    builder.add_bytes_field(_STORED, stored=True)
    for name, kind in fields.items():
        if kind is int:
            builder.add_integer_field(name, indexed=True, fast=True)
        else:
            builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    return builder.build()


def row_of(entry: Entry, section: Section) -> tantivy.Document:
    row = tantivy.Document()
    row.add_integer(DOCUMENT, entry.document)
    row.add_text(WORDS, " ".join(terms_of(f"{section.title}\n{section.text}")))
    row.add_text(PASSAGES, " ".join(map(str, section.passages)))
    row.add_bytes(
        _STORED, orjson.dumps([entry.version, section.title, section.text, section.start, section.spans])
    )
    for name, values in entry.values.items():
        for value in values:
            row.add_text(name, value) if isinstance(value, str) else row.add_integer(name, value)
    return row


def read_row(row: tantivy.Document) -> tuple[str, Section]:
    version, title, text, start, spans = orjson.loads(row[_STORED][0])
    return version, Section(title, text, start, tuple(map(tuple, spans)))


def words_query(schema: Schema, weights: Mapping[str, float]) -> Query:
    terms = (
        Query.boost_query(Query.term_query(schema, WORDS, term, "freq"), weight)
        for term, weight in weights.items()
    )
    return _joined(Occur.Should, terms)


def condition_query(schema: Schema, condition: Condition) -> Query:
    match condition:
        case Is(field, value):
            return Query.term_query(schema, field, value, "basic")
        case StartsWith(field, prefix):
            # A regular expression could do this too, but only up to a certain length.
            return Query.fuzzy_term_query(schema, field, prefix, distance=0, prefix=True)
        case Between(field, least, most):
            return Query.range_query(schema, field, FieldType.Integer, least, most)
        case Mentions(text):
            return condition_query(schema, AllOf(tuple(Is(WORDS, term) for term in set(terms_of(text)))))
        case Not(part):
            return Query.all_query().and_must_not_match(condition_query(schema, part))
        case AllOf(parts):
            queries = [condition_query(schema, part) for part in parts if part != EVERYTHING]
            return _joined(Occur.Must, queries) if queries else Query.all_query()
        case AnyOf(parts):
            return _joined(Occur.Should, (condition_query(schema, part) for part in parts))


def _joined(occur: Occur, queries: Iterable[Query]) -> Query:
    return Query.boolean_query([(occur, query) for query in queries])
