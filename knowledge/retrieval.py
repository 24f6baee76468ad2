"""This module searches one organisation's documents. Nothing here is cached, and the database has the last word."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from core.database import in_corpus
from core.errors import Message
from extraction.document import Place, place_at
from extraction.pages import WebPage
from indexing.changes import restore
from indexing.retrieving import Retrieved, Retriever, ShelfHit, ShelfQuery
from knowledge.indexing.entries import version_of
from knowledge.indexing.shelf import KnowledgeShelf
from knowledge.models import Document
from retrieval.bm25 import scores
from retrieval.index.matching import Match
from retrieval.index.text import TextIndex

DocumentHit = ShelfHit[Document]  # The document is loaded without its content.


async def find_documents(
    query: ShelfQuery, accepts: Callable[[DocumentHit], bool]
) -> tuple[Retrieved[Document], list[Message]]:
    """Return what was found, with a notice for each part of the work that was left undone."""
    shelf = KnowledgeShelf(query.scorer.organisation_id)
    index, is_behind = await in_corpus(_open, shelf)
    if is_behind and not index:
        await restore(shelf)
        index, is_behind = await in_corpus(_open, shelf)
    found = await Retriever(shelf, index, partial(_current, shelf.tenant), accepts).retrieve(query)
    gaps: list[Message] = []
    if is_behind:
        gaps.append(_("Some of your documents are still being indexed, and were not searched."))
    if found.lacks_meaning:
        gaps.append(_("Search by meaning is not ready, so some documents were searched only by their words."))
    return found, gaps


def place_of(hit: DocumentHit) -> Place | None:
    """A passage may run over several short slides or pages. Its place is the one that best matches the question."""
    if not (starts := hit.item.details.get("text_page_starts")):
        return None
    passage = hit.match.passage
    cuts = [0, *sorted({at - passage.start for at in starts if passage.start < at < passage.end})]
    pieces = [passage.text[start:end] for start, end in pairwise([*cuts, None])]
    best = int(scores(hit.match.question.terms, pieces).argmax()) if cuts[1:] else 0
    return place_at(passage.start + cuts[best], starts, hit.item.places)


async def stored_page(document: Document) -> WebPage | None:
    """Return None if the document has been deleted or replaced since it was found."""
    same = _documents(document.organisation_id).filter(pk=document.pk, revision=document.revision)
    whole = await in_corpus(same.first)
    return WebPage(whole.url, False, 200, whole.updated_at, "cache", whole.as_extracted()) if whole else None


def _documents(organisation_id: int) -> QuerySet[Document]:
    return Document.objects.filter(organisation_id=organisation_id)


def _open(shelf: KnowledgeShelf) -> tuple[TextIndex | None, bool]:
    """Return the index, and whether any document is missing from it."""
    if not (index := shelf.text_index()):
        return None, shelf.documents().exists()
    queued = shelf.changes()
    return index, queued.exists() and Document.objects.filter(pk__in=queued.values("document_id")).exists()


def _current(organisation_id: int, matches: list[Match]) -> dict[int, Document]:
    versions = {match.document: match.version for match in matches}
    brief = _documents(organisation_id).only(
        "organisation_id", "uid", "revision", "page_url", "title", "published", "details"
    )
    return {each.pk: each for each in brief.filter(pk__in=versions) if version_of(each) == versions[each.pk]}
