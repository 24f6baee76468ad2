"""This module does the work on records that migrations have queued.

A migration only queues it, because today's code may not fit the tables as they were at that migration.
"""

from typing import Any

from core.batches import in_batches
from papers.entities.tallies import linking_keys
from papers.models import Change
from papers.store.bodies import encoded
from papers.store.grouping import Member
from papers.store.linking import DROP_KEY, relink
from papers.store.saving import REPLACE
from papers.store.tables import Tables

_REGROUP = Change.objects.filter(collection="regroup")
_REKEY = Change.objects.filter(collection="rekey")


def finish_upgrade(**_signal: Any) -> None:
    if not (_REGROUP.exists() or _REKEY.exists()):
        return
    tables = Tables()
    with tables.locked():
        for queued, apply in ((_REGROUP, _regroup), (_REKEY, _rekey)):
            apply(tables, sorted(queued.values_list("document_id", flat=True)))
            queued.all().delete()


def _regroup(tables: Tables, numbers: list[int]) -> None:
    """Take the records out of the keys and let them arrive again, so that those which conflict come apart."""
    for some in in_batches(numbers):
        tables.run(DROP_KEY, [(key, each.number) for each in tables.members("id", some) for key in each.keys])
    for some in in_batches(numbers):
        relink(tables, list(tables.members("id", some)))


def _rekey(tables: Tables, numbers: list[int]) -> None:
    """Give imported authors and sources the keys by which they meet those derived from works."""
    for some in in_batches(numbers):
        old = list(tables.members("id", some))
        new = list(map(_with_linking_keys, old))
        tables.run(REPLACE, ((each.stored, each.number) for each in new))
        relink(tables, new, old)


def _with_linking_keys(old: Member) -> Member:
    body = old.body.copy()
    body["keys"] = [*old.keys, *linking_keys(old.collection, body["values"])]
    return Member(old.number, old.collection, old.identity, body, encoded(body), old.work)
