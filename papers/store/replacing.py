"""After a file has been imported again, drops the records that it had before and has no longer."""

from collections.abc import Callable
from itertools import product

from django.db.models import Exists, OuterRef, QuerySet

from papers.matching.titles import Likeness, likeness
from papers.models import Holding, Provider, StoredRecord
from papers.store.grouping import Member
from papers.store.providers import KEPT, Reading
from papers.store.removal import Remover, in_steps, records_in
from papers.store.tables import Tables

# A file that has lost more records than this, and over a third of them, may be cut short or another export.
_FEW_RECORDS = 2


def drop_outdated(
    reading: Reading,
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
    _demote(corrected)
    elsewhere = Holding.objects.filter(record_id=OuterRef("record_id")).exclude(provider_id=reading.provider)
    lost = set(records_in(stale.exclude(Exists(elsewhere)))).difference(corrected)
    kept = set() if is_sure else lost.intersection(records_in(stale.filter(reading=KEPT)))
    newly_lost = sorted(lost - kept)
    if newly_lost and not is_sure and _is_no_edit(newly_lost, reading, fresh):
        for step in in_steps(newly_lost):
            stale.filter(record_id__in=step).update(reading=KEPT)
        return len(lost)
    if not was_whole:
        return len(lost)
    going = [number for number in numbers if number not in kept]
    remover.release(stale, going, lambda record: record.number in lost and on_removed(record))
    return len(kept)


def _is_no_edit(lost: list[int], reading: Reading, fresh: QuerySet[Holding]) -> bool:
    size = Provider.objects.get(pk=reading.provider).size
    if len(lost) > _FEW_RECORDS:
        return 3 * len(lost) > size
    if len(lost) < size:
        return False
    # Nothing is left of a tiny file: either `download.ris` is now another paper, or a title was corrected.
    now = list(fresh.values_list("record_id", flat=True)[: _FEW_RECORDS + 1])
    before, after = (
        [t for each in Tables().members("id", n) for t in each.traits.titles] for n in (lost, now)
    )
    return not any(
        likeness(*pair) not in (Likeness.DIFFERENT, Likeness.UNKNOWN) for pair in product(before, after)
    )


def _in_works_of(holdings: QuerySet[Holding], numbers: list[int]) -> list[int]:
    """Return the records whose work has a record among these holdings."""
    held = StoredRecord.objects.filter(pk__in=holdings.values("record_id"))
    works = set(held.values_list("work", flat=True))
    rows = (StoredRecord.objects.filter(pk__in=step).values_list("pk", "work") for step in in_steps(numbers))
    return [number for some in rows for number, work in some if work in works]


def _demote(numbers: list[int]) -> None:
    """Another file may hold a copy of a record that was corrected, and the copy must not win."""
    tables = Tables()
    for step in in_steps(numbers):
        with tables.locked():
            records = StoredRecord.objects.filter(pk__in=step, is_current=True)
            tables.changed(set(records.values_list("collection", "work")))
            records.update(is_current=False)
