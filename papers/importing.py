"""This module reads sources into the store.

Each batch is saved with how far its source has been read, so a rerun resumes.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from django.db import transaction
from django.utils import timezone

from core.batches import in_batches
from core.database import OUTAGES
from core.folders import shown
from core.routing import CORPUS
from extraction.omissions import scan_warnings
from papers.apart import is_pdf, read_apart
from papers.formats import read
from papers.models import Import, Numbering, StoredRecord
from papers.records import BadRecord, Collection, Deletion, Item, Record, UnreadableFile
from papers.store.grouping import Member
from papers.store.providers import ProviderReading, begin_reading, file_name, filter_name
from papers.store.removal import Remover
from papers.store.replacing import correct_moved, drop_outdated, drop_unrecorded_versions
from papers.store.saving import save

_ITEMS_A_BATCH = 1000  # An interrupted import repeats at most this many records.
_WEIGHT_OF_FULL_TEXT = 100  # A record with a full text counts as this many in a batch.
_SECONDS_UNSEEN = 2
_NAMED_WHEN_REMOVED = 100  # Records named for one file. More would bury the rest of the report.
_UNREAD_FIGURE = "this figure was left out, as it is damaged, too large or in a format that is not read"
_PROGRESS = ("source", "items", "bad", "cursor", "is_finished", "provider_id", "reading")
_NO_FAULT_OF_A_RECORD = (*OUTAGES, OSError, MemoryError)


class Importer:
    def __init__(self, warn: Callable[[str], object], on_progress: Callable[[int], object]) -> None:
        self._warn, self._on_progress = warn, on_progress
        self._begun: list[int] = []
        self._read_again: list[Import] = []
        self._may_be_cut: set[str] = set()  # The signatures of files that may be cut short.
        self._read_first: list[ProviderReading] = []
        self._seen_alive, self._provider = -math.inf, ""
        self._first_number = (Numbering.objects.values_list("last_record", flat=True).first() or 0) + 1
        self.counts: Counter[str] = Counter()

    def file(self, path: Path) -> None:
        """Import a file, reporting progress in bytes. Raises `UnreadableFile` or `OSError`."""
        status, done = path.stat(), 0
        job = self._job(shown(str(path)), file_name(path), path.resolve(), status.st_size, status.st_mtime_ns)
        try:
            if not job.is_finished:
                with path.open("rb") as stream:
                    for batch in batches(islice(items_in(path, stream), job.items, None)):
                        self._save(job, batch)
                        batch.clear()  # It would otherwise be held while the next is read.
                        place = status.st_size if stream.closed else stream.tell()
                        self._on_progress(max(place - done, 0))
                        done = max(place, done)
                job.is_finished = True
                self._save(job, [])
            if job.reading > 1:
                self._read_again.append(job)
            else:
                self._read_first.append(_reading(job))
        finally:
            self._on_progress(status.st_size - done)

    def openalex(self, collection: Collection, filter: str, on_total: Callable[[int], object]) -> None:
        """Import from OpenAlex's API, reporting progress in records. Raises `UnreadableFile`."""
        from papers.formats.openalex.api import pages

        job = self._job(f"OpenAlex: {shown(filter)}", filter_name(collection, filter), collection, filter)
        self._on_progress(job.items)
        for page in () if job.is_finished else pages(collection, filter, job.cursor or "*"):
            job.cursor, job.is_finished = page.next_cursor or "", not page.next_cursor
            self._save(job, [_renumbered(item, n) for n, item in enumerate(page.items, job.items + 1)])
            on_total(page.total)
            self._on_progress(len(page.items))

    def settle(self, *, is_sure: bool = False) -> None:
        """Drop what the files no longer have. It comes last, since a record may have moved to another file."""
        remover = Remover()
        for job in self._read_again:
            self._replace(job, remover, is_sure)
        remover.finish()
        new = StoredRecord.objects.filter(collection=Collection.PAPERS, pk__gte=self._first_number)
        new_works = new.filter(work__gte=self._first_number).values("work").distinct()
        self.counts["merged"] = new.count() - new_works.count()
        for reading in self._read_first if self.counts["merged"] else ():
            correct_moved(reading)
            drop_unrecorded_versions(reading, self._first_number, remover)

    def _replace(self, job: Import, remover: Remover, is_sure: bool) -> None:
        last_named = self.counts["removed"] + _NAMED_WHEN_REMOVED

        def report(record: Member) -> None:
            self.counts["removed"] += 1
            if self.counts["removed"] <= last_named:
                name = record.body["values"].get("title") or record.keys[0]
                self._warn(f"{job.source}: removed, as the file no longer has it: {name}")

        was_whole = not job.bad and (is_sure or job.signature not in self._may_be_cut)
        kept = drop_outdated(_reading(job), remover, report, was_whole=was_whole, is_sure=is_sure)
        self.counts["kept"] += kept
        if kept:
            cause = "could not be read whole" if job.bad else "may be cut short, or another export"
            advice = "" if job.bad else " To remove them, import it with --replace."
            self._warn(
                f"{job.source}: {kept:,} of its earlier records were kept, as the file {cause}.{advice}"
            )

    def keep_alive(self) -> None:
        if time.monotonic() > self._seen_alive + _SECONDS_UNSEEN:
            Import.objects.filter(pk__in=self._begun[-1:]).update(updated_at=timezone.now())
            self._seen_alive = time.monotonic()

    def finish(self) -> None:
        """The next import reads these sources afresh, except those that broke off."""
        for some in in_batches(self._begun):
            Import.objects.filter(pk__in=some, is_finished=True).delete()

    def _job(self, source: str, provider: str, *identity: object) -> Import:
        signature = sha256(ascii(identity).encode()).hexdigest()
        job = Import.objects.filter(signature=signature).first()
        if job and job.provider_id:
            self._begun.append(job.pk)
            self.counts.update(resumed=job.items - job.bad, bad=job.bad)
            return job
        self._provider = (
            provider  # It is recorded with the first batch, since most files in a folder may hold none.
        )
        return Import(source=source, signature=signature)

    def _save(self, job: Import, batch: list[Item]) -> None:
        if not job.provider_id:
            job.provider_id, job.reading = begin_reading(self._provider)
        good = {n: item for n, item in enumerate(batch, job.items + 1) if not isinstance(item, BadRecord)}
        with transaction.atomic(using=CORPUS):
            new, refused = _stored(good, _reading(job)) if good else (0, [])
            bad = [*(item for item in batch if isinstance(item, BadRecord)), *refused]
            job.items, job.bad = job.items + len(batch), job.bad + len(bad)
            # The row is found by its signature, since another import of the same source may have made or removed
            # it.
            progress = {name: getattr(job, name) for name in _PROGRESS}
            row, _created = Import.objects.update_or_create(signature=job.signature, defaults=progress)
        if row.pk not in self._begun[-1:]:
            self._begun.append(row.pk)
        for item in bad:
            self._warn(f"{job.source}, {item.place}: {item.cause}")
        if batch and isinstance(batch[-1], Record) and batch[-1].may_be_cut:
            self._may_be_cut.add(job.signature)
        for text in (item.full_text for item in batch if isinstance(item, Record) and item.full_text):
            figures = (f"{name}: {_UNREAD_FIGURE}" for name in text.unread_figures)
            for warning in (*scan_warnings(text.scanned_pages), *figures):
                self._warn(f"{job.source}: {warning}")
            if text.scanned_pages or text.unread_figures:
                self.counts["in part"] += 1
        self.counts.update(new=new, unchanged=len(batch) - len(bad) - new, bad=len(bad))


