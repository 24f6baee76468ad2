"""`kaiwu knowledge add --sync` makes a collection follow a folder."""

import os
import shutil

import pytest
from django.db.models import F

from knowledge.models import Document
from tests.knowledge.calls import PATH, contents, lines, uploaded
from tests.knowledge.test_collections import filed
from tests.knowledge.test_command import add, write
from tests.knowledge.test_versions import removed, restore


@pytest.fixture
def sync(owner, tmp_path):
    return lambda *more: add(owner.user.email, tmp_path / "hr", "--collection", "hr", "--sync", *more)


def test_what_the_folder_loses_is_removed_and_can_be_restored(owner, tmp_path, sync):
    rows = lines({"text": "Row one."}, {"text": "Row two."})
    write(tmp_path, {"hr/a.txt": "A", "hr/b.txt": "B", "hr/c.txt": "C", "hr/r.jsonl": rows, "hr2/d.txt": "D"})
    uploaded(owner, ("upload.txt", "U"), collection="hr")
    add(owner.user.email, tmp_path / "hr2", "--collection", "hr")
    sync()
    (tmp_path / "hr/a.txt").unlink()
    shutil.rmtree(tmp_path / "hr2")
    write(tmp_path, {"hr/b.txt": "B2", "hr/r.jsonl": lines({"text": "Row two."})})
    output, succeeded = sync()
    assert (succeeded, "0 added, 1 updated, 2 unchanged, 2 removed, 0 failed." in output) == (True, True)
    assert contents(owner) == ["B2", "C", "D", "Row two.", "U"]
    for uid in removed(owner):
        restore(owner, uid, 1)
    assert {"A", "Row one."} < set(contents(owner))


def test_a_file_that_fails_keeps_its_documents(owner, tmp_path, sync):
    write(
        tmp_path, {"hr/a.txt": "A", "hr/r.jsonl": lines({"text": "One."}, {"text": "Two."}), "in/z.txt": "Z"}
    )
    shutil.make_archive(tmp_path / "hr/pack", "zip", tmp_path / "in")
    sync()
    write(tmp_path, {"hr/a.txt": "", "hr/r.jsonl": '{"text": "One."}\n{"text": "Tw', "hr/pack.zip": "PK"})
    output, succeeded = sync()
    assert (succeeded, "0 removed, 3 failed" in output, len(contents(owner))) == (False, True, 4)


@pytest.mark.parametrize("mount", ["hr", "hr/disk"])
def test_a_folder_that_seems_to_have_lost_its_disk_removes_nothing_unless_forced(
    owner, tmp_path, sync, mount
):
    write(tmp_path, {"hr/top.txt": "Top", **{f"hr/disk/{n}.txt": f"Note {n}" for n in range(12)}})
    sync()
    shutil.rmtree(tmp_path / mount)
    (tmp_path / mount).mkdir()
    output, succeeded = sync()
    assert (succeeded, "--force" in output, len(filed(owner))) == (False, True, 13)
    assert (sync("--force")[1], len(filed(owner))) == (True, mount != "hr")


def test_a_missing_folder_is_refused_and_a_renamed_subfolder_is_followed(owner, tmp_path, sync):
    write(tmp_path, {f"hr/old/{n}.txt": f"Note {n}" for n in range(12)})
    sync()
    (tmp_path / "hr").rename(tmp_path / "away")
    assert (sync("--force")[1], len(filed(owner))) == (False, 12)
    (tmp_path / "away").rename(tmp_path / "hr")
    (tmp_path / "hr/old").rename(tmp_path / "hr/new")
    assert sync() == ("0 added, 0 updated, 12 unchanged, 0 removed, 0 failed.\n", True)


def test_a_folder_that_was_renamed_leaves_no_stale_documents(owner, tmp_path, sync):
    rows = [{"text": "Row one."}, {"text": "Row two."}]
    kept = {"a.txt": "A", "sub/b.txt": "B", "c.txt": "C", "r.jsonl": lines(*rows)}
    write(tmp_path / "old", kept | {"edited.txt": "Before", "dropped.txt": "Dropped"})
    add(owner.user.email, tmp_path / "old", "--collection", "hr", "--sync")
    (tmp_path / "old").rename(tmp_path / "hr")
    (tmp_path / "hr/dropped.txt").unlink()
    write(tmp_path, {"hr/edited.txt": "After"})
    assert sync() == ("0 added, 1 updated, 5 unchanged, 1 removed, 0 failed.\n", True)
    assert contents(owner) == ["A", "After", "B", "C", "Row one.", "Row two."]
    write(tmp_path, {"hr/r.jsonl": lines(rows[0])})
    assert (sync()[1], contents(owner)) == (True, ["A", "After", "B", "C", "Row one."])


