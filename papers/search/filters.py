import difflib
import math
from collections.abc import Collection as Names
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.utils.translation import gettext_lazy as _

from core.api.fields import invalid, printable, storable
from core.errors import ApiError, fill
from papers.fields import FIELDS
from papers.fields.comparing import (
    column,
    comparer,
    period,
    pieces_of_author,
    spellings_of_author,
    words_column,
)
from papers.fields.declaration import NUMERIC, WORDED, Field, Kind
from papers.indexing.rows import CITES, IDS
from papers.records import Collection
from papers.store.works import id_of
from retrieval.chinese import fold
from retrieval.index.conditions import AllOf, Among, AnyOf, Between, Condition, Not, Phrase, Pieces
from retrieval.wording import words_in

MOST_VALUES = 1000  # In one filter.
_MOST_WORDS = 200  # In one value.
_LONGEST_VALUE = 2000  # Characters.
_MOST_VALUES_IN_ALL = 5000
_MOST_SCANS = 500  # Conditions that walk a list in the index: words, dates and fractions.
_SCANS_FOR_INITIALS = 10
_LARGEST = 10**15
_RELATIONS = ("citations", "references", "related_works")


class Filter(NamedTuple):
    field: str
    operator: str  # Without FILTER_OP_.
    value: Any


def conditions_of(collection: Collection, filters: Sequence[Filter]) -> list[Condition]:
    if sum(len(each.value) if isinstance(each.value, list) else 1 for each in filters) > _MOST_VALUES_IN_ALL:
        raise invalid("filters", fill(_("take at most %(most)s values in all."), most=_MOST_VALUES_IN_ALL))
    return affordable([condition_of(field_named(collection, name), *rest) for name, *rest in filters])


def affordable(conditions: list[Condition]) -> list[Condition]:
    """Refuse costly filters. A search cannot be stopped, and holds a thread that every organisation shares."""
    if sum(map(_scans, conditions)) > _MOST_SCANS:
        problem = _(
            "take at most %(most)s words, dates and fractions in all. An author given by initials counts as %(each)s."
        )
        raise invalid("filters", fill(problem, most=_MOST_SCANS, each=_SCANS_FOR_INITIALS))
    return conditions


def _scans(condition: Condition) -> int:
    match condition:
        case AllOf(parts) | AnyOf(parts):
            return sum(map(_scans, parts))
        case Not(part):
            return _scans(part)
        case Phrase(_field, words):
            return len(words)
        case Pieces():
            return _SCANS_FOR_INITIALS
    return 1


def field_named(collection: Collection, name: str) -> Field:
    if name in _RELATIONS:
        raise invalid(name, _("is a list of relations, which /meta-paper-relations gives."))
    fields = FIELDS[collection]
    parent, _dot, leaf = name.removesuffix(".keyword").rpartition(".")
    if parent in fields and fields[parent].leaf == leaf:
        return fields[parent]
    if name not in fields:
        raise unknown_field(name, fields)
    if fields[name].is_refused:
        raise invalid(name, fields[name].description)
    return fields[name]


def unknown_field(name: str, known: Names[str]) -> ApiError:
    typed = printable(name)
    # A short guess such as "year" is part of the real name, and far from it by edits.
    containing = [each for each in known if typed.lower() in each.split("_")]
    nearest = difflib.get_close_matches(typed.lower(), known, 1, 0.75) or containing
    [name, *_others] = nearest or difflib.get_close_matches(typed.lower(), known, 1, 0)
    message = _("Unknown field: %(typed)s. Did you mean %(name)s? /meta-catalog lists them all.")
    return ApiError("invalid_request", fill(message, typed=typed, name=name), field=typed)


