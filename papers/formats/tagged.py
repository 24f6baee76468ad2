"""This module reads files of tagged lines, as RIS, MEDLINE and the Chinese databases' exports all are."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import TypeAlias

from django.utils.translation import gettext as _

from papers.formats.source import MAX_RECORD, RecordFile, fault_in, too_large
from papers.formats.values import without_colour
from papers.records import BadRecord, Item, Record

# In the file's order. A value that was wrapped keeps its line breaks.
Tags: TypeAlias = list[tuple[str, str]]


@dataclass(frozen=True)
class TagDialect:
    sign: re.Pattern[str]  # Found near the top of such a file.
    tag: re.Pattern[str]  # At the start of a line. Its one group is the tag's name.
    read: Callable[[str, Tags], Item]
    last: str = ""  # The tag that closes a record, if one does.


@dataclass
class _Draft:
    number: int
    fields: list[tuple[str, list[str]]] = field(default_factory=list)
    loose: list[str] = field(default_factory=list)  # Lines after a blank one: a footer, unless a tag follows.
    size: int = 0

    def add(self, tag: str, text: str) -> None:
        self.size += len(text) + 50  # Empty lines take memory too.
        if self.size > MAX_RECORD:
            return
        if tag:
            if self.loose:
                self.fields[-1][1].extend(self.loose)
            self.fields.append((tag, [text]))
            self.loose = []
        else:
            (self.loose if self.loose or not text.strip() else self.fields[-1][1]).append(text)

    def item(self, dialect: TagDialect) -> Item:
        place = f"line {self.number}"
        tags = [(tag, "\n".join(map(str.strip, lines)).strip()) for tag, lines in self.fields]
        fault = too_large() if self.size > MAX_RECORD else fault_in("".join(text for _tag, text in tags))
        return BadRecord(place, fault) if fault else dialect.read(place, tags)


def read_tagged(source: RecordFile, dialect: TagDialect) -> Iterator[Item]:
    """A record starts wherever the tag that opened the first one comes again."""
    first, draft = _first_tag(source, dialect), None
    for number, stated in source.lines():
        text = _as_exported(stated)
        found = dialect.tag.match(text)
        tag = found[1].upper() if found else ""
        if tag == first:
            if draft:
                yield draft.item(dialect)
            draft = _Draft(number)
        elif tag and not draft and dialect.last and tag != dialect.last:  # It has lost its opening tag.
            draft = _Draft(number)
        if draft:
            draft.add(tag, text[found.end() :] if found else text)
            if tag and tag == dialect.last:
                yield draft.item(dialect)
                draft = None
    if draft and dialect.last:
        yield BadRecord(f"line {draft.number}", _("the file ends inside it"))
    elif draft:
        last = draft.item(dialect)
        yield replace(last, may_be_cut=source.ends_mid_line) if isinstance(last, Record) else last


def _as_exported(text: str) -> str:
    """Undo what a word processor or a terminal did to the line."""
    return without_colour(text).replace("\xa0", " ")


def _first_tag(source: RecordFile, dialect: TagDialect) -> str:
    sign = dialect.sign.search(source.opening)
    found = sign and dialect.tag.match(source.opening, sign.start())
    return found[1].upper() if found else ""


def by_meaning(tags: Tags, meanings: Mapping[str, str]) -> dict[str, list[str]]:
    """`meanings` gives the tags, parted by |, that may hold each thing. The first that is there counts."""
    stated: dict[str, list[str]] = {}
    for tag, text in tags:
        if text:
            stated.setdefault(tag, []).append(text)
    entry: dict[str, list[str]] = {}
    for meaning, names in meanings.items():
        entry[meaning] = []
        for tag in _tags_in(names):
            if tag in stated:
                entry[meaning] = stated[tag]
                break
    return entry


@cache
def _tags_in(names: str) -> list[str]:
    return names.upper().split("|")
