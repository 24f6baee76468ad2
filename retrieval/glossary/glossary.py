"""Queries are reworded by the built-in glossary and the operator's own rows."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import astuple, dataclass
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import NamedTuple

from retrieval.chinese import HAN, fold
from retrieval.glossary.lexicon import Lexicon, key_of

DATA = Path(__file__).parent
_COLUMNS = {"TW": 0, "HK": 1, "CN": 2}
# A word after ~ has other meanings too (~质量 is also "mass"). It is given as a wording, but never itself reworded.
_WORD = re.compile("~?([^\t|]+)")
_UNAMBIGUOUS_WORD = re.compile("(?:^|[\t|])([^\t|~][^\t|]*)")
# Two characters often meet by chance (平台大戰), so a name or a rarer word that short must visibly begin a word.
_WORD_START = re.compile(f"(?<![{HAN}])|(?<=[的在和与及跟或是于从到去读念考比年])|(?<=考上|请问|国立)")
# Beside one of these, a short foreign name is only part of a longer one (卡達爾).
_TRANSLITERATION = frozenset("斯尔姆兹娃尼洛弗")


@dataclass(frozen=True)
class Row:
    """A cell is empty, or holds alternatives separated by `|` with the commonest first."""

    taiwan: str = ""
    hong_kong: str = ""
    mainland: str = ""


class _Kind(Enum):
    WORD = auto()
    SHORT_WORD = auto()
    FOREIGN_NAME = auto()
    SHORT_NAME = auto()


class _Entry(NamedTuple):
    line: str  # Split only when matched, which keeps loading quick and small.
    kind: _Kind

    def cells(self) -> list[list[str]]:
        return [_WORD.findall(cell) for cell in self.line.split("\t")]


class Glossary:
    """It holds the built-in rows and the operator's, which win."""

    def __init__(self, rows: Iterable[Row] = ()) -> None:
        own = _index(map(_line_of, rows), _Kind.WORD)
        self._lexicon = Lexicon({**_built_in().meanings, **own}) if own else _built_in()

    def reword(self, query: str, region: str) -> str:
        """Put known words in the wording of `TW`, `HK` or `CN`. The rest stays exactly as typed."""
        column = _COLUMNS[region]
        return self._replace(query, lambda key, entry: _regional(key, entry, column))

    def other_name(self, query: str) -> str:
        """Replace short names by official ones, and official names by short ones."""
        return self._replace(query, _other_name)

    def synonyms(self, folded: str) -> list[tuple[str, tuple[str, ...]]]:
        """Return each known word in a folded text once, with its other folded wordings."""
        found = {folded[start:end]: entry for start, end, entry in self._find(key_of(folded))}
        return [(word, others) for word, entry in found.items() if (others := _other_wordings(word, entry))]

    def _find(self, keyed: str) -> Iterator[tuple[int, int, _Entry]]:
        for start, end, entry in self._lexicon.find(keyed):
            if _stands_alone(keyed, start, end, entry.kind):
                yield start, end, entry

    def _replace(self, query: str, replacement: Callable[[str, _Entry], str | None]) -> str:
        keyed, pieces, copied_to = key_of(query), [], 0
        for start, end, entry in self._find(keyed):
            if word := replacement(keyed[start:end], entry):
                pieces += [query[copied_to:start], word]
                copied_to = end
        return "".join(pieces) + query[copied_to:]


def _stands_alone(keyed: str, start: int, end: int, kind: _Kind) -> bool:
    if kind in (_Kind.SHORT_WORD, _Kind.SHORT_NAME) and end - start <= 2:
        return bool(_WORD_START.match(keyed, start))
    if kind is _Kind.FOREIGN_NAME and end - start <= 3:
        return _TRANSLITERATION.isdisjoint(keyed[start - 1 : start] + keyed[end : end + 1])
    return True


def _regional(key: str, entry: _Entry, column: int) -> str | None:
    words = [] if entry.kind is _Kind.SHORT_NAME else entry.cells()[column]
    return words[0] if words and key not in map(key_of, words) else None


def _other_name(key: str, entry: _Entry) -> str | None:
    if entry.kind is not _Kind.SHORT_NAME:
        return None
    short, official = entry.cells()
    return official[0] if key in map(key_of, short) else short[0]


def _other_wordings(word: str, entry: _Entry) -> tuple[str, ...]:
    others = (other for other in _WORD.findall(entry.line) if key_of(other) != key_of(word))
    return tuple(dict.fromkeys(map(fold, others)))


def _line_of(row: Row) -> str:
    """Write the operator's row as a line of the files, however it was spaced and with either width of bar."""
    cells = (re.split("[|｜]", cell) for cell in astuple(row))
    return "\t".join("|".join(" ".join(word.split()) for word in cell) for cell in cells)


def _index(lines: Iterable[str], kind: _Kind) -> dict[str, _Entry]:
    entries = (_Entry(line, kind) for line in lines)
    return {key: entry for entry in entries for key in _UNAMBIGUOUS_WORD.findall(key_of(entry.line))}


def _lines(pattern: str) -> Iterator[str]:
    for path in sorted(DATA.glob(pattern)):
        yield from (line for line in path.read_text("utf-8").splitlines() if not line.startswith("#"))


@cache
def _built_in() -> Lexicon[_Entry]:
    ordinary = dict.fromkeys(key_of(" ".join(_lines("ordinary.txt"))).split())
    words = _index(_lines("words/*.tsv"), _Kind.WORD)
    short_words = _index(_lines("short/*.tsv"), _Kind.SHORT_WORD)
    foreign_names = _index(_lines("foreign/*.tsv"), _Kind.FOREIGN_NAME)
    short_names = _index(_lines("short-names.tsv"), _Kind.SHORT_NAME)
    return Lexicon({**ordinary, **words, **short_words, **foreign_names, **short_names})
