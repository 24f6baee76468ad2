"""This module sorts records into works. The answer depends on the records alone, never on their order."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, product

from papers.matching.titles import Likeness
from papers.matching.traits import Traits, conflict_under_a_title, ids_disagree, likeness_under_an_id
from papers.store.bodies import Body, names_of, scheme_of, strength_of, trust_in, twin_key

# The keys that join authors or sources, each with the ids that keep two apart nonetheless.
_APART_BY = {"orcid": ["openalex"], "issn": ["openalex"], "name": ["openalex", "orcid", "issn"]}


@dataclass(eq=False)
class Member:
    """A member is a record with the place that it has in the database. A new one has no work yet."""

    number: int
    collection: str
    identity: str
    body: Body
    stored: bytes
    work: int | None = None
    ceded: str | None = None

    @property
    def keys(self) -> list[str]:
        return self.body["keys"]

    @cached_property
    def twin_key(self) -> str:
        return twin_key(self.body)

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.body["origin"], self.body["values"], self.keys)


@dataclass(eq=False)
class _Group:
    members: list[Member]

    @cached_property
    def traits(self) -> list[Traits]:
        return [member.traits for member in self.members]


_Test = Callable[[_Group, _Group], bool]


def works_of(members: Sequence[Member], crowded: Container[str]) -> list[list[Member]]:
    """A crowded key joins nothing, so the comparisons that one record costs are bounded."""
    holders = defaultdict(list)
    for member in members:
        for key in member.keys:
            holders[key].append(member)
    shared = {key: found for key, found in holders.items() if len(found) > 1}
    linked = {member for found in shared.values() for member in found}
    groups = _twins(linked)
    for key in sorted(shared, key=lambda key: (strength_of(key), key)):
        for test in () if key in crowded else _tests_for(scheme_of(key)):
            for alike in _undisputed(list(dict.fromkeys(groups[each] for each in shared[key])), test):
                joined = _Group([member for group in alike for member in group.members])
                groups.update(dict.fromkeys(joined.members, joined))
    alone = ([member] for member in members if member not in linked)
    return [*alone, *(group.members for group in dict.fromkeys(groups.values()))]


def _twins(members: Iterable[Member]) -> dict[Member, _Group]:
    groups: dict[str, _Group] = defaultdict(lambda: _Group([]))
    for member in members:
        groups[member.twin_key].members.append(member)
    return {member: group for group in groups.values() for member in group.members}


def _tests_for(scheme: str) -> list[_Test]:
    if scheme == "text":
        return [lambda _one, _other: True]
    if scheme == "title":
        return [lambda one, other: not conflict_under_a_title(one.traits, other.traits)]
    if scheme in _APART_BY:
        return [lambda one, other: not ids_disagree(one.traits, other.traits, _APART_BY[scheme])]
    likeness = cache(likeness_under_an_id)

    def at_least(least: Likeness) -> _Test:
        def test(one: _Group, other: _Group) -> bool:
            if ids_disagree(one.traits, other.traits, ["doi"]):
                return False
            found = [likeness(*pair) for pair in product(one.traits, other.traits)]
            return min(found) >= Likeness.UNKNOWN and max(found) >= least

        return test

    # The surer matches go first, so that a record which might be any of several joins the one that it is like.
    return [at_least(Likeness.SAME), at_least(Likeness.ALIKE), at_least(Likeness.UNKNOWN)]


def _undisputed(groups: list[_Group], can_be_one: _Test) -> Iterator[list[_Group]]:
    """Yield those that fit exactly the same others. One that fits two which conflict joins neither."""
    fitting = {group: {group} for group in groups}
    for one, other in combinations(groups, 2):
        if can_be_one(one, other):
            fitting[one].add(other)
            fitting[other].add(one)
    alike = defaultdict(list)
    for group, others in fitting.items():
        alike[frozenset(others)].append(group)
    return (each for each in alike.values() if len(each) > 1)


def ceded_ids(works: Sequence[Sequence[Member]], crowded: Container[str]) -> dict[Member, str]:
    """An id that several works carry names only one. Return those that each record must leave to another."""
    claims: dict[str, dict[int, Sequence[Member]]] = defaultdict(dict)
    for place, work in enumerate(works):
        for member in work:
            for key in names_of(member.body):
                claims[key][place] = work
    ceded: dict[Member, list[str]] = defaultdict(list)
    for key in sorted(key for key, claimants in claims.items() if len(claimants) > 1 or key in crowded):
        rivals = list(claims[key].values())
        owner = None if key in crowded else max(rivals, key=lambda work, key=key: _claim(work, key))  # type: ignore[misc]
        for member in (member for work in rivals if work is not owner for member in work):
            ceded[member] += [key] if key in member.keys else []
    return {member: " ".join(keys) for member, keys in ceded.items() if keys}


def _claim(work: Sequence[Member], key: str) -> tuple[object, ...]:
    """The id goes to a work that has no better one, then to a book before its chapters, then by trust."""
    bodies = [member.body for member in work if member.body["values"]]
    return (
        bool(bodies),
        all(strength_of(name) >= strength_of(key) for body in bodies for name in names_of(body)),
        any("book" in body["values"].get("type", ()) for body in bodies),
        max(trust_in(member.body) for member in work),
    )
