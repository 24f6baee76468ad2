from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

from papers.records import Deletion, Record
from papers.store.bodies import body_of, encoded, identity_of
from papers.store.grouping import Member
from papers.store.linking import relink
from papers.store.providers import ProviderReading
from papers.store.tables import Tables
from papers.store.texts import save_text

REPLACE = "UPDATE papers_storedrecord SET body = %s WHERE id = %s"
_MAKE_CURRENT = "UPDATE papers_storedrecord SET is_current = TRUE WHERE id = %s"
_STANDINGS = (
    "SELECT id, is_current, reading, version FROM papers_storedrecord "
    "LEFT JOIN papers_holding ON record_id = id AND provider_id = {:d} WHERE id IN ({{}})"
)
# Two imports of one file may run at once, and the earlier must not undo the later's marks.
_HOLD = (
    "INSERT INTO papers_holding (record_id, provider_id, reading, version) VALUES (%s, %s, %s, %s) "
    "ON CONFLICT (record_id, provider_id) DO UPDATE SET reading = excluded.reading, version = excluded.version "
    "WHERE papers_holding.reading <= excluded.reading"
)


class _Standing(NamedTuple):
    is_current: bool | None
    reading: int | None  # The last in which this provider gave the record, if it ever did.
    version: int | None


def save(items: Sequence[Record | Deletion], reading: ProviderReading | None = None) -> int:
    """Return how many of them were new or changed."""
    arrived, tables = newest(items), Tables()
    with tables.locked():
        for item in items:
            if isinstance(item, Record) and item.full_text:
                save_text(item.full_text)
        known = {each.identity: each for each in tables.members("identity", list(arrived))}
        added = [each for identity, each in arrived.items() if identity not in known]
        for member, number in zip(added, tables.numbers(len(added)), strict=True):
            member.number = number
        for identity, old in known.items():
            arrived[identity].number, arrived[identity].work = old.number, old.work
        standings = _standings(tables, reading, [each.number for each in known.values()])
        replaced = [old for key, old in known.items() if _replaces(arrived[key], old, reading, standings)]
        newer = [arrived[old.identity] for old in replaced]
        tables.run(REPLACE, ((each.stored, each.number) for each in newer))
        revived = [old for old in known.values() if reading and _is_revived(standings[old.number], reading)]
        tables.run(_MAKE_CURRENT, ((each.number,) for each in revived))
        tables.changed({(each.collection, each.work or 0) for each in revived})
        relink(tables, [*added, *newer], replaced)
        if reading:
            tables.run(_HOLD, ((each.number, *reading, crc32(each.stored)) for each in arrived.values()))
    return len(added) + len(replaced)


def newest(items: Sequence[Record | Deletion]) -> dict[str, Member]:
    """Return the newest version of each, by its identity."""
    versions: dict[str, Member] = {}
    for item in items:
        stored = encoded(body := body_of(item))
        version = Member(0, item.collection.value, identity_of(body, stored), body, stored)
        if version.identity not in versions or _age(version) > _age(versions[version.identity]):
            versions[version.identity] = version
    return versions


def _age(version: Member) -> tuple[str, int, bytes]:
    return version.body["updated"], len(version.stored), version.stored


def _standings(tables: Tables, reading: ProviderReading | None, numbers: list[int]) -> dict[int, _Standing]:
    rows = tables.among(_STANDINGS.format(reading.provider), numbers) if reading else ()
    return {number: _Standing(*rest) for number, *rest in rows}


def _replaces(
    new: Member, old: Member, reading: ProviderReading | None, standings: dict[int, _Standing]
) -> bool:
    """The fuller of two versions with one date wins, unless a file is correcting what it gave before."""
    if new.stored == old.stored:
        return False
    if reading and new.body["updated"] == old.body["updated"]:
        is_current, last_reading, version = standings[old.number]
        if is_current is None or (
            last_reading != reading.number and version not in (None, crc32(new.stored))
        ):
            return True
    return _age(new) > _age(old)


def _is_revived(standing: _Standing, reading: ProviderReading) -> bool:
    """A corrected record counts again once a file gives it anew, but not because an old copy is read again."""
    return not standing.is_current and (standing.reading is None or standing.reading < reading.number - 1)
