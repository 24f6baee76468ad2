from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal, NamedTuple, TypeAlias


class Collection(StrEnum):
    PAPERS = "papers"
    AUTHORS = "authors"
    SOURCES = "sources"


class Origin(StrEnum):
    """Where two records of a work disagree, the one earlier here wins."""

    OPENALEX = "openalex"
    CROSSREF = "crossref"
    PUBMED = "pubmed"
    JATS = "jats"
    CNKI = "cnki"
    WANFANG = "wanfang"
    CSL = "csl"
    RIS = "ris"
    BIBTEX = "bibtex"
    PDF = "pdf"
    DERIVED = "derived"  # An author or a source, counted from the works here.


@dataclass(frozen=True, slots=True)
class FullText:
    markdown: str
    source_type: Literal["web", "pdf"]
    page_starts: tuple[int, ...] = ()  # Offsets in `markdown`, in code points.
    images: Mapping[str, bytes] = field(default_factory=dict)  # By their names in `markdown`.
    scanned_pages: tuple[int, ...] = ()  # Page numbers, from 1, whose text was not read.
    unread_figures: tuple[str, ...] = ()  # Their files are there, but are damaged or too large.


class Cited(NamedTuple):
    """This is an entry in a work's list of references."""

    ids: Sequence[str]
    title: str  # It is the whole citation where no title is marked.


@dataclass(frozen=True, slots=True)
class Record:
    """A record is one source's account of a work, an author or a venue."""

    origin: Origin
    values: Mapping[str, Any]  # Named as in `papers.fields`. What is unknown or empty is left out.
    ids: tuple[str, ...] = ()  # Made by `papers.identifiers`.
    references: tuple[str, ...] = ()  # Every id that is given for each cited work.
    related: tuple[str, ...] = ()
    updated: str = ""  # ISO 8601, where the source dates its records.
    full_text: FullText | None = None
    collection: Collection = Collection.PAPERS
    cited: tuple[Cited, ...] = ()  # Where the source gives more of its references than one id each.
    # Its file ends in the middle of a line, and its format has no mark for the end.
    may_be_cut: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Deletion:
    """OpenAlex or PubMed has withdrawn this id, or merged it into another."""

    id: str
    merged_into: str = ""
    collection: Collection = Collection.PAPERS


@dataclass(frozen=True, slots=True)
class BadRecord:
    place: str  # Such as "line 12" or "item 3".
    cause: str


Item: TypeAlias = Record | Deletion | BadRecord


class UnreadableFile(Exception):
    """Its message names the cause."""


class NotPapers(UnreadableFile):
    """The file is in no format that holds records. Inside a folder, such a file is passed over."""
