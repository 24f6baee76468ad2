"""The filter tree. It is plain data, which each kind of text index translates."""

from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True, slots=True)
class Is:
    """Any of the field's values is this one."""

    field: str
    value: str | int


@dataclass(frozen=True, slots=True)
class StartsWith:
    field: str
    prefix: str


@dataclass(frozen=True, slots=True)
class Between:
    """Inclusive."""

    field: str
    least: int
    most: int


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


Condition: TypeAlias = Is | StartsWith | Between | Mentions | Not | AllOf | AnyOf

EVERYTHING = AllOf(())
