"""Applies the queue of changes. Any process may, while it holds the lease on the organisation's index."""

import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress

from django.db import transaction
from django.db.models import Max

from core.leases import Leaseholder
from core.routing import CORPUS
from knowledge.indexing.entries import FIELDS, entries_of
from knowledge.indexing.files import folder_of, text_folder, text_index
from knowledge.models import Change, Document
from retrieval.index.text import TextWriter, WriterBusy, writing

# A turn is far shorter than the lease, which is how long a killed writer holds up the next.
_LEASE_SECONDS, _TURN_SECONDS = 15, 2
_CHANGES_A_TURN, _DOCUMENTS_A_READ, _BYTES_A_READ = 10_000, 500, 1_000_000
_PAUSE = 0.02


def make_searchable(timeout: float = 30, *, organisation_id: int | None = None) -> bool:
    """Whether the changes queued so far, by that organisation or else by any, were applied in time."""
    deadline = time.monotonic() + timeout
    queued = Change.objects.filter(
        **({} if organisation_id is None else {"organisation_id": organisation_id})
    )
    due = queued.filter(pk__lte=queued.aggregate(last=Max("pk"))["last"] or 0)
    while waiting := list(due.values_list("organisation_id", flat=True).distinct()):
        if time.monotonic() > deadline:
            return False
        if not any([take_turn(each) for each in waiting]):  # noqa: C419
            time.sleep(_PAUSE)
    return True


def take_turn(organisation_id: int) -> bool:
    """Applies a few seconds' worth of changes. False if another process is at it."""
    with suppress(WriterBusy), _leased(organisation_id):
        if not text_index(organisation_id):
            _start_afresh(organisation_id)
        with writing(text_folder(organisation_id), FIELDS) as writer:
            _apply(organisation_id, writer)
        return True
    return False


def _start_afresh(organisation_id: int) -> None:
    """Queues every document before the empty index appears, so that no crash can leave it looking complete."""
    for old in folder_of(organisation_id).glob("text-*"):
        shutil.rmtree(old)
    queued = Change.objects.filter(organisation_id=organisation_id).values("document_id")
    documents = Document.objects.filter(organisation_id=organisation_id).exclude(pk__in=queued)
    with transaction.atomic(using=CORPUS):
        Change.objects.bulk_create(
            Change(organisation_id=organisation_id, document_id=pk)
            for pk in documents.values_list("pk", flat=True)
        )


def _apply(organisation_id: int, writer: TextWriter) -> None:
    """A change is forgotten only after the commit, and applying it twice does no harm."""
    queued = Change.objects.filter(organisation_id=organisation_id).order_by("pk")
    changes = dict(queued.values_list("pk", "document_id")[:_CHANGES_A_TURN])
    deadline, done = time.monotonic() + _TURN_SECONDS, set[int]()
    for documents in _in_reads(list(dict.fromkeys(changes.values()))):
        for document in documents:
            writer.remove(document)
        for entry in entries_of(organisation_id, documents):
            writer.add(entry)
        done.update(documents)
        if time.monotonic() > deadline:
            break
    writer.commit()
    Change.objects.filter(pk__in=[pk for pk, document in changes.items() if document in done]).delete()


def _in_reads(documents: Sequence[int]) -> Iterator[list[int]]:
    """In groups that take about the same time and memory, however large the documents are."""
    for start in range(0, len(documents), _DOCUMENTS_A_READ):
        some = documents[start : start + _DOCUMENTS_A_READ]
        sizes = dict(Document.objects.filter(pk__in=some).values_list("pk", "size"))
        group, size = list[int](), 0
        for document in some:
            if size > _BYTES_A_READ:
                yield group
                group, size = [], 0
            group.append(document)
            size += sizes.get(document, 0)
        yield group


def rebuild(organisation_id: int, on_progress: Callable[[int], object]) -> None:
    """Builds a new index beside the old, which is searched until then. Changes wait, and apply to the new."""
    folder = text_folder(organisation_id)
    fresh, old = folder.with_name("next"), folder.with_name("previous")
    with _leased(organisation_id, patient=True) as lease:
        for left_over in (fresh, old):
            shutil.rmtree(left_over, ignore_errors=True)
        everything = Document.objects.filter(organisation_id=organisation_id).values_list("pk", flat=True)
        with writing(fresh, FIELDS) as writer:
            for documents in _in_reads(list(everything)):
                for entry in entries_of(organisation_id, documents):
                    writer.add(entry)
                on_progress(len(documents))
                _renew(lease)
            writer.commit()
        _renew(lease)
        with suppress(FileNotFoundError):
            folder.rename(old)
        fresh.rename(folder)
        shutil.rmtree(old, ignore_errors=True)


@contextmanager
def _leased(organisation_id: int, *, patient: bool = False) -> Iterator[Leaseholder]:
    lease = Leaseholder(f"knowledge-index-{organisation_id}", _LEASE_SECONDS)
    while patient and not lease.take():
        time.sleep(_PAUSE)
    _renew(lease)
    try:
        yield lease
    finally:
        lease.release()


def _renew(lease: Leaseholder) -> None:
    if not lease.take():
        raise WriterBusy
