import asyncio
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.management import call_command
from django.db import connections
from django.db.models.expressions import RawSQL

from core.database import in_corpus
from core.leases import Leaseholder
from indexing.changes import WriterTurns, take_turn
from knowledge.indexing import entries, make_searchable, try_to_make_searchable, vector_progress
from knowledge.indexing.shelf import KnowledgeShelf
from knowledge.models import Document
from tests.knowledge.calls import PATH, add
from tests.support.knowledge import Owner, draft


@pytest.fixture
def owner(kaiwu):
    owner = Owner(kaiwu)
    owner.add(draft("Parking", "A parking permit costs 800 dollars."))
    return owner


@pytest.fixture
def other(kaiwu):
    return Owner(kaiwu)


def test_an_update_replaces_what_was_indexed(owner):
    owner.add(draft("Parking", "Bicycles are free."))
    assert (owner.titles("permit"), owner.titles("bicycle")) == ([], ["Parking"])
    assert vector_progress(owner.id) == (0, 1)


def test_writers_at_the_same_moment_take_turns_and_lose_nothing(owner):
    def add(number):
        owner.add(draft(f"Memo {number}", "A memo."))
        connections.close_all()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(8)))
    assert sorted(owner.titles("memo", max_results=10)) == [f"Memo {number}" for number in range(8)]


def test_a_long_turn_takes_in_later_changes_and_leaves_no_stale_version(owner):
    shelf, later = KnowledgeShelf(owner.id), [draft("Memo", "Trams."), draft("Notice", "Ferries.")]
    owner.save(draft("Memo", "Buses."))

    def go_on(_count):
        if later:
            owner.save(later.pop(), later.pop())
        return True

    assert take_turn(shelf, WriterTurns(60, go_on))
    assert (owner.titles("ferries"), shelf.changes().count()) == (["Notice"], 1)
    assert make_searchable()
    assert (owner.titles("buses"), owner.titles("trams"), shelf.text_index().size) == ([], ["Memo"], 3)


def test_a_dead_writer_holds_up_one_organisation_until_its_lease_runs_out(kaiwu, owner):
    Leaseholder(f"knowledge-index-{owner.id}", 2).take()
    owner.save(draft("Memo", "A memo."))
    assert not make_searchable(0.1, organisation_id=owner.id)
    Owner(kaiwu).add(draft("Theirs", "A memo."))
    assert make_searchable()
    assert owner.titles("memo") == ["Memo"]


async def test_calls_that_wait_for_one_index_hold_up_nobody_else(owner, other, resources):
    lease = Leaseholder(f"knowledge-index-{owner.id}", 60)
    await in_corpus(lease.take)
    for each in (owner, other):
        await in_corpus(each.save, draft("Memo", "A memo."))
    waiting = [asyncio.create_task(try_to_make_searchable(owner.id, 10)) for _call in range(40)]
    await asyncio.sleep(0)
    assert await asyncio.to_thread(bool, "a search's work")
    assert await try_to_make_searchable(other.id)
    assert not any(call.done() for call in waiting)
    await in_corpus(lease.release)
    assert all(await asyncio.gather(*waiting))


@pytest.mark.parametrize(
    "harm",
    [
        lambda id: shutil.rmtree(KnowledgeShelf(id).folder),
        lambda id: (KnowledgeShelf(id).text_folder / "meta.json").write_text("{"),
    ],
    ids=["missing", "damaged"],
)
def test_a_lost_index_is_rebuilt_by_the_next_search(owner, harm):
    harm(owner.id)
    assert owner.titles("parking permit") == ["Parking"]


def test_reindex_rebuilds_from_the_database(owner, tmp_path):
    shutil.copytree(KnowledgeShelf(owner.id).text_folder, tmp_path / "earlier")
    owner.add(draft("Memo", "A memo."))
    shutil.rmtree(KnowledgeShelf(owner.id).text_folder)
    shutil.copytree(tmp_path / "earlier", KnowledgeShelf(owner.id).text_folder)
    assert owner.titles("memo") == []
    call_command("reindex")
    assert (owner.titles("memo"), owner.titles("permit")) == (["Memo"], ["Parking"])


def test_a_document_that_cannot_be_indexed_is_named_and_holds_up_no_other(owner, monkeypatch, caplog):
    def language_of(text):
        if "poison" in text:
            raise ValueError
        return "en"

    monkeypatch.setattr(entries, "language_of", language_of)
    bad, _good = owner.save(draft("Bad", "A poison memo."), draft("Good", "A memo.", published="2024-13"))
    Document.objects.filter(pk=bad.pk).update(language="")
    [later] = add(owner.client, {"title": "Later", "text": "A memo."})
    assert (sorted(owner.titles("memo")), "warnings" in later) == (["Good", "Later"], False)
    assert owner.client.get(PATH).json()["unindexed"] == [bad.uid]
    assert f"Document {bad.pk} of organisation {owner.id} could not be indexed" in caplog.text
    again = owner.client.post(PATH, json={"title": "New", "text": "poison"}).json()
    assert (again["searchable"], "could not be indexed" in again["results"][0]["warnings"][0]) == (
        False,
        True,
    )

    monkeypatch.undo()
    call_command("reindex")
    assert (owner.client.get(PATH).json()["unindexed"], len(owner.titles("poison"))) == ([], 2)


def test_a_damaged_row_holds_up_no_other(owner):
    """Only SQLite can hold text that is not valid."""
    bad, _good = owner.save(draft("Bad", "A memo."), draft("Good", "A memo."))
    Document.objects.filter(pk=bad.pk).update(text=RawSQL("CAST(x'ff' AS TEXT)", ()))
    assert make_searchable(organisation_id=owner.id)
    assert (owner.titles("memo"), owner.client.get(PATH).json()["unindexed"]) == (["Good"], [bad.uid])
    owner.client.delete(f"{PATH}/{bad.uid}")
    assert owner.client.get(PATH).json()["unindexed"] == []