def _reading(job: Import) -> ProviderReading:
    assert job.provider_id
    return ProviderReading(job.provider_id, job.reading)


def items_in(path: Path, stream: BinaryIO) -> Iterator[Item]:
    """A fault in a reader costs the rest of its file, and no more."""
    count = 0
    try:
        for item in read_apart(path) if is_pdf(path) else read(path, stream):
            count += 1
            yield item
    except (UnreadableFile, OSError):
        raise
    except Exception as error:
        yield BadRecord(
            f"item {count + 1}", f"it broke the reader ({error!r:.200}); nothing after it was read"
        )


def _stored(items: dict[int, Record | Deletion], reading: ProviderReading) -> tuple[int, list[BadRecord]]:
    """Return how many were new or changed, and those that the store refused, found by halving the batch."""
    try:
        return save(list(items.values()), reading), []
    except _NO_FAULT_OF_A_RECORD:
        raise
    except Exception as error:
        if len(items) == 1:
            return 0, [BadRecord(f"item {min(items)}", f"it could not be stored ({error!r:.200})")]
    pairs, middle = list(items.items()), len(items) // 2
    (new, bad), (more_new, more_bad) = (
        _stored(dict(half), reading) for half in (pairs[:middle], pairs[middle:])
    )
    return new + more_new, bad + more_bad


def _renumbered(item: Item, number: int) -> Item:
    """A page of the API counts from its own start."""
    return BadRecord(f"item {number}", item.cause) if isinstance(item, BadRecord) else item


def batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch, weight = list[Item](), 0
    for item in items:
        batch.append(item)
        weight += _WEIGHT_OF_FULL_TEXT if isinstance(item, Record) and item.full_text else 1
        if weight >= _ITEMS_A_BATCH:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
