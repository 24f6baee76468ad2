"""After a file has been imported again, drops the records that it had before and has no longer."""

import os
from collections.abc import Callable
from itertools import product
from pathlib import Path

from django.db.models import Exists, OuterRef, QuerySet

from core.batches import in_batches
from papers.matching.titles import Likeness, likeness
from papers.matching.traits import ID_SCHEMES, Traits, ids_disagree
from papers.models import Holding, Provider, StoredRecord
from papers.records import Collection
from papers.store.bodies import Body
from papers.store.grouping import Member
from papers.store.providers import KEPT, ProviderReading
from papers.store.removal import Remover, records_in
from papers.store.tables import Tables

# A file that has lost more records than this, and over a third of them, may be cut short or another export.
_FEW_RECORDS = 2
_TEXTS = ("title", "abstract")


def drop_outdated(
    reading: ProviderReading,
    remover: Remover,
    on_removed: Callable[[Member], object],
    *,
    was_whole: bool,
    is_sure: bool,
) -> int:
    """Return how many were kept for safety. `on_removed` hears of each that goes with no correction in its place.

    Nothing is deleted if the file was not read whole or, unless the operator `is_sure`, has lost too much.
    """
    holdings = Holding.objects.filter(provider_id=reading.provider)
    stale, fresh = holdings.filter(reading__lt=reading.number), holdings.filter(reading__gte=reading.number)
    if not (numbers := records_in(stale)):
        return 0
    corrected = _in_works_of(fresh, numbers)
    elsewhere = Holding.objects.filter(record_id=OuterRef("record_id")).exclude(provider_id=reading.provider)
    lost = set(records_in(stale.exclude(Exists(elsewhere)))).difference(corrected)
    kept = set() if is_sure else lost.intersection(records_in(stale.filter(reading=KEPT)))
    newly_lost = sorted(lost - kept)
    is_no_edit = bool(newly_lost) and not is_sure and _is_no_edit(newly_lost, reading, stale, fresh)
    if (is_no_edit or kept) and corrected and _was_cut(corrected[-1], min(lost), fresh):
        numbers.remove(corrected.pop())
    _demote(corrected)
    if is_no_edit:
        for step in in_batches(newly_lost):
            stale.filter(record_id__in=step).update(reading=KEPT)
    if is_no_edit or not was_whole:
        return len(lost)
    going = [number for number in numbers if number not in kept]
    remover.release(stale, going, lambda record: record.number in lost and on_removed(record))
    return len(kept)


def correct_moved(reading: ProviderReading) -> None:
    """A file that was moved, and corrected before it was imported again, wins over what it said at its old path."""
    own = Holding.objects.filter(provider_id=reading.provider).values("record_id")
    works = StoredRecord.objects.filter(pk__in=own).values("work")
    rivals = StoredRecord.objects.filter(collection=Collection.PAPERS, work__in=works).exclude(pk__in=own)
    held = Holding.objects.filter(record_id__in=rivals.values("pk"))
    name = Path(Provider.objects.get(pk=reading.provider).name).name
    for other in Provider.objects.filter(pk__in=held.values("provider_id")):
        path, had = Path(other.name), Holding.objects.filter(provider_id=other.pk)
        is_gone = path.is_absolute() and not os.path.exists(path)  # noqa: PTH110 - pathlib's can raise.
        if is_gone and (path.name == name or 2 * had.filter(record_id__in=own).count() >= had.count()):
            _demote(records_in(held.filter(provider_id=other.pk)))


def drop_unrecorded_versions(reading: ProviderReading, first_new: int, remover: Remover) -> None:
    """Drop what a file said before files were recorded, if it has corrected that. It would outlive the correction.

    The file must still have other records from then, and the old version must give nothing that the new lacks.
    """
    own = Holding.objects.filter(provider_id=reading.provider).values("record_id")
    elsewhere = Holding.objects.filter(record_id=OuterRef("record_id")).exclude(provider_id=reading.provider)
    if not own.filter(record_id__lt=first_new).exclude(Exists(elsewhere)).exists():
        return
    new = StoredRecord.objects.filter(collection=Collection.PAPERS, pk__in=own, pk__gte=first_new)
    old = StoredRecord.objects.filter(
        collection=Collection.PAPERS, is_current=None, work__in=new.values("work")
    )
    outdated = []
    for before in Tables().members("id", list(old.values_list("pk", flat=True))):
        later = Tables().members("id", list(new.filter(work=before.work or 0).values_list("pk", flat=True)))
        if "text" not in before.body and any(_covers(each.body, before.body) for each in later):
            outdated.append(before.identity)
    remover.unheld(outdated)


