"""This module parses a semantic search's `filters`.

A paper that lacks a field passes, except that `doc_id` is a hard scope.
"""

from typing import Any

from django.utils.translation import gettext_lazy as _

from core.api.fields import invalid
from core.errors import ApiError, fill
from papers.fields import FIELDS
from papers.fields.comparing import column
from papers.fields.declaration import NUMERIC, Field
from papers.indexing.rows import LACKS, ON_CHUNKS
from papers.records import Collection
from papers.search.content import DOC_ID
from papers.search.filters import MOST_VALUES, affordable, condition_of, field_named, unknown_field
from retrieval.index.conditions import EVERYTHING, AllOf, Among, AnyOf, Condition, Is

_FIELDS = FIELDS[Collection.PAPERS]
_DIMENSIONS = {"primary_topic": "primary_topic", "primary_topic_domain": "primary_topic.domain.display_name"}
_NAMES = ("lang", "topics", *(name for name in ON_CHUNKS if name not in _DIMENSIONS.values()))
_ENDS = ("gte", "gt", "lte", "lt")


def soft_conditions(filters: dict[str, Any]) -> Condition:
    if unknown := [name for name in filters if name not in _NAMES]:
        raise unknown_field(unknown[0], _NAMES)
    parts = [_condition(name, value) for name, value in filters.items() if value is not None]
    return AllOf(tuple(affordable(parts)))


def _condition(name: str, value: Any) -> Condition:
    if name == "doc_id":
        return _scope(value)
    if name == "topics":
        return _topics(value)
    if name == "metadata_type" and str(value).lower() not in ("paper", "ebook"):
        raise invalid(name, _("must be paper or ebook."))
    return soft(field_named(Collection.PAPERS, "language" if name == "lang" else name), value)


def soft(field: Field, value: Any) -> Condition:
    if value == []:
        return EVERYTHING
    hard = _numeric(field, value) if field.kind in NUMERIC else condition_of(field, "IN", value)
    return AnyOf((hard, Is(LACKS, column(field))))


def softly_filtered(condition: Condition) -> list[str]:
    """Return the columns that a paper may lack and still pass."""
    match condition:
        case AllOf(parts) | AnyOf(parts):
            return [name for part in parts for name in softly_filtered(part)]
        case Is(field, name) if field == LACKS:
            return [str(name)]
    return []


def _numeric(field: Field, value: Any) -> Condition:
    if isinstance(value, list) and len(value) == 2:
        value = dict(zip(("gte", "lte"), value, strict=True))
    if not isinstance(value, dict):
        return condition_of(field, "IN", value)
    if not value.keys() <= set(_ENDS):
        raise invalid(field.name, _("takes a value, [least, most], or an object with gte, gt, lte or lt."))
    return AllOf(tuple(condition_of(field, end.upper(), at) for end, at in value.items() if at is not None))


def _scope(value: Any) -> Condition:
    if isinstance(value, dict) and value.keys() in ({"eq"}, {"in"}):
        [value] = value.values()
    given = value if isinstance(value, list) else [value]
    ids = {each.lower() if isinstance(each, str) else "" for each in given}
    if len(ids) > MOST_VALUES:
        raise ApiError("scope_too_large", fill(_("doc_id takes at most %(most)s ids."), most=MOST_VALUES))
    if not all(map(DOC_ID.fullmatch, ids)):
        raise invalid("doc_id", _("must be 64 hexadecimal digits, from a search. A unique_id will not do."))
    return Among("doc_id", tuple(ids))


def _topics(value: Any) -> Condition:
    is_shaped = isinstance(value, dict) and value.keys() <= {"logic", "dimensions"}
    logic = str(value.get("logic") or "or").lower() if is_shaped else ""
    if logic not in ("and", "or") or not isinstance(dimensions := value.get("dimensions"), dict):
        raise invalid("topics", _("takes an object with dimensions, and a logic of and or or."))
    if unknown := [name for name in dimensions if name not in _DIMENSIONS]:
        raise unknown_field(unknown[0], _DIMENSIONS)
    parts = tuple(
        soft(_FIELDS[_DIMENSIONS[name]], each) for name, each in dimensions.items() if each is not None
    )
    return AnyOf(parts) if logic == "or" and parts else AllOf(parts)
