from base64 import b64encode
from collections.abc import Iterable, Mapping

import orjson
import tantivy
from tantivy import FieldType, Occur, Query, Schema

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
from retrieval.index.rows import DOCUMENT, PASSAGES, STORED, WORDS, Fields, Label, Row, Words
from retrieval.index.terms import terms_of


def schema_of(fields: Fields) -> Schema:
    builder = tantivy.SchemaBuilder()
    builder.add_integer_field(DOCUMENT, indexed=True, fast=True)
    builder.add_text_field(WORDS, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field(PASSAGES, tokenizer_name="whitespace", index_option="basic")
    builder.add_bytes_field(STORED, stored=True)
    for name, kind in fields.items():
        if kind is int:
            builder.add_integer_field(name, indexed=True, fast=True)
        elif kind is float:
            builder.add_float_field(name, fast=True)
        elif kind is Words:
            builder.add_text_field(name, tokenizer_name="whitespace", index_option="position")
        else:
            builder.add_text_field(name, fast=kind is Label, tokenizer_name="raw", index_option="basic")
    return builder.build()


def as_json(row: Row) -> str:
    """Adding a row as JSON is several times quicker than adding its values one by one."""
    return orjson.dumps(row, default=lambda stored: b64encode(stored).decode()).decode()


def words_query(schema: Schema, weights: Mapping[str, float]) -> Query:
    terms = (
        Query.boost_query(Query.term_query(schema, WORDS, term, "freq"), weight)
        for term, weight in weights.items()
    )
    return _joined(Occur.Should, terms)


def condition_query(schema: Schema, condition: Condition) -> Query:
    match condition:
        case Not(part):
            return Query.all_query().and_must_not_match(condition_query(schema, part))
        case AllOf(parts):
            queries = [condition_query(schema, part) for part in _flattened(parts)]
            return _joined(Occur.Must, queries) if queries else Query.all_query()
        case AnyOf(parts):
            return _joined(Occur.Should, (condition_query(schema, part) for part in parts))
    return _leaf_query(schema, condition)


def _leaf_query(schema: Schema, condition: Leaf) -> Query:
    match condition:
        case Is(field, value):
            return Query.term_query(schema, field, value, "basic")
        case StartsWith(field, prefix):
            # A regular expression could do this too, but only up to a certain length.
            return Query.fuzzy_term_query(schema, field, prefix, distance=0, prefix=True)
        case Pieces(field, pieces):
            literals = ("".join(f"\\x{{{ord(each):x}}}" for each in piece) for piece in pieces)
            return Query.regex_query(schema, field, ".*".join(literals))
        case Among(field, values):
            return Query.term_set_query(schema, field, list(values))
        case Between(field, least, most):
            return _range_query(schema, field, least, most)
        case Phrase(field, words):
            return _phrase_query(schema, field, words)
        case Mentions(text):
            return condition_query(schema, AllOf(tuple(Is(WORDS, term) for term in set(terms_of(text)))))


def _flattened(parts: Iterable[Condition]) -> list[Condition]:
    """An empty `AllOf` left inside would be one more list to walk, and of every row."""
    return [
        each for part in parts for each in (_flattened(part.parts) if isinstance(part, AllOf) else [part])
    ]


def _range_query(schema: Schema, field: str, least: float | None, most: float | None) -> Query:
    if least is None and most is None:
        return Query.exists_query(field)
    kind = FieldType.Float if isinstance(most if least is None else least, float) else FieldType.Integer
    return Query.range_query(schema, field, kind, least, most)


def _phrase_query(schema: Schema, field: str, words: tuple[str, ...]) -> Query:
    if len(words) > 1:
        return Query.phrase_query(schema, field, list(words))
    return Query.term_query(schema, field, words[0], "basic")


def _joined(occur: Occur, queries: Iterable[Query]) -> Query:
    clauses = [(occur, query) for query in queries]
    # `and_must_match` would turn a query with no clauses into one that asks for the addition alone.
    return Query.boolean_query(clauses) if clauses else Query.empty_query()
