"""This module keeps the derived authors and sources in step with the works, through two queues.

First each changed work's mentions are stored. Only when none is waiting are the authors and sources that they
mention counted again, so that a journal is counted once after an import and not once for each batch.
"""

import time
from collections import defaultdict
from hashlib import blake2b

import orjson
from django.db.models import QuerySet

from papers.entities.tallies import Mention, linking_keys, mentions_in, profile_of, tally_of
from papers.models import Change, Recount, StoredRecord
from papers.records import Collection, Origin
from papers.store.bodies import Body, encoded
from papers.store.grouping import Member
from papers.store.linking import relink
from papers.store.saving import REPLACE
from papers.store.tables import MENTIONS, Tables
from papers.store.works import works

_CHANGES_A_STEP = 500  # Few enough that the lock on the corpus is soon free again.
_OF_WORKS = "SELECT entity, work, collection, facts FROM papers_mention WHERE work IN ({})"
_OF_ENTITIES = "SELECT entity, collection, facts FROM papers_mention WHERE entity IN ({})"
_ADD = "INSERT INTO papers_mention (entity, work, collection, facts) VALUES (%s, %s, %s, %s)"
_DROP = "DELETE FROM papers_mention WHERE entity = %s AND work = %s"
_MARK = "INSERT INTO papers_recount (entity) VALUES (%s) ON CONFLICT DO NOTHING"


def is_behind() -> bool:
    return changed_works().exists() or Recount.objects.exists()


def changed_works() -> QuerySet[Change]:
    return Change.objects.filter(collection=MENTIONS)


def derive(seconds: float) -> bool:
    """Work for about this long, and tell whether all is done. Any number of processes may do so at once."""
    deadline, tables = time.monotonic() + seconds, Tables()
    while is_behind():
        if time.monotonic() > deadline:
            return False
        with tables.locked():
            if changes := dict(
                changed_works().order_by("pk").values_list("pk", "document_id")[:_CHANGES_A_STEP]
            ):
                _store_mentions(tables, sorted(set(changes.values())))
                Change.objects.filter(pk__in=changes).delete()
            else:
                entities = list(Recount.objects.order_by("pk").values_list("pk", flat=True)[:_CHANGES_A_STEP])
                _count(tables, entities)
                Recount.objects.filter(pk__in=entities).delete()
    return True


def _store_mentions(tables: Tables, numbers: list[int]) -> None:
    before = {(*place, bytes(facts)) for *place, facts in tables.among(_OF_WORKS, numbers)}
    facts = {
        (_entity_number(collection, key), number, collection.value): orjson.dumps(mention)
        for number, work in works(Collection.PAPERS, numbers).items()
        for collection, key, mention in mentions_in(work.values)
    }
    after = {(*place, stored) for place, stored in facts.items()}
    tables.run(_DROP, (row[:2] for row in before - after))
    tables.run(_ADD, sorted(after - before))
    tables.run(_MARK, sorted({row[:1] for row in before ^ after}))


def _entity_number(collection: Collection, key: str) -> int:
    return int.from_bytes(blake2b(f"{collection} {key}".encode(), digest_size=8).digest(), signed=True)


def _count(tables: Tables, entities: list[int]) -> None:
    mentions: dict[tuple[int, str], list[Mention]] = defaultdict(list)
    for entity, collection, facts in tables.among(_OF_ENTITIES, entities):
        mentions[entity, collection].append(orjson.loads(facts))
    counted = [_record(entity, Collection(collection), own) for (entity, collection), own in mentions.items()]
    leaving = {each.identity: each for each in tables.members("identity", list(map(_identity, entities)))}
    gone = dict(leaving)
    for member, number in zip(counted, tables.numbers(len(counted)), strict=True):
        old = gone.pop(member.identity, None)
        member.number, member.work = (old.number, old.work) if old else (number, None)
    tables.run(REPLACE, ((each.stored, each.number) for each in counted if each.work))
    relink(tables, counted, list(leaving.values()))
    StoredRecord.objects.filter(pk__in=[each.number for each in gone.values()]).delete()


def _record(entity: int, collection: Collection, mentions: list[Mention]) -> Member:
    tally = tally_of(mentions)
    keys = linking_keys(collection, profile_of(collection, [tally]))
    body = Body(origin=Origin.DERIVED, updated="", keys=keys, values=tally, references=[], related=[])
    return Member(0, collection.value, _identity(entity), body, encoded(body))


def _identity(entity: int) -> str:
    return f"derived:{entity}"