def test_another_folder_of_the_collection_is_left_alone_even_if_its_disk_is_gone(owner, tmp_path, sync):
    for folder in ("hr", "it"):
        write(tmp_path / folder, {"LICENCE.txt": "Same", "a.txt": f"{folder} A", "b.txt": f"{folder} B"})
    add(owner.user.email, tmp_path / "it", "--collection", "hr", "--sync")
    sync()
    shutil.rmtree(tmp_path / "it")
    assert ("0 removed" in sync()[0], len(filed(owner))) == (True, 6)


def test_only_the_first_sync_takes_a_document_out_of_another_collection(owner, tmp_path, sync):
    write(tmp_path, {"hr/leave.txt": "Leave", "hr/pay.txt": "Pay"})
    add(owner.user.email, tmp_path / "hr")
    sync()
    [pay] = owner.get(PATH, params={"collection": "hr", "name": "pay"}).json()["documents"]
    owner.patch(f"{PATH}/{pay['id']}", json={"collection": "payroll"})
    write(tmp_path, {"hr/pay.txt": "New pay"})
    assert "1 of the folder's documents are in other collections" in sync()[0]
    stored = owner.get(f"{PATH}/{pay['id']}").json()
    assert (stored["collection"], stored["content"]) == ("payroll", "New pay")


RENAMES = {
    "nothing": lambda root: None,
    "folder": lambda root: root.rename(root.with_name("hr")),
    "subfolder": lambda root: (root / "pay").rename(root / "wages"),
    "files": lambda root: [each.rename(each.with_stem("x")) for each in list((root / "pay").iterdir())],
}


@pytest.mark.parametrize("renamed", RENAMES)
def test_hidden_documents_stay_hidden_whatever_is_renamed(owner, tmp_path, sync, renamed):
    def stored():
        return {(each["id"], each["collection"]) for each in owner.get(PATH).json()["documents"]}

    root = tmp_path / ("old" if renamed == "folder" else "hr")
    rows = lines({"text": "No id."}, {"text": "A number.", "id": 1}, {"text": "A name.", "id": "bonus"})
    write(tmp_path, {"in/z.txt": "Zipped"})
    write(root, {"pay/a.txt": "Pay", "pay/r.jsonl": rows})
    shutil.make_archive(root / "pay/pack", "zip", tmp_path / "in")
    add(owner.user.email, root, "--collection", "hr", "--sync")
    for uid, _collection in stored():
        owner.patch(f"{PATH}/{uid}", json={"collection": "payroll"})
    before = stored()
    RENAMES[renamed](root)
    if renamed == "folder":
        write(tmp_path, {"hr/pay/a.txt": "New pay"})
    for _run in range(2):
        assert (sync()[1], len(before), stored()) == (True, 5, before)


def hide_all(owner):
    for each in owner.get(PATH).json()["documents"]:
        owner.patch(f"{PATH}/{each['id']}", json={"collection": "payroll"})


def collections(owner):
    return sorted(collection for collection, _metadata, _published in filed(owner))


def test_a_first_sync_moves_rows_with_no_id(owner, tmp_path, sync):
    write(tmp_path, {"hr/r.jsonl": lines({"text": "One."}, {"text": "Two."})})
    add(owner.user.email, tmp_path / "hr")
    (tmp_path / "hr/r.jsonl").rename(tmp_path / "hr/renamed.jsonl")
    assert ("2 lines with no id" in sync()[0], collections(owner)) == (True, ["hr", "hr"])


def test_a_row_that_another_collection_has_too_is_not_removed(owner, tmp_path, sync):
    write(tmp_path, {"hr/r.jsonl": lines({"text": "One."})})
    for collection in ("first", "hr", "last"):
        add(owner.user.email, tmp_path / "hr", "--collection", collection)
    assert (sync()[1], collections(owner)) == (True, ["first", "hr", "last"])


def test_a_sync_does_not_take_over_another_collections_unmounted_folder(owner, tmp_path, sync):
    write(tmp_path, {"hr/notice.txt": "Notice", "hr/pay.txt": "Pay", "public/notice.txt": "Notice"})
    sync()
    [pay] = owner.get(PATH, params={"name": "pay"}).json()["documents"]
    owner.patch(f"{PATH}/{pay['id']}", json={"collection": "payroll"})
    public = (owner.user.email, tmp_path / "public", "--collection", "public", "--sync")
    add(*public)
    (tmp_path / "hr").rename(tmp_path / "away")
    add(*public)
    (tmp_path / "away").rename(tmp_path / "hr")
    assert (sync()[1], collections(owner)) == (True, ["hr", "payroll", "public"])