def _covers(new: Body, old: Body) -> bool:
    return new["origin"] == old["origin"] and new["values"].keys() >= old["values"].keys()


def _is_no_edit(
    lost: list[int], reading: ProviderReading, stale: QuerySet[Holding], fresh: QuerySet[Holding]
) -> bool:
    size = Provider.objects.get(pk=reading.provider).size
    unchanged = size - stale.exclude(reading=KEPT).count()
    if unchanged and _has_lost_its_end(lost, unchanged, stale, fresh):
        return True
    if len(lost) > _FEW_RECORDS:
        return 3 * len(lost) > size
    if len(lost) < size:
        return False
    # Nothing is left of a tiny file: either `download.ris` is now another paper, or a title was corrected.
    now = list(fresh.values_list("record_id", flat=True)[: _FEW_RECORDS + 1])
    before, after = ([each.traits for each in Tables().members("id", numbers)] for numbers in (lost, now))
    return not all(any(_is_retitled(old, new) for new in after) for old in before)


def _has_lost_its_end(
    lost: list[int], unchanged: int, stale: QuerySet[Holding], fresh: QuerySet[Holding]
) -> bool:
    """MEDLINE and the Chinese exports do not mark a record's end. Records are numbered in their file's order."""
    if fresh.filter(record_id__lt=lost[0]).count() < unchanged:
        return False
    added = fresh.count() - unchanged
    if len(lost) > _FEW_RECORDS + added:
        return True
    before = records_in(stale.filter(record_id__lte=lost[0]))[-2:]
    return added == 1 and any(number != lost[-1] and _was_cut(number, lost[0], fresh) for number in before)


def _was_cut(number: int, first_lost: int, fresh: QuerySet[Holding]) -> bool:
    """Tell whether the file now ends at this record, and has only the beginning of it."""
    if number > first_lost or fresh.filter(record_id__range=(number, first_lost)).exists():
        return False
    newest = list(fresh.order_by("-record_id").values_list("record_id", flat=True)[:1])
    return any(
        len(new.stored) < len(old.stored)
        and all(
            old.traits.values.get(name, "").startswith(new.traits.values.get(name, "")) for name in _TEXTS
        )
        for old, new in product(Tables().members("id", [number]), Tables().members("id", newest))
    )


def _is_retitled(old: Traits, new: Traits) -> bool:
    """Under one title, a new id is a correction. Under a similar one, it is a sequel's."""
    found = {likeness(*pair) for pair in product(old.titles, new.titles)}
    is_elsewhere = ids_disagree([old], [new], ID_SCHEMES) or len({old.first_page, new.first_page} - {""}) > 1
    is_sequel = any(one.marks != other.marks for one, other in zip(old.titles, new.titles, strict=False))
    is_similar = not found.isdisjoint({Likeness.ALIKE, Likeness.REWORDED})
    return Likeness.SAME in found or (is_similar and not (is_elsewhere or is_sequel))


def _in_works_of(holdings: QuerySet[Holding], numbers: list[int]) -> list[int]:
    """Return the records whose work has a record among these holdings."""
    held = StoredRecord.objects.filter(pk__in=holdings.values("record_id"))
    works = set(held.values_list("work", flat=True))
    rows = (
        StoredRecord.objects.filter(pk__in=step).values_list("pk", "work") for step in in_batches(numbers)
    )
    return sorted(number for some in rows for number, work in some if work in works)


def _demote(numbers: list[int]) -> None:
    """Another file may hold a copy of a record that was corrected, and the copy must not win."""
    tables = Tables()
    for step in in_batches(numbers):
        with tables.locked():
            records = StoredRecord.objects.filter(pk__in=step, is_current=True)
            tables.changed(set(records.values_list("collection", "work")))
            records.update(is_current=False)
