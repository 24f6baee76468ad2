from dataclasses import dataclass

from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from accounts.keys import Caller
from core.errors import Message, fill
from knowledge import store
from knowledge.adding.saving import MOVED
from knowledge.crawling.models import SavedPage
from knowledge.drafts import hashed
from knowledge.models import Document, Version
from knowledge.versions.history import History, history_of, whole_version
from knowledge.versions.keeping import STATE_FIELDS

_OTHER_READERS = _(
    "That version was in the collection “%(was)s”. It is now in “%(now)s”, and whoever can reach that can read it."
)


@dataclass(frozen=True, slots=True)
class Restored:
    document: Document
    is_changed: bool  # False if the document already had the version's content.
    warnings: tuple[Message, ...] = ()


def restore(caller: Caller, uid: str, number: int, storage_megabytes: int) -> Restored:
    """Make a copy of the version the document's next revision. What it replaces becomes a version in turn."""
    with store.locked_storage(caller.organisation_id) as storage:
        history = history_of(caller, uid)
        version, current = whole_version(history, number), history.current
        if current and current.fingerprint == version.fingerprint:
            return Restored(current, is_changed=False)
        row = _successor(version, history)
        if current:
            row.pk = current.pk
            _overrule_crawls(current)
        store.put_back(storage, row, current, storage_megabytes)
    warnings = []
    if row.collection != history.latest.collection:
        warnings.append(fill(MOVED, name=history.latest.collection))
    if row.collection != version.collection:
        warnings.append(fill(_OTHER_READERS, was=version.collection, now=row.collection))
    return Restored(row, is_changed=True, warnings=tuple(warnings))


def _collection_for(version: Version, history: History) -> str:
    """A restore never undoes a plain move. It does undo one that came with other content."""
    since = (each for each in reversed(history.versions) if each.revision >= version.revision)
    return next((each.collection for each in since if each.is_left_behind), history.latest.collection)


def _successor(version: Version, history: History) -> Document:
    row, latest = Document(**{name: getattr(version, name) for name in STATE_FIELDS}), history.latest
    row.collection = _collection_for(version, history)
    row.revision, row.updated_at = latest.revision + 1, timezone.now()
    if latest.identity:
        row.identity, row.external_id, row.source = latest.identity, latest.external_id, latest.source
    neighbours = Document.objects.filter(organisation_id=row.organisation_id, collection=row.collection)
    if row.identity and neighbours.filter(identity=row.identity).exclude(uid=row.uid).exists():
        row.identity, row.external_id = None, ""  # Another document has taken it since, and keeps it.
    return row


def _overrule_crawls(current: Document) -> None:
    """Keep the next refresh from undoing the restore. After several restores, the first one's text counts."""
    if current.page_url:
        pages = SavedPage.objects.filter(crawl__organisation_id=current.organisation_id, overruled="")
        pages.filter(document_uid=current.uid).update(overruled=hashed(current.text))