def condition_of(field: Field, operator: str, value: Any) -> Condition:
    if operator not in field.operators:
        problem = _("takes %(operators)s.") if field.operators else _("cannot be filtered on.")
        raise invalid(field.name, fill(problem, operators=", ".join(field.operators)))
    values = listed(field, value)
    if operator in ("GT", "GTE", "LT", "LTE"):
        return _beyond(field, operator, value)
    if field.kind in WORDED and operator in ("CONTAINS", "MATCH", "MATCH_PHRASE"):
        return AnyOf(
            tuple(_worded(field, text_of(field, each), operator == "MATCH_PHRASE") for each in values)
        )
    return Not(_equal(field, values)) if operator in ("NE", "NIN") else _equal(field, values)


def listed(field: Field, value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [value]
    if len(values) > MOST_VALUES:
        raise invalid(field.name, fill(_("takes at most %(most)s values."), most=MOST_VALUES))
    return values


def text_of(field: Field, value: Any) -> str:
    if type(value) is bool:  # For access_is_oa, whose values are strings.
        return str(value).lower()
    if type(value) not in (str, int) or not storable(text := str(value)) or len(text) > _LONGEST_VALUE:
        raise invalid(
            field.name, fill(_("takes strings of at most %(most)s characters."), most=_LONGEST_VALUE)
        )
    return text


def _equal(field: Field, values: list[Any]) -> Condition:
    if field.kind is Kind.INTEGER:
        bounds = (_bounds(field, each) for each in values)
        return Among(column(field), tuple(int(least) for least, most in bounds if least == most))
    if field.kind in NUMERIC:
        return AnyOf(tuple(Between(column(field), *_bounds(field, each)) for each in values))
    if field.kind is Kind.BOOLEAN:
        return Among(column(field), tuple(_truth(field, each) for each in values))
    texts = [text_of(field, each) for each in values]
    if field.name in ("unique_id", "references_unique_id"):
        return Among(IDS if field.returned else CITES, tuple(map(id_of, texts)))
    if field.name == "author":
        spellings = (each for text in texts for each in spellings_of_author(text))
        initialled = (Pieces(column(field), pieces) for pieces in map(pieces_of_author, texts) if pieces)
        return AnyOf((Among(column(field), tuple(dict.fromkeys(spellings))), *initialled))
    return Among(column(field), tuple(map(comparer(field), texts)))


def _truth(field: Field, value: Any) -> str:
    if (text := str(value).lower()) not in ("true", "false"):
        raise invalid(field.name, _("must be true or false."))
    return text


def _beyond(field: Field, operator: str, value: Any) -> Condition:
    least, most = _bounds(field, value)
    ends = {
        "GTE": (least, None),
        "LTE": (None, most),
        "GT": (math.nextafter(most, math.inf) if field.kind is Kind.FLOAT else most + 1, None),
        "LT": (None, math.nextafter(least, -math.inf) if field.kind is Kind.FLOAT else least - 1),
    }
    return Between(column(field), *ends[operator])


def _bounds(field: Field, value: Any) -> tuple[float, float]:
    """Return the least and the most that equal the value. A month has many days, and a fraction no whole number."""
    try:
        if field.kind is Kind.DATE:
            return period(str(value))
        if type(value) not in (int, float, str) or not abs(number := float(value)) < _LARGEST:
            raise ValueError
    except (ValueError, OverflowError):
        problem = (
            _("takes YYYY, YYYY-MM or YYYY-MM-DD.") if field.kind is Kind.DATE else _("must be a number.")
        )
        raise invalid(field.name, problem) from None
    return (number, number) if field.kind is Kind.FLOAT else (math.ceil(number), math.floor(number))


def _worded(field: Field, text: str, is_phrase: bool) -> Condition:
    """What is written without a space, as a Chinese word or a hyphenated one is, must be found together."""
    folded = fold(text)
    runs = [words for part in ([folded] if is_phrase else folded.split()) if (words := tuple(words_in(part)))]
    if not 0 < sum(map(len, runs)) <= _MOST_WORDS:
        raise invalid(field.name, fill(_("takes from 1 to %(most)s words."), most=_MOST_WORDS))
    return AllOf(tuple(Phrase(words_column(field), words) for words in runs))
