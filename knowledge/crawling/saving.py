"""Keeping an organisation's knowledge in step with a crawled site.

A document is dropped only on the site's own word, and only at the end of a run that went well.
"""

import hashlib

from django.db.models import QuerySet

from core.urls import page_key
from extraction.document import Document
from knowledge import store
from knowledge.crawling.failures import is_gone
from knowledge.crawling.models import Crawl, SavedPage
from knowledge.crawling.walk import Step


def save(crawl: Crawl, url: str, depth: int, document: Document, storage_megabytes: int) -> store.Saved:
    saved = store.save(crawl.organisation_id, document, url=url, storage_megabytes=storage_megabytes)
    page = {"url": url, "depth": depth, "document_uid": saved.document.uid, "is_gone": False}
    crawl.saved.update_or_create(key=_key(url), defaults=page)
    crawl.count(saved.state)
    return saved


def note_if_gone(crawl: Crawl, step: Step) -> None:
    visited = step.visited
    has_moved = visited.moved and visited.url and _key(visited.url) != _key(step.link.url)
    # A redirect for the time being may lead to a notice or a login page, and says nothing of this one.
    if has_moved or (visited.failure and is_gone(visited.failure) and not visited.diverted):
        _saved_at(crawl, step.link.url).update(is_gone=True)


def drop_the_gone(crawl: Crawl) -> None:
    gone = crawl.saved.filter(is_gone=True)
    crawl.count("removed", store.delete(crawl.organisation_id, gone.values_list("document_uid", flat=True)))
    gone.delete()


def _saved_at(crawl: Crawl, url: str) -> QuerySet[SavedPage]:
    return crawl.saved.filter(key=_key(url))


def _key(url: str) -> str:
    return hashlib.sha256(page_key(url).encode()).hexdigest()
