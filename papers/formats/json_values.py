"""This module reads the values in JSON Lines, or in one document of any size, each with its place."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any, TypeAlias

import ijson
import orjson
from django.utils.translation import gettext as _

from papers.formats.source import DAMAGE, MAX_RECORD, Broken, RecordFile, fault_in, too_large
from papers.records import BadRecord

MAX_DEPTH = 100

Placed: TypeAlias = tuple[str, Any] | BadRecord
# The keys under which OpenAlex's and Crossref's APIs put their records.
_ENVELOPES = ("results", "items", "message")
_NAN = re.compile(r'":(?<!\\":) ?(?:NaN|-?Infinity)(?= *[,}\r\n]|$)')
_PART_OF_NAN = '\\": -NaInfity'


def json_values(source: RecordFile) -> Iterator[Placed]:
    return _by_line(source) if _has_a_value_a_line(source) else _streamed(source)


def _has_a_value_a_line(source: RecordFile) -> bool:
    """The first lines may be bad ones. In one document, no whole object has a line to itself so soon."""
    if source.opening.startswith("["):  # An array may be one line of any length.
        return False
    with suppress(*DAMAGE):
        for text in islice((text.strip() for _number, text in source.lines() if text.strip()), 5):
            if text.endswith(("[", "{")):
                return False
            if text.startswith("{") and not isinstance(_parsed("", text), BadRecord):
                return True
    return False


def _by_line(source: RecordFile) -> Iterator[Placed]:
    for number, text in source.lines():
        if text and not text.isspace() and not text.startswith(("//", "#")):
            place = f"line {number}"
            value = _parsed(place, text)
            if isinstance(value, BadRecord):
                yield value
            elif (inner := _unwrapped(value)) is None:
                yield place, value
            else:
                yield from ((f"{place}, item {index}", entry) for index, entry in enumerate(inner, 1))


def _parsed(place: str, text: str) -> Any:
    if len(text) <= MAX_RECORD:
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(text)
    if fault := fault_in(text):
        return BadRecord(place, fault)
    try:  # Slower, but it takes NaN, half of a surrogate pair and a typed tab.
        return json.loads(text.strip().removesuffix(","), strict=False)
    except ValueError as error:
        return BadRecord(place, _not_json(getattr(error, "msg", str(error))))
    except RecursionError:
        return BadRecord(place, _too_deep())


def _unwrapped(value: Any) -> list[Any] | None:
    """Return the records inside the value, unless it is one itself."""
    inner = value
    while type(inner) is dict and (
        keys := [key for key in _ENVELOPES if type(inner.get(key)) in (list, dict)]
    ):
        inner = inner[keys[0]]
    return inner if type(inner) is list else None if inner is value else [inner]


def _streamed(source: RecordFile) -> Iterator[Placed]:
    builder, events, count, unspent = _Builder(), ijson.sendable_list(), 0, 0
    parser = ijson.basic_parse_coro(events, multiple_values=True, allow_comments=True)
    for chunk in _without_nan(source.chunks()):
        fault = _send(parser, chunk)
        before = count
        for value in builder.feed(events):
            count += 1
            yield f"item {count}", value
        events.clear()
        unspent = unspent + len(chunk) if count == before else 0
        if fault or unspent > MAX_RECORD:
            raise Broken(fault or too_large())


def _without_nan(chunks: Iterator[str]) -> Iterator[str]:
    """Python writes NaN where JSON has null. A chunk's end waits for the next, in case one is cut in two."""
    rest = ""
    for chunk in chunks:
        text = rest + chunk
        cut = len(text.rstrip(_PART_OF_NAN)) if chunk else len(text)
        cut = cut if len(text) - cut < 30 else len(text)
        if cut:
            yield _NAN.sub('":null', text[:cut])
        rest = text[cut:]
    yield ""


def _send(parser: Any, chunk: str) -> str:
    try:
        parser.send(chunk.encode("utf-8", "surrogatepass")) if chunk else parser.close()
    except (ijson.JSONError, ValueError, ArithmeticError) as error:
        why = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else str(error)
        return fault_in(chunk) or _not_json(why.partition("\n")[0])
    return ""


class _Builder:
    """This builds values from a parser's events, and hands over the entries of a list of records one by one."""

    def __init__(self) -> None:
        self._open: list[tuple[Any, str]] = []  # Each container, and its key in the one around it.
        self._key = ""
        self._depth_of_list = 0  # Of the list of records, while inside it.
        self._had_list = False

    def feed(self, events: list[tuple[str, Any]]) -> Iterator[Any]:
        for event, value in events:
            if event == "map_key":
                self._key = value
            elif event in ("start_map", "start_array"):
                self._start({} if event == "start_map" else [])
            else:
                if event in ("end_map", "end_array"):
                    value, self._key = self._open.pop()
                yield from self._finish(float(value) if type(value) is Decimal else value)

    def _start(self, container: Any) -> None:
        if len(self._open) >= MAX_DEPTH:
            raise Broken(_too_deep())
        self._open.append((container, self._key))
        if (
            container == []
            and not self._depth_of_list
            and all(key in _ENVELOPES for _, key in self._open[1:])
        ):
            self._depth_of_list, self._had_list = len(self._open), True

    def _finish(self, value: Any) -> list[Any]:
        depth = len(self._open)
        if depth < self._depth_of_list:
            self._depth_of_list = 0
        if not depth:
            had_list, self._had_list = self._had_list, False
            return [] if had_list else _unwrapped(value) or [value]
        if depth == self._depth_of_list:
            return _unwrapped(value) or [value]
        around = self._open[-1][0]
        if type(around) is list:
            around.append(value)
        else:
            around[self._key] = value
        return []


def _not_json(why: str) -> str:
    return _("it is not valid JSON (%(why)s)") % {"why": why.strip(" .")}


def _too_deep() -> str:
    return _("it is nested more than %(limit)s deep") % {"limit": MAX_DEPTH}
