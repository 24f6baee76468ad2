"""This module parses a metadata search's `query`: plain keywords, or with AND, OR, NOT, brackets and quoted phrases."""

import re
from dataclasses import dataclass

from django.utils.translation import gettext_lazy as _

from core.api.fields import invalid
from core.errors import fill
from papers.fields import FIELDS
from papers.fields.comparing import words_column
from papers.identifiers import identifier
from papers.indexing.rows import IDS
from papers.records import Collection
from retrieval.bm25 import cjk_runs
from retrieval.chinese import fold
from retrieval.glossary import Glossary
from retrieval.index.conditions import EVERYTHING, AllOf, AnyOf, Condition, Is, Mentions, Not, Phrase
from retrieval.index.terms import IndexQuestion
from retrieval.wording import words_in

_MOST_TERMS = 64
_TOKEN = re.compile(r'["“][^"“”]*["”]|[()（）]|[^\s()（）"“”]+')
_OPERATORS = ("AND", "OR", "NOT")
_OPEN = ("(", "（")
_CLOSE = (")", "）")


@dataclass(frozen=True, slots=True)
class Keywords:
    where: Condition
    weights: dict[str, float] | None


def keywords_of(query: str, collection: Collection, glossary: Glossary) -> Keywords:
    if len(query.split()) == 1 and (doi := identifier("doi", query)):
        return Keywords(_with_doi(doi, collection), None)
    tokens = _TOKEN.findall(query)
    parser = _Parser(tokens, collection)
    if any(token in _OPERATORS for token in tokens):
        where = parser.parse()
        return Keywords(where, _weights(" ".join(parser.wanted), glossary) or None)
    if len(phrases := [token for token in tokens if token[0] in '"“']) > _MOST_TERMS:
        raise invalid("query", fill(_("takes at most %(most)s phrases."), most=_MOST_TERMS))
    return Keywords(AllOf(tuple(map(parser.term, phrases))), _weights(query, glossary))


def _with_doi(doi: str, collection: Collection) -> Condition:
    """Chapters may carry their book's DOI, though only one work is named by it."""
    carrying = [Is("doi", doi.removeprefix("doi:"))] if collection is Collection.PAPERS else []
    return AnyOf((Is(IDS, doi), *carrying))


def _weights(text: str, glossary: Glossary) -> dict[str, float]:
    """A character that is part of a longer word would match most of the corpus, and be counted as a hit."""
    weights = IndexQuestion(text, glossary).weights
    paired = {half for term in weights if len(term) == 2 and cjk_runs(term) for half in term}
    return {term: weight for term, weight in weights.items() if term not in paired}


class _Parser:
    """NOT binds closest, then AND, which may be left out, then OR."""

    def __init__(self, tokens: list[str], collection: Collection) -> None:
        self._left, self._is_negated = tokens[::-1], False
        self._columns = [words_column(field) for field in FIELDS[collection].values() if field.searchable]
        self.wanted: list[str] = []

    def parse(self) -> Condition:
        terms = [token for token in self._left if token not in (*_OPERATORS, *_OPEN, *_CLOSE)]
        if len(terms) > _MOST_TERMS or len(self._left) > 4 * _MOST_TERMS:
            raise invalid(
                "query", fill(_("takes at most %(most)s terms with AND, OR or NOT."), most=_MOST_TERMS)
            )
        condition = self._any()
        if self._left:
            raise invalid("query", _("closes a bracket that it did not open."))
        return condition

    def term(self, token: str) -> Condition:
        if not self._is_negated:
            self.wanted.append(token)
        if not (words := tuple(words_in(fold(token)))):
            return EVERYTHING
        return (
            AnyOf(tuple(Phrase(name, words) for name in self._columns))
            if token[0] in '"“'
            else Mentions(token)
        )

    def _any(self) -> Condition:
        parts = [self._all()]
        while self._take("OR"):
            parts.append(self._all())
        return AnyOf(tuple(parts))

    def _all(self) -> Condition:
        parts = [self._one()]
        while self._take("AND") or (self._left and self._left[-1] not in ("OR", *_CLOSE)):
            parts.append(self._one())
        return AllOf(tuple(parts))

    def _one(self) -> Condition:
        if self._take("NOT"):
            self._is_negated ^= True
            part = self._one()
            self._is_negated ^= True
            return Not(part)
        if self._take(*_OPEN):
            inside = self._any()
            if not self._take(*_CLOSE):
                raise invalid("query", _("opens a bracket that it does not close."))
            return inside
        if not self._left or self._left[-1] in (*_OPERATORS, *_CLOSE):
            raise invalid(
                "query", _("lacks a term beside AND, OR or NOT. In lower case they are plain words.")
            )
        return self.term(self._left.pop())

    def _take(self, *choices: str) -> bool:
        return bool(self._left and self._left[-1] in choices and self._left.pop())
