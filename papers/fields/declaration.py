"""Each field is declared once. The index, validation and the catalog all follow from its declaration."""

from dataclasses import dataclass
from enum import StrEnum

from core.errors import Message


class Kind(StrEnum):
    """A field's kind says how its values are compared."""

    ID = "id"  # Whole, after the field's own normalisation.
    LABEL = "label"  # Whole, in any case, width or script. Few enough to count and to sample.
    NAME = "name"  # As a label, or by its words.
    PHRASE = "phrase"  # Whole or by its words, and too various to count.
    PROSE = "prose"  # By its words only.
    INTEGER = "integer"
    FLOAT = "float"
    DATE = "date"
    BOOLEAN = "boolean"
    SHOWN = "shown"  # It is returned, and never compared.


NUMERIC = frozenset({Kind.INTEGER, Kind.FLOAT, Kind.DATE})
WORDED = frozenset({Kind.NAME, Kind.PHRASE, Kind.PROSE})
COUNTED = frozenset({Kind.LABEL, Kind.NAME, Kind.BOOLEAN})

_TYPES = {Kind.INTEGER: "Integer", Kind.FLOAT: "Float", Kind.BOOLEAN: "Boolean"}
_EXACT = ("EQ", "NE", "IN", "NIN")
_RANGES = ("GT", "GTE", "LT", "LTE")
_BY_WORDS = ("CONTAINS", "MATCH", "MATCH_PHRASE")
OPERATORS = ("EQ", "NE", *_RANGES, "IN", "NIN", *_BY_WORDS)


@dataclass(frozen=True)
class Field:
    name: str  # Dots lead into objects, and into each object of a list.
    kind: Kind
    description: Message
    shape: str = ""  # List[string], List[object] or Object, if it is not one plain value.
    default: bool = False
    searchable: bool = False
    returned: bool = True
    leaf: str = ""  # The key that filters compare, in a list of objects.
    scheme: str = ""  # An id's scheme, for `papers.identifiers`.
    is_refused: bool = False  # Sciverse has it, but nothing that can be imported does.

    @property
    def type(self) -> str:
        return self.shape or _TYPES.get(self.kind, "String")

    @property
    def sortable(self) -> bool:
        return self.kind in NUMERIC and not self.shape

    @property
    def operators(self) -> tuple[str, ...]:
        if self.kind in NUMERIC:
            return _EXACT + _RANGES
        if self.kind in WORDED:
            return _BY_WORDS if self.kind is Kind.PROSE else _EXACT + _BY_WORDS
        return () if self.kind is Kind.SHOWN else (*_EXACT, "CONTAINS") if self.shape else _EXACT


STRINGS = "List[string]"
OBJECTS = "List[object]"
OBJECT = "Object"