def hide(owner, text, collection="payroll"):
    urls = [f"{PATH}/{each['id']}" for each in owner.get(PATH).json()["documents"]]
    [url] = [each for each in urls if owner.get(each).json()["content"] == text]
    owner.patch(url, json={"collection": collection}).raise_for_status()


def texts_in(owner, collection):
    listed = owner.get(PATH, params={"collection": collection}).json()["documents"]
    return sorted(owner.get(f"{PATH}/{each['id']}").json()["content"] for each in listed)


def test_a_new_folder_that_resembles_an_unmounted_one_exposes_nothing_of_it(owner, tmp_path, sync):
    write(tmp_path, {"hr/notice.txt": "Notice", "hr/pay.txt": "Pay", "public/notice.txt": "Notice"})
    public = (owner.user.email, tmp_path / "public", "--collection", "public", "--sync")
    sync()
    hide(owner, "Pay")
    (tmp_path / "hr").rename(tmp_path / "away")
    assert "1 of the folder's documents are in other collections" in add(*public)[0]
    (tmp_path / "away").rename(tmp_path / "hr")
    assert (sync()[1], set(texts_in(owner, "hr")), texts_in(owner, "payroll")) == (True, {"Notice"}, ["Pay"])


def test_a_synced_folder_never_takes_an_unmounted_ones_document_by_its_name(owner, tmp_path, sync):
    write(tmp_path, {"hr/notice.txt": "Notice", "hr/readme.txt": "Pay", "public/readme.txt": "Welcome"})
    public = (owner.user.email, tmp_path / "public", "--collection", "public", "--sync")
    sync()
    add(*public)
    hide(owner, "Pay")
    (tmp_path / "hr").rename(tmp_path / "away")
    write(tmp_path, {"public/notice.txt": "Notice"})
    add(*public)
    (tmp_path / "away").rename(tmp_path / "hr")
    assert (sync()[1], set(texts_in(owner, "hr")), texts_in(owner, "payroll")) == (True, {"Notice"}, ["Pay"])


def test_a_hidden_file_that_was_away_while_its_folder_was_renamed_stays_hidden(owner, tmp_path, sync):
    write(tmp_path, {"old/a.txt": "A", "old/b.txt": "B", "old/pay.txt": "Pay"})
    add(owner.user.email, tmp_path / "old", "--collection", "hr", "--sync")
    hide(owner, "Pay")
    (tmp_path / "old/pay.txt").unlink()
    (tmp_path / "old").rename(tmp_path / "hr")
    sync()
    write(tmp_path, {"hr/pay.txt": "New pay"})
    assert (sync()[1], texts_in(owner, "hr"), texts_in(owner, "payroll")) == (True, ["A", "B"], ["New pay"])


def test_hidden_files_stay_hidden_when_they_join_a_synced_folder_under_any_name(owner, tmp_path, sync):
    write(tmp_path, {"old/a.txt": "A", "old/b.txt": "B", "hr/c.txt": "C"})
    add(owner.user.email, tmp_path / "old", tmp_path / "hr", "--collection", "hr", "--sync")
    for text, old, new in [("A", "a.txt", "a.txt"), ("B", "b.txt", "renamed.txt")]:
        hide(owner, text)
        (tmp_path / "old" / old).rename(tmp_path / "hr" / new)
    (tmp_path / "old").rmdir()
    for _run in range(2):
        assert (sync()[1], collections(owner)) == (True, ["hr", "payroll", "payroll"])


@pytest.mark.parametrize("stays_in_first", [True, False])
def test_a_hidden_row_stays_hidden_in_whichever_file_it_is(owner, tmp_path, sync, stays_in_first):
    secret, other = {"text": "Secret"}, {"text": "Other"}
    write(tmp_path, {"hr/a.jsonl": lines(secret, other)})
    sync()
    write(tmp_path, {"hr/a.jsonl": lines(other, *[secret] * stays_in_first), "hr/b.jsonl": lines(secret)})
    sync()
    hide(owner, "Secret")
    assert (sync()[1], texts_in(owner, "hr"), texts_in(owner, "payroll")) == (True, ["Other"], ["Secret"])


@pytest.mark.parametrize("identity", [{}, {"id": 1}])
def test_a_rows_own_collection_counts_only_when_it_is_first_added(owner, tmp_path, sync, identity):
    write(tmp_path, {"hr/r.jsonl": lines({"text": "Secret", "collection": "public", **identity})})
    assert (sync()[1], collections(owner)) == (True, ["public"])
    hide(owner, "Secret", "hr")
    assert (sync()[1], collections(owner)) == (True, ["hr"])


