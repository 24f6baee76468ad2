"""Metadata becomes terms of one field, so that an index needs no field for each key that callers invent.

Tantivy's Python binding has no range over terms. So a number is written as 16 hexadecimal digits that sort as
numbers do, and each of its prefixes is a term. Any range is then at most 240 prefixes.
"""

import json
import struct
from collections.abc import Iterator, Mapping
from datetime import UTC, date, datetime
from itertools import accumulate, islice

from knowledge.filing import Value, as_date, as_number
from knowledge.where import AtLeast, Bound, Clause, OneOf
from retrieval.index.conditions import Among, Condition

FIELD = "metadata"

_DIGITS = "0123456789abcdef"
_SIGN_BIT = 1 << 63
_ALL_BITS = (1 << 64) - 1


def terms_of(metadata: Mapping[str, Value]) -> list[str]:
    terms = [_spelled(key, value) for key, value in metadata.items()]
    for key, value in metadata.items():
        for scale, digits in map(_on_its_scale, _comparable(value)):
            terms += islice(accumulate(digits, initial=_term(key, scale, "")), 1, None)
    return terms


def condition_of(clause: Clause) -> Condition:
    if isinstance(clause, OneOf):
        return Among(FIELD, tuple(_exactly(clause.key, value) for value in clause.values))
    scale, digits = _on_its_scale(clause.bound)
    prefixes = [digits, *_prefixes_beyond(digits, upwards=isinstance(clause, AtLeast))]
    return Among(FIELD, tuple(_term(clause.key, scale, prefix) for prefix in prefixes))


def _exactly(key: str, value: Value) -> str:
    """A number finds its value however that is spelled, and a string finds only its own spelling."""
    return _spelled(key, value) if isinstance(value, str | bool) else _term(key, *_on_its_scale(value))


def _spelled(key: str, value: Value) -> str:
    return _term(key, "text", value if isinstance(value, str) else json.dumps(value))


def _term(key: str, scale: str, text: str) -> str:
    return f"{len(key)}:{key}:{scale}:{text}"


def _comparable(value: Value) -> list[Bound]:
    """A date is compared with a day by its own calendar day, and with a moment by its instant."""
    if (number := as_number(value)) is not None:
        return [number]
    if isinstance(when := as_date(value), datetime):
        return [when.date(), when]
    return [when, datetime(when.year, when.month, when.day, tzinfo=UTC)] if when else []


def _on_its_scale(value: Bound) -> tuple[str, str]:
    if isinstance(value, datetime):
        return "moment", _sortable((value if value.tzinfo else value.replace(tzinfo=UTC)).timestamp())
    return ("day", _sortable(value.toordinal())) if isinstance(value, date) else ("number", _sortable(value))


def _sortable(number: float) -> str:
    bits = int.from_bytes(struct.pack(">d", number + 0.0))  # Adding zero turns -0.0 into 0.0.
    return f"{bits ^ (_ALL_BITS if bits & _SIGN_BIT else _SIGN_BIT):016x}"


def _prefixes_beyond(digits: str, *, upwards: bool) -> Iterator[str]:
    for place, digit in enumerate(digits):
        lower, _itself, higher = _DIGITS.partition(digit)
        yield from (digits[:place] + other for other in (higher if upwards else lower))
