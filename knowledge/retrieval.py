"""This module searches one organisation's documents. Nothing here is cached, and the database has the last word."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from core.database import in_corpus
from core.errors import Message, fill
from extraction.document import Place, place_at
from extraction.pages import WebPage
from indexing.changes import restore
from indexing.retrieving import Retrieved, Retriever, ShelfHit, ShelfQuery
from knowledge.access import as_seen_by, documents_of, searched_by
from knowledge.indexing.entries import version_of
from knowledge.indexing.shelf import KnowledgeShelf
from knowledge.models import Document
from knowledge.opening import page_of
from retrieval.bm25 import scores
from retrieval.index.conditions import AllOf
from retrieval.index.matching import Match
from retrieval.index.text import TextIndex

DocumentHit = ShelfHit[Document]  # The document is loaded without its content.

_BRIEF = ("uid", "revision", "page_url", "name", "title", "published", "details", "collection", "metadata")


async def find_documents(
    caller: Caller,
    collections: frozenset[str] | None,
    query: ShelfQuery,
    accepts: Callable[[DocumentHit], bool],
) -> tuple[Retrieved[Document], list[Message]]:
    """Return what was found, with a notice for each part of the work that was left undone."""
    shelf = KnowledgeShelf(caller.organisation_id)
    documents, within = searched_by(caller, collections)
    query = replace(query, where=AllOf((within, query.where)))
    index, is_behind = await in_corpus(_open, shelf, documents)
    if is_behind and not index:
        await restore(shelf)
        index, is_behind = await in_corpus(_open, shelf, documents)
    seen = as_seen_by(caller, index) if index else None
    found = await Retriever(
        shelf, seen, partial(_current, documents), accepts, in_everyday_words=True
    ).retrieve(query)
    gaps: list[Message] = []
    if is_behind:
        gaps.append(_("Some of your documents are still being indexed, and were not searched."))
    if found.lacks_meaning:
        gaps.append(_("Search by meaning is not ready, so some documents were searched only by their words."))
    return found, gaps


async def notices_on_missing(caller: Caller, collections: frozenset[str]) -> list[Message]:
    """Name the collections that hold nothing, since the caller may have mistyped one. A hidden one is such."""
    mine = documents_of(caller)
    missing = await in_corpus(
        lambda: [name for name in collections if not mine.filter(collection=name).exists()]
    )
    notice = _("You have no documents in these collections: %(names)s.")
    return [fill(notice, names=", ".join(sorted(missing)))] if missing else []


async def notices_on_unknown_keys(
    caller: Caller, collections: frozenset[str] | None, keys: set[str]
) -> list[Message]:
    """Name the keys of a `where` that no searched document has, since the caller may have mistyped one."""
    documents, _condition = searched_by(caller, collections)
    # Every document may have a date, and SQLite cannot look up a key that has a quotation mark.
    keys = {key for key in keys if key != "published" and '"' not in key}
    unknown = await in_corpus(
        lambda: [key for key in keys if not documents.filter(metadata__has_key=key).exists()]
    )
    notice = _("None of the documents that were searched has these keys in its metadata: %(names)s.")
    return [fill(notice, names=", ".join(sorted(unknown)))] if unknown else []


def place_of(hit: DocumentHit) -> Place | None:
    """A passage may run over several short slides or pages. Its place is the one that best matches the question."""
    if not (starts := hit.item.details.get("text_page_starts")):
        return None
    if hit.match.piece.header:  # Its snippet is no single span of the text.
        return place_at(hit.match.section.start + hit.match.piece.start, starts, hit.item.places)
    passage = hit.match.passage
    cuts = [0, *sorted({at - passage.start for at in starts if passage.start < at < passage.end})]
    pieces = [passage.text[start:end] for start, end in pairwise([*cuts, None])]
    best = int(scores(hit.match.question.terms, pieces).argmax()) if cuts[1:] else 0
    return place_at(passage.start + cuts[best], starts, hit.item.places)


async def stored_page(caller: Caller, document: Document) -> WebPage | None:
    """Return None if the document has been deleted or replaced since it was found."""
    same = documents_of(caller).filter(pk=document.pk, revision=document.revision)
    whole = await in_corpus(same.first)
    return page_of(whole) if whole else None


def _open(shelf: KnowledgeShelf, documents: QuerySet[Document]) -> tuple[TextIndex | None, bool]:
    """Return the index, and whether any of the documents is missing from it."""
    if not (index := shelf.text_index()):
        return None, documents.exists()
    queued = shelf.changes()
    return index, queued.exists() and documents.filter(pk__in=queued.values("document_id")).exists()


def _current(documents: QuerySet[Document], matches: list[Match]) -> dict[int, Document]:
    versions = {match.document: match.version for match in matches}
    brief = documents.only(*_BRIEF)
    return {each.pk: each for each in brief.filter(pk__in=versions) if version_of(each) == versions[each.pk]}