def test_a_run_without_its_disk_does_not_count_as_the_first(owner, tmp_path, sync):
    write(tmp_path, {"hr/pay.txt": "Pay", "hr/r.jsonl": lines({"text": "Row"})})
    add(owner.user.email, tmp_path / "hr")
    (tmp_path / "hr").rename(tmp_path / "away")
    (tmp_path / "hr").mkdir()
    sync()
    (tmp_path / "away").replace(tmp_path / "hr")
    assert (sync()[1], collections(owner)) == (True, ["hr", "hr"])


def test_hidden_rows_stay_hidden_when_a_sync_got_only_part_way_through_their_renamed_file(
    owner, tmp_path, sync
):
    rows = [{"text": "One."}, {"text": "Two."}]
    write(tmp_path, {"hr/old.jsonl": lines(*rows)})
    sync()
    hide_all(owner)
    (tmp_path / "hr/old.jsonl").unlink()
    for read in (rows[:1], rows):
        write(tmp_path, {"hr/new.jsonl": lines(*read)})
        assert (sync()[1], collections(owner)) == (True, ["payroll", "payroll"])


@pytest.mark.parametrize(
    "name", ["\u200epay.txt", os.fsdecode("薪資.txt".encode("big5"))], ids=["mark", "big5"]
)
@pytest.mark.parametrize("renamed", ["folder", "subfolder"])
def test_a_hidden_file_with_an_unprintable_name_stays_hidden(owner, tmp_path, sync, name, renamed):
    root = tmp_path / ("old" if renamed == "folder" else "hr")
    write(root, {f"pay/{name}": "Pay", "a.txt": "A"})
    add(owner.user.email, root, "--collection", "hr", "--sync")
    hide_all(owner)
    RENAMES[renamed](root)
    for _run in range(2):
        assert (sync()[1], collections(owner)) == (True, ["payroll", "payroll"])


def test_files_that_are_merged_into_one_are_followed(owner, tmp_path, sync):
    rows = [{"text": "A"}, {"text": "B"}, {"text": "C", "id": 1}, {"text": "D", "id": 2}]
    apart = {"a.txt": "A", "b.txt": "B", "c.jsonl": lines(rows[2]), "d.jsonl": lines(rows[3])}
    write(tmp_path / "hr", apart)
    sync()
    shutil.rmtree(tmp_path / "hr")
    write(tmp_path, {"hr/all.jsonl": lines(*rows)})
    for _run in range(2):
        assert (sync()[1], contents(owner)) == (True, ["A", "B", "C", "D"])


def test_a_file_that_an_upload_replaced_still_follows_its_folder(owner, tmp_path, sync):
    write(tmp_path, {"hr/a.txt": "A", "hr/b.txt": "B"})
    sync()
    uploaded(owner, ("a.txt", "A2"), collection="hr", replace="true")
    assert contents(owner) == ["A2", "B"]
    (tmp_path / "hr/a.txt").unlink()
    assert (sync()[1], contents(owner)) == (True, ["B"])


def test_a_file_is_named_within_its_folder_and_never_by_the_path_on_the_server(owner, tmp_path, sync):
    def names():
        results = owner.search("ferry", collections=["hr"], search_depth="fast").json()["results"]
        return sorted(each["file_name"] for each in results)

    files = {"hr/sub/a.txt": "Ferry A", "hr/r.jsonl": lines({"text": "Ferry R"}), "in/z.txt": "Ferry Z"}
    write(tmp_path, files | {"alone.txt": "Ferry alone"})
    shutil.make_archive(tmp_path / "hr/pack", "zip", tmp_path / "in")
    add(owner.user.email, tmp_path / "hr", tmp_path / "alone.txt", "--collection", "hr")
    assert names() == ["alone.txt", "pack.zip/z.txt", "r.jsonl", "sub/a.txt"]

    # This is how an earlier release stored them.
    Document.objects.filter(organisation_id=owner.organisation.pk).update(name=F("source"))
    assert names() == ["a.txt", "alone.txt", "r.jsonl", "z.txt"]
    assert ("3 unchanged" in sync()[0], names()) == (
        True,
        ["alone.txt", "pack.zip/z.txt", "r.jsonl", "sub/a.txt"],
    )


def test_the_command_takes_metadata_and_a_date(owner, tmp_path, sync):
    write(tmp_path, {"hr/a.txt": "A"})
    sync(
        "--metadata",
        "dept=人事",
        "--metadata",
        "year=2025",
        "--metadata",
        '{"no": "7"}',
        "--metadata=release=1.10",
        "--metadata=card=123456789012345678",
        "--published",
        "2025-1-2",
    )
    metadata = {"dept": "人事", "year": 2025, "no": "7", "release": "1.10", "card": "123456789012345678"}
    assert filed(owner) == [("hr", metadata, "2025-01-02")]
    assert sync("--published", "soon") == ("--published: must be a date such as 2024-05-20.", False)
    assert owner.get(PATH).json()["documents"][0]["revision"] == 1
