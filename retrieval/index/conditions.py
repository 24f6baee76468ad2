"""A filter is a tree of conditions. It is plain data, which each kind of text index translates."""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Is:
    """Any of the field's values is this one."""

    field: str
    value: str | int


@dataclass(frozen=True, slots=True)
class Among:
    """Any of the field's values is one of these."""

    field: str
    values: tuple[str, ...] | tuple[int, ...]


@dataclass(frozen=True, slots=True)
class StartsWith:
    field: str
    prefix: str


@dataclass(frozen=True, slots=True)
class Pieces:
    """One of the field's values is these short pieces, with anything between them. It scans all that start so."""

    field: str
    pieces: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Between:
    """The value is in this inclusive range, in the field's own type of number. None leaves that end open."""

    field: str
    least: float | None
    most: float | None


@dataclass(frozen=True, slots=True)
class Phrase:
    """One of the field's values has these words in a row."""

    field: str
    words: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Mentions:
    """The section, with its title, has every term of this text, in any order."""

    text: str


@dataclass(frozen=True, slots=True)
class Not:
    part: "Condition"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Condition", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Condition", ...]


Leaf: TypeAlias = Is | Among | StartsWith | Pieces | Between | Phrase | Mentions
Condition: TypeAlias = Leaf | Not | AllOf | AnyOf

EVERYTHING = AllOf(())
