"""Every write to an organisation's documents goes through this module."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from core.batches import ROWS_A_STATEMENT, in_batches
from core.routing import CORPUS
from knowledge.drafts import Draft
from knowledge.filing import Filing
from knowledge.matching import DraftMatch, DraftMatcher, Policy, inherited_identity
from knowledge.models import Change, Document, Storage, Unindexed, Version
from knowledge.stored_rows import apply_filing, row_of, stored_filing
from knowledge.versions import keeping

MEGABYTE = 1024 * 1024
_DOCUMENTS_A_DELETE = 5000  # Then other organisations' writes get a turn.
_LABELS = ("identity", "external_id", "source", "name", "name_key")


class NotSaved(Exception):
    """The draft was not saved, and nothing changed."""


class StorageFull(NotSaved):
    """The document would take the organisation past its limit."""


class MayNotReplace(NotSaved):
    """The draft has a stored document's identity, and the call may only add."""


@dataclass
class SeveralNamesakes(NotSaved):
    """The draft was to replace one of these documents, and there is no telling which."""

    uids: tuple[str, ...]
    share_identity: bool  # They are in different collections. Otherwise they share a name.


@dataclass(frozen=True, slots=True)
class Saved:
    document: Document
    state: Literal["added", "updated", "unchanged"]
    match: DraftMatch


def save_many(
    organisation_id: int, drafts: Sequence[Draft], *, storage_megabytes: int, policy: Policy | None = None
) -> list[Saved | NotSaved]:
    """Save the drafts in one transaction, and return an outcome for each. Of two with one identity, the later stays."""
    rows = [(draft, row_of(organisation_id, draft)) for draft in drafts]
    with locked_storage(organisation_id) as storage:
        batch = _Batch(storage, storage_megabytes * MEGABYTE, rows, policy or Policy())
        # Identities go first, so that no text is called unchanged and then replaced by a later draft.
        order = sorted(range(len(rows)), key=lambda place: not drafts[place].key)
        admitted = {place: batch.admit(*rows[place]) for place in order}
        batch.write([row for _draft, row in rows if batch.changed.get(row.uid) is row])
    outcomes = [admitted[place] for place in range(len(rows))]
    for outcome in outcomes:
        if isinstance(outcome, Saved) and not outcome.document.pk:
            outcome.document.pk = batch.changed[outcome.document.uid].pk
    return outcomes


def supersede(organisation_id: int, uid: str, *, by: str) -> bool:
    """Move a document's content into its namesake `uid`, as if it had been added with `replace`."""
    with locked_storage(organisation_id) as storage:
        mine = Document.objects.filter(organisation_id=organisation_id)
        later = mine.filter(uid=by).exclude(uid=uid).first()
        earlier = later and mine.filter(uid=uid, name_key=later.name_key, collection=later.collection).first()
        if not (later and earlier):
            return False
        _delete(storage, [later.uid])
        _succeed(later, earlier, later.identity or inherited_identity(earlier))
        apply_filing(later, Filing(metadata=later.metadata or earlier.metadata))
        later.revision, later.updated_at = earlier.revision + 1, timezone.now()
        storage.bytes += later.size - earlier.size
        _write(storage, [later])
    return True


def put_back(storage: Storage, row: Document, earlier: Document | None, storage_megabytes: int) -> None:
    """Store a restored version, in the place of the document's current state if it has one."""
    _take_room(storage, storage_megabytes * MEGABYTE, row, earlier)
    _write(storage, [row])
    keeping.trim(storage, storage_megabytes * MEGABYTE)


def remove(organisation_id: int, uids: Iterable[str]) -> int:
    """Take documents out, but keep them as versions. Return how many of them the organisation had."""
    mine, removed = Document.objects.filter(organisation_id=organisation_id), 0
    with locked_storage(organisation_id) as storage:
        for some in in_batches(list(uids)):
            keeping.keep_removed(storage, mine.filter(uid__in=some))
            removed += _remove(mine.filter(uid__in=some), storage)
    return removed


def delete(organisation_id: int, uids: Iterable[str]) -> int:
    """Delete documents and their versions for good. Return how many of them were stored."""
    with locked_storage(organisation_id) as storage:
        return sum(_delete(storage, some) for some in in_batches(list(uids)))


def delete_all(organisation_id: int) -> None:
    for model in (Document, Version):
        uids = model.objects.filter(organisation_id=organisation_id).values_list("uid", flat=True)
        while some := list(uids[:_DOCUMENTS_A_DELETE]):
            delete(organisation_id, some)
    Storage.objects.filter(pk=organisation_id, documents=0, version_bytes=0).delete()


def drop_expired_versions() -> None:
    for organisation_id in list(keeping.expired().values_list("organisation_id", flat=True).distinct()):
        pks = keeping.expired().filter(organisation_id=organisation_id).values_list("pk", flat=True)
        for some in in_batches(list(pks)):
            with locked_storage(organisation_id) as storage:
                keeping.drop(storage, Version.objects.filter(pk__in=some))


def storage_of(organisation_id: int) -> Storage:
    return Storage.objects.filter(pk=organisation_id).first() or Storage(organisation_id)


