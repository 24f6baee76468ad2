"""A user's delete also takes the copies of the document's text that are kept elsewhere."""

import orjson
from django.db import transaction

from billing.models import IdempotentCall
from core.batches import in_batches
from core.database import in_corpus, in_database
from core.routing import CORPUS
from knowledge import store
from knowledge.crawling.models import CrawlPage, HeldPage
from knowledge.models import Document

_REPLIES_A_READ = 20  # Each may be megabytes.
# Only the replies to an add and to the start of a crawl have one of these fields.
_FIELDS_OF_WRITES = ("searchable", "save_to_knowledge")


async def delete_for_good(organisation_id: int, uid: str) -> bool:
    """Return whether the organisation had the document."""
    mine = Document.objects.filter(organisation_id=organisation_id, uid=uid).only("uid", "page_url")
    if not (document := await in_corpus(mine.first)):
        return False
    deleted = await in_corpus(_delete, organisation_id, uid)
    await in_database(_forget_replies, organisation_id, document)
    return deleted


def _delete(organisation_id: int, uid: str) -> bool:
    with transaction.atomic(using=CORPUS):
        if not store.delete(organisation_id, [uid]):
            return False
        HeldPage.objects.filter(page__document_uid=uid).delete()
        for page in CrawlPage.objects.filter(document_uid=uid).only("details"):
            page.content, page.details = "", page.details | {"title": None, "deleted": True}
            page.save(update_fields=["content", "details"])
    return True


def _forget_replies(organisation_id: int, document: Document) -> None:
    """A reply that quotes a document has its id or its URL. A retry of that call is answered afresh."""
    marks = [mark.encode() for mark in (document.uid, document.page_url) if mark]
    kept = IdempotentCall.objects.filter(organisation=organisation_id, bytes_so_far__isnull=False)
    replies = kept.values_list("pk", "reply").iterator(_REPLIES_A_READ)
    quoting = [pk for pk, reply in replies if _quotes(bytes(reply or b""), marks)]
    for some in in_batches(quoting):
        kept.filter(pk__in=some).update(reply=None, bytes_so_far=None)


def _quotes(reply: bytes, marks: list[bytes]) -> bool:
    """The reply to a write holds no text, and must stay: doing that call again would undo the delete."""
    if not any(mark in reply for mark in marks):
        return False
    is_stream = not reply.startswith(b"{")
    return is_stream or not any(field in orjson.loads(reply) for field in _FIELDS_OF_WRITES)
