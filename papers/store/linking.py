"""This module regroups every record that a change touches, and queues their works for the index."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from papers.store.bodies import names_of
from papers.store.grouping import Member, ceded_ids, works_of
from papers.store.tables import Tables

# A key that more records than this have is crowded. They are not compared pair by pair: only twins are joined.
MOST_HOLDERS = 50

_ADD = (
    "INSERT INTO papers_storedrecord (id, collection, identity, work, ceded, body, is_current) "
    "VALUES (%s, %s, %s, %s, %s, %s, TRUE)"
)
_MOVE = "UPDATE papers_storedrecord SET work = %s, ceded = %s WHERE id = %s"
_ADD_KEY = 'INSERT INTO papers_key ("key", record_id) VALUES (%s, %s) ON CONFLICT DO NOTHING'
DROP_KEY = 'DELETE FROM papers_key WHERE "key" = %s AND record_id = %s'


def relink(tables: Tables, arriving: Sequence[Member], leaving: Sequence[Member] = ()) -> None:
    """Add the keys of those that arrive, with the record if it is new, and drop the keys of those that leave."""
    around = _Neighbourhood(tables, arriving, leaving)
    places = around.places()
    changed = {*arriving, *(each for each, place in places.items() if place != (each.work, each.ceded))}
    new = [each for each in arriving if each.work is None]
    tables.run(_ADD, ((m.number, m.collection, m.identity, *places[m], m.stored) for m in new))
    tables.run(_MOVE, ((*places[each], each.number) for each in changed if each.work is not None))
    tables.run(DROP_KEY, ((key, each.number) for each in leaving for key in (*each.keys, each.twin_key)))
    keys = {(key, each.number) for each in arriving for key in each.keys}
    tables.run(_ADD_KEY, sorted(keys | {(each.twin_key, each.number) for each in around.in_crowds()}))
    stale = {(each.collection, each.work) for each in (*changed, *leaving) if each.work}
    tables.changed(stale | {(each.collection, places[each][0]) for each in changed})


class _Neighbourhood:
    """A neighbourhood is the records that share a key with those that change, and with those in turn.

    The holders of a crowded key are read only as it becomes crowded. From then on each has its twin key stored,
    by which its duplicates find it. If that is crowded too, they are one work, and none is read again.
    """

    def __init__(self, tables: Tables, arriving: Sequence[Member], leaving: Sequence[Member]) -> None:
        self._tables, self._gone = tables, {each.number: each for each in leaving}
        self._members = {each.number: each for each in arriving}
        self._holders: dict[str, set[int]] = defaultdict(set)
        self._leaving = Counter(key for each in leaving for key in (*each.keys, each.twin_key))
        self._asked: set[str] = set()
        self._crowded: set[str] = set()
        self._work_of_twins: dict[str, int] = {}
        latest = list(arriving)
        while latest or leaving:
            found = self._follow([(key, each) for each in latest for key in each.keys], leaving)
            latest = [each for each in latest if self._is_in_crowd(each)]
            leaving = [each for each in leaving if self._is_in_crowd(each)]
            latest, leaving = found + self._follow_twins([*latest, *found], leaving), ()

    def in_crowds(self) -> list[Member]:
        return list(filter(self._is_in_crowd, self._members.values())) if self._crowded else []

    def places(self) -> dict[Member, tuple[int, str | None]]:
        """Return each record's work, and the ids that it leaves to another."""
        sealed = {each for each in self.in_crowds() if each.twin_key in self._work_of_twins}
        works = works_of([each for each in self._members.values() if each not in sealed], self._crowded)
        ceded = ceded_ids(works, self._crowded)
        places: dict[Member, tuple[int, str | None]] = {
            each: (self._work_of_twins[each.twin_key], " ".join(names_of(each.body))) for each in sealed
        }
        for work in works:
            lowest = min(each.number for each in work)
            places.update((each, (lowest, ceded.get(each))) for each in work)
        return places

    def _is_in_crowd(self, member: Member) -> bool:
        return not self._crowded.isdisjoint(member.keys)

    def _follow(self, held: list[tuple[str, Member]], leaving: Sequence[Member]) -> list[Member]:
        for key, member in held:
            self._holders[key].add(member.number)
        stored = self._ask({key for key, _member in held}.union(*(each.keys for each in leaving)))
        return self._load(stored)

    def _follow_twins(self, members: list[Member], leaving: Sequence[Member]) -> list[Member]:
        twins = list(filter(self._is_in_crowd, members))
        for member in twins:
            self._holders[member.twin_key].add(member.number)
        stored = self._ask({each.twin_key for each in (*twins, *leaving)})
        for key in sorted(self._crowded.intersection(stored)):
            if len(stored[key]) > MOST_HOLDERS:
                self._work_of_twins[key] = next(self._tables.members("id", stored[key][:1])).work or 0
            else:
                [self._work_of_twins[key]] = self._tables.numbers(1)
        return self._load(stored)

    def _ask(self, keys: set[str]) -> dict[str, list[int]]:
        """Return the stored holders of the keys that are new here, and note which are crowded after the change."""
        fresh = sorted(keys - self._asked)
        self._asked.update(fresh)
        most = MOST_HOLDERS + max((self._leaving[key] for key in fresh if key in self._leaving), default=0)
        stored = self._tables.holders(fresh, most)
        for key in fresh:
            if key in stored:
                self._holders[key].update(number for number in stored[key] if number not in self._gone)
            if len(self._holders[key]) > MOST_HOLDERS:
                self._crowded.add(key)
                stored.setdefault(key, [])
        return stored

    def _load(self, stored: dict[str, list[int]]) -> list[Member]:
        wanted = {
            number
            for key, numbers in stored.items()
            if key not in self._crowded or len(numbers) <= MOST_HOLDERS
            for number in numbers
            if number not in self._members and number not in self._gone
        }
        found = list(self._tables.members("id", sorted(wanted)))
        self._members.update((each.number, each) for each in found)
        return found