def lock(organisation_id: int) -> Storage:
    """Until the end of the transaction, nobody else changes the organisation's documents."""
    return Storage.objects.select_for_update().get_or_create(pk=organisation_id)[0]


@contextmanager
def locked_storage(organisation_id: int) -> Iterator[Storage]:
    with transaction.atomic(using=CORPUS):
        yield (storage := lock(organisation_id))
        storage.save()


class _Batch:
    def __init__(
        self, storage: Storage, limit: int, rows: Sequence[tuple[Draft, Document]], policy: Policy
    ) -> None:
        self._storage, self._limit, self._policy = storage, limit, policy
        self._matcher = DraftMatcher(storage.pk, rows, policy)
        self._removed = keeping.removed_with(storage.pk, {row.identity for _, row in rows if row.identity})
        self.changed: dict[str, Document] = {}
        self._relabelled: dict[str, Document] = {}  # Unchanged, but for their identity or their name.

    def admit(self, draft: Draft, row: Document) -> Saved | NotSaved:
        match = self._matcher.match(draft, row)
        if match.is_ambiguous:
            return SeveralNamesakes(match.namesakes, match.is_in_several)
        if earlier := match.earlier:
            _succeed(row, earlier, match.identity)
            has_same_content = earlier.fingerprint == row.fingerprint
            kept = Filing(
                earlier.collection, earlier.metadata, earlier.published if has_same_content else None
            )
            apply_filing(row, kept)
            apply_filing(row, draft.filing if self._policy.moves else replace(draft.filing, collection=None))
            if has_same_content and stored_filing(earlier) == stored_filing(row):
                return self._leave_unchanged(row, earlier, match)
            if self._policy.add_only:
                return MayNotReplace()
            row.revision = earlier.revision + 1
            if has_same_content and not draft.key:  # Only its filing changes, and not where it came from.
                row.name, row.source = earlier.name, earlier.source
        else:
            row.identity = match.identity
            if last := self._removed.get((row.identity, row.collection)):  # It gets its id and versions back.
                row.uid, row.created_at, row.revision = last.uid, last.created_at, last.revision + 1
        try:
            _take_room(self._storage, self._limit, row, earlier)
        except StorageFull as refusal:
            return refusal
        self._matcher.admit(row)
        self.changed[row.uid] = row
        return Saved(row, "updated" if earlier else "added", match)

    def write(self, changed: list[Document]) -> None:
        for row in self._relabelled.values():
            if row.uid not in self.changed:
                row.save(update_fields=_LABELS)
        _write(self._storage, changed)
        keeping.trim(self._storage, self._limit)

    def _leave_unchanged(self, row: Document, earlier: Document, match: DraftMatch) -> Saved:
        # The command names a file from the folder that it was given, which may be another one this time.
        if earlier.identity != row.identity or (earlier.source == row.source and earlier.name != row.name):
            self._relabelled[earlier.uid] = known = copy(earlier)
            for label in _LABELS:
                setattr(known, label, getattr(row, label))
            self._matcher.admit(known)
        row.revision, row.updated_at = earlier.revision, earlier.updated_at
        return Saved(row, "unchanged", match)


def grow(storage: Storage, limit: int, growth: int) -> None:
    # An organisation whose limit was lowered may still shrink its documents.
    if growth > 0 and storage.bytes + growth > limit:
        raise StorageFull
    storage.bytes += growth


def _take_room(storage: Storage, limit: int, row: Document, earlier: Document | None) -> None:
    grow(storage, limit, row.size - (earlier.size if earlier else 0))
    storage.documents += not earlier


def _succeed(row: Document, earlier: Document, identity: str | None) -> None:
    row.pk, row.uid, row.created_at = earlier.pk, earlier.uid, earlier.created_at
    if identity and identity == earlier.identity:
        row.external_id = earlier.external_id
        if not row.identity:  # An upload that replaces a file of a synced folder is still that file.
            row.name, row.source = earlier.name, earlier.source
    row.identity = identity


def _write(storage: Storage, rows: list[Document]) -> None:
    keeping.keep_replaced(storage, rows)
    for row in rows:
        if row.pk:
            row.save(force_update=True)
    added = Document.objects.bulk_create([row for row in rows if not row.pk], ROWS_A_STATEMENT)
    keeping.note_return([row for row in added if row.revision > 1])
    Change.objects.bulk_create(
        Change(organisation_id=row.organisation_id, document_id=row.pk) for row in rows
    )


def _delete(storage: Storage, uids: Sequence[str]) -> int:
    keeping.drop(storage, Version.objects.filter(organisation_id=storage.pk, uid__in=uids))
    return _remove(Document.objects.filter(organisation_id=storage.pk, uid__in=uids), storage)


def _remove(documents: QuerySet[Document], storage: Storage) -> int:
    sizes = dict(documents.values_list("pk", "size"))
    Document.objects.filter(pk__in=sizes).only("pk").delete()
    Unindexed.objects.filter(pk__in=sizes).delete()
    Change.objects.bulk_create(Change(organisation_id=storage.pk, document_id=pk) for pk in sizes)
    storage.documents -= len(sizes)
    storage.bytes -= sum(sizes.values())
    return len(sizes)
