"""Searches one organisation's documents. Nothing here is cached, and the database has the last word."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from django.db.models import QuerySet

from core.database import in_corpus
from extraction.pages import Page
from indexing.changes import restore
from indexing.meaning import meaning_of
from inference.passages import Reader
from knowledge.indexing.entries import version_of
from knowledge.indexing.shelf import KnowledgeShelf
from knowledge.models import Change, Document
from retrieval.index import relevance
from retrieval.index.conditions import Condition
from retrieval.index.matching import Match, Matcher, Meaning
from retrieval.index.terms import Question
from retrieval.index.text import TextIndex
from retrieval.models.service import ModelUnavailable

# Matches can turn out to be deleted, or to fail a test that the index cannot make. Then more are tried.
_WIDENINGS = (1, 5, 25)


@dataclass(frozen=True)
class Hit:
    document: Document  # Without its content.
    match: Match
    score: float = 0
    logit: float | None = None

    @property
    def is_convincing(self) -> bool:
        return relevance.is_convincing(self.match, self.logit)


@dataclass(frozen=True)
class Wish:
    reader: Reader
    count: int
    where: Condition
    accepts: Callable[[Hit], bool]
    use_models: bool
    strict: bool


@dataclass(frozen=True)
class Retrieved:
    hits: list[Hit]  # Best first.
    used_model: bool  # Or would have, had there been anything to read.
    is_behind: bool  # Some documents are not indexed yet.
    lacks_meaning: bool  # The models were wanted, and some passages could not be searched by meaning.


async def retrieve(wish: Wish) -> Retrieved:
    shelf = KnowledgeShelf(wish.reader.organisation_id)
    for is_retry in (False, True):
        if is_retry:
            await restore(shelf)
        meaning, covers_all = (
            await meaning_of(shelf, shelf.tenant, wish.reader.query) if wish.use_models else (None, True)
        )
        hits, is_behind = await in_corpus(_first_stage, wish, meaning)
        if hits is not None:
            break
    logits = await _logits(wish.reader, hits or []) if wish.use_models else None
    best = await asyncio.to_thread(_best, hits or [], logits, wish) if logits else _best(hits or [], {}, wish)
    return Retrieved(best, logits is not None, is_behind, not covers_all)


async def stored_page(document: Document) -> Page | None:
    """None if it has been deleted or replaced since it was found."""
    same = _documents(document.organisation_id).filter(pk=document.pk, revision=document.revision)
    whole = await in_corpus(same.first)
    return Page(whole.url, False, 200, whole.updated_at, "cache", whole.as_extracted()) if whole else None


def _documents(organisation_id: int) -> QuerySet[Document]:
    return Document.objects.filter(organisation_id=organisation_id)


def _first_stage(wish: Wish, meaning: Meaning | None) -> tuple[list[Hit] | None, bool]:
    """The hits, or None if there are documents and no index; and whether the index is behind."""
    organisation_id = wish.reader.organisation_id
    if not (index := KnowledgeShelf(organisation_id).text_index()):
        return (None, True) if _documents(organisation_id).exists() else ([], False)
    queued = Change.objects.filter(organisation_id=organisation_id)
    is_behind = queued.exists() and Document.objects.filter(pk__in=queued.values("document_id")).exists()
    return _candidates(index, wish, meaning), is_behind


def _candidates(index: TextIndex, wish: Wish, meaning: Meaning | None) -> list[Hit]:
    matcher = Matcher(index, Question(wish.reader.query, wish.reader.glossary), wish.where, meaning)
    count = max(wish.count, relevance.CANDIDATES if wish.use_models else relevance.CANDIDATES_BY_WORDS)
    for widening in _WIDENINGS:
        matches = list(matcher.matches(count * widening, relevance.NEAREST * widening))
        hopeful = [m for m in matches if wish.use_models or relevance.has_words(m, strict=wish.strict)]
        passing = filter(wish.accepts, _current(wish.reader.organisation_id, hopeful))
        hits = list(islice(passing, count))
        if len(hits) in (count, len(hopeful)) or matcher.is_exhausted:
            break
    return hits + [hit for hit in passing if hit.match.place_by_meaning is not None] if meaning else hits


def _current(organisation_id: int, matches: list[Match]) -> list[Hit]:
    """Without those that have been deleted or replaced since they were indexed."""
    brief = _documents(organisation_id).only(
        "organisation_id", "uid", "revision", "page_url", "title", "published"
    )
    found = {version_of(each): each for each in brief.filter(pk__in=[match.document for match in matches])}
    return [Hit(found[match.version], match) for match in matches if match.version in found]


async def _logits(reader: Reader, hits: list[Hit]) -> relevance.Logits | None:
    try:
        return await relevance.read([hit.match for hit in hits], reader.logits)
    except ModelUnavailable:
        return None


def _best(hits: list[Hit], logits: relevance.Logits, wish: Wish) -> list[Hit]:
    scores = relevance.scores([hit.match for hit in hits], logits, strict=wish.strict)
    good = (
        replace(hit, score=scores[hit.document.pk], logit=logits.get(hit.document.pk))
        for hit in hits
        if hit.document.pk in scores
    )
    return sorted(good, key=lambda hit: -hit.score)[: wish.count]
