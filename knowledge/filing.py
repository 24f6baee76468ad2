"""A document is filed under a collection, flat metadata and a date. This module checks what a caller gives."""

import json
import math
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any, TypeAlias

from django.utils.translation import gettext_lazy as _

from core.api.fields import TYPED_DAY, printable, storable
from core.collection_names import BadCollectionName, clean_collection
from core.errors import Message, fill

Value: TypeAlias = str | int | float | bool
Metadata: TypeAlias = dict[str, Value]

MAX_KEYS = 50
MAX_KEY = 64  # Characters.
MAX_STRING = 1000  # Characters.
MAX_WHOLE_NUMBER = 2**53  # Beyond it, a float no longer tells neighbours apart.

_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:.+", re.ASCII)
_NUMERAL = re.compile(r"-?\d{1,15}(\.\d+)?", re.ASCII)  # A float holds a whole number of 15 digits exactly.


class BadFiling(ValueError):
    def __init__(self, field: str, problem: Message) -> None:
        super().__init__(field)
        self.field, self.problem = field, problem


@dataclass(frozen=True, slots=True)
class Filing:
    """A field is None if the caller left it out."""

    collection: str | None = None
    metadata: Metadata | None = None
    published: str | None = None  # ISO 8601.

    def over(self, common: "Filing") -> "Filing":
        """Return one document's filing, completed from that of its call. The metadata of both is merged."""
        both = [each for each in (common.metadata, self.metadata) if each is not None]
        return Filing(
            self.collection or common.collection,
            {key: value for each in both for key, value in each.items()} if both else None,
            self.published or common.published,
        )


UNFILED = Filing()
FIELDS = ("collection", "metadata", "published")


def filing_of(given: Mapping[str, Any]) -> Filing:
    """Read the three fields from JSON values, of which a null or an empty string counts as left out."""
    collection, metadata, published = (None if given.get(name) == "" else given.get(name) for name in FIELDS)
    return Filing(
        None if collection is None else _collection(collection),
        None if metadata is None else _metadata(metadata),
        None if published is None else _published(published),
    )


def clean_key(key: str, field: str) -> str:
    if not (0 < len(key.strip()) <= MAX_KEY and storable(key)):
        raise BadFiling(field, fill(_("each key must be text of 1 to %(limit)s characters."), limit=MAX_KEY))
    return unicodedata.normalize("NFC", key.strip())


def clean_value(key: str, value: object, field: str) -> Value:
    if isinstance(value, str) and len(value) <= MAX_STRING and storable(value):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, int) and abs(value) <= MAX_WHOLE_NUMBER:
        return value
    if isinstance(value, float) and math.isfinite(value) and abs(value) <= MAX_WHOLE_NUMBER:
        return value
    if isinstance(value, str):
        problem = _("“%(key)s” must be text of at most %(limit)s characters.")
    elif isinstance(value, int | float):
        problem = _("“%(key)s” is too large a number to compare exactly. Send it as a string.")
    else:
        problem = _("“%(key)s” must be one string, number or boolean.")
    raise BadFiling(field, fill(problem, key=printable(key), limit=MAX_STRING))


def typed_value(typed: str) -> Value:
    """Read what a person typed. It is a number only if nothing would be lost, so 007 and 1.10 stay text."""
    with suppress(ValueError, RecursionError):
        value = json.loads(typed)
        if isinstance(value, str):
            return value
        if isinstance(value, int | float) and repr(value).lower() == typed and abs(value) <= MAX_WHOLE_NUMBER:
            return value
    return typed


def as_number(value: object) -> float | None:
    """Return the number that the value is, or that it spells, as the cells of a form or a CSV file do."""
    if isinstance(value, str):
        return float(value) if _NUMERAL.fullmatch(value) else None
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def as_date(value: object) -> date | datetime | None:
    """Return the day or the moment that a string names, year first, or None for any other value."""
    text = value if isinstance(value, str) else ""
    with suppress(ValueError):
        if parts := TYPED_DAY.fullmatch(text):
            return date(*map(int, parts.groups()))
        if _ISO_MOMENT.fullmatch(text):
            return datetime.fromisoformat(text)
    return None


def _collection(typed: object) -> str:
    if not isinstance(typed, str):
        raise BadFiling("collection", _("must be a string."))
    try:
        return clean_collection(typed)
    except BadCollectionName as error:
        raise BadFiling("collection", error.problem) from None


def _metadata(given: object) -> Metadata:
    if not isinstance(given, dict):
        raise BadFiling("metadata", _('must be a JSON object, such as {"dept": "hr", "year": 2025}.'))
    if len(given) > MAX_KEYS:
        raise BadFiling("metadata", fill(_("takes at most %(limit)s keys."), limit=MAX_KEYS))
    present = ((key, value) for key, value in given.items() if value is not None)
    return {clean_key(key, "metadata"): clean_value(key, value, "metadata") for key, value in present}


def _published(typed: object) -> str:
    text = unicodedata.normalize("NFKC", typed).strip() if isinstance(typed, str) else ""
    if not (when := as_date(text)):
        raise BadFiling("published", _("must be a date such as 2024-05-20."))
    return when.isoformat(timespec="seconds") if isinstance(when, datetime) else when.isoformat()
