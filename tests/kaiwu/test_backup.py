"""`kaiwu backup` and `kaiwu restore`."""

import json
import os
import random
import shutil
import subprocess
import threading
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from uuid import UUID
from zipfile import ZipFile

import pytest
from django.core.management import CommandError, call_command
from django.db import models

from kaiwu.backup import archive, rows
from kaiwu.backup.archive import BackupError
from kaiwu.backup.saving import save
from tests.kaiwu import released
from tests.support.process import KAIWU, KaiwuProcess
from tests.support.server import eventually

FIGURE = random.Random(1).randbytes(50_000)


def succeeds(run):
    assert run.returncode == 0, run.stderr
    return run.stdout


def contents(path):
    """Of every table, in an order and a spelling that do not depend on the database."""

    def value(cell):
        is_json = isinstance(cell, str) and cell[:1] in ("{", "[")
        return json.loads(cell) if is_json else cell

    with ZipFile(path) as backup:
        return {
            name: sorted(
                ([value(cell) for cell in json.loads(line)] for line in backup.open(name)),
                key=lambda row: str(row[0]),
            )
            if name.startswith("tables/")
            else backup.read(name)
            for name in backup.namelist()
            if name not in (archive.MANIFEST, archive.SECRET_KEY)
        }


def altered(source, target, member, change):
    with ZipFile(source) as old, ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return str(target)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """An installation restored from the release's backup, and its own backup."""
    server, path = KaiwuProcess("--no-worker").migrated(), tmp_path_factory.mktemp("backup") / "kaiwu.zip"
    succeeds(server.command("restore", str(released.BACKUP)))
    (server.data_dir / "files/figures").mkdir(parents=True)
    (server.data_dir / "files/figures/圖 1.png").write_bytes(FIGURE)
    succeeds(server.command("backup", str(path)))
    return server, path


@pytest.mark.end_to_end
def test_an_older_releases_backup_is_migrated_and_saved_again_whole_into_any_storage(saved, tmp_path):
    _source, path = saved
    assert path.stat().st_mode & 0o777 == 0o600
    storage = f"django.core.files.storage.FileSystemStorage {json.dumps({'location': str(tmp_path)})}"
    target = KaiwuProcess("--no-worker", KAIWU_STORAGE=storage)
    succeeds(target.command("restore", str(path)))
    assert (tmp_path / "figures/圖 1.png").read_bytes() == FIGURE
    assert (target.data_dir / "secret_key").read_text() == "the-secret-key-of-the-sample-backup"
    with target:
        released.assert_is_whole(target)


@pytest.mark.end_to_end
def test_nothing_is_written_over_unless_told_and_a_bad_backup_loses_nothing(saved, tmp_path):
    server, path = saved
    assert "--replace" in server.command("restore", str(path)).stderr
    assert "--replace" in server.command("backup", str(path)).stderr
    # Its checksums are right, so this is found only once the other tables have been replaced.
    orphans = altered(
        path, tmp_path / "bad.zip", "tables/billing_account.jsonl", lambda data: data.replace(b"[1,", b"[9,")
    )
    server.create_key("later@example.com")
    succeeds(server.command("backup", str(tmp_path / "before.zip")))
    refused = server.command("restore", orphans, "--replace")
    assert (refused.returncode, "nothing was changed" in refused.stderr) == (1, True)
    succeeds(server.command("backup", str(tmp_path / "after.zip")))
    assert contents(tmp_path / "after.zip") == contents(tmp_path / "before.zip") != contents(path)

    succeeds(server.command("restore", str(path), "--replace"))
    succeeds(server.command("backup", str(tmp_path / "after.zip"), "--replace"))
    assert contents(tmp_path / "after.zip") == contents(path)


@pytest.mark.end_to_end
def test_free_credits_stay_claimed_after_an_older_releases_backup_is_migrated(saved):
    script = (
        "from accounts.organisations import organisation_of, verified_user\n"
        "from django.db import transaction\n"
        "with transaction.atomic():\n"
        "    print(organisation_of(verified_user('first+more@example.com')).gets_free_credits)\n"
        "    transaction.set_rollback(True)"
    )
    assert succeeds(saved[0].command("shell", "-v0", "-c", script)) == "False\n"


@pytest.mark.distributed
def test_a_stored_file_that_cannot_be_written_changes_nothing_and_a_restore_keeps_vectors(saved, tmp_path):
    server, path = KaiwuProcess().migrated(), tmp_path / "more.zip"
    shutil.copy(saved[1], tmp_path / "two.zip")
    with ZipFile(tmp_path / "two.zip", "a") as backup:
        backup.writestr("files/blocked/2.png", FIGURE)
    altered(
        tmp_path / "two.zip", path, archive.MANIFEST, lambda data: json.dumps(json.loads(data) | {"files": 2})
    )
    vectors, obstacle = server.data_dir / "index/knowledge/1/0.vectors", server.data_dir / "files/blocked"
    for each in (vectors, obstacle):
        each.parent.mkdir(parents=True)
        each.touch()
    refused = server.command("restore", str(path))
    assert ("blocked/2.png" in refused.stderr, "Nothing was changed" in refused.stderr) == (True, True)
    assert not list(server.data_dir.glob("files/figures/*"))

    obstacle.unlink()
    succeeds(server.command("restore", str(path)))  # It would need --replace if the tables had been filled.
    assert vectors.exists()


@pytest.mark.distributed
def test_nothing_runs_on_half_a_restore_until_it_is_done_again(saved, tmp_path):
    server, path = KaiwuProcess().migrated(), saved[1]
    disk_fills_between_the_commits = (
        "from unittest.mock import Mock; from django import db; from django.core.management import call_command\n"
        "db.connections['corpus'].commit = Mock(side_effect=db.OperationalError('disk is full'))\n"
        f"call_command('restore', {str(path)!r})"
    )
    failed = server.command("shell", "-c", disk_fills_between_the_commits)
    assert "did not finish: disk is full" in failed.stderr
    for command in (["serve", "--port", str(server.port)], ["backup", str(tmp_path / "half.zip")]):
        assert "A restore did not finish" in server.command(*command).stderr
    succeeds(server.command("restore", str(path), "--replace"))
    succeeds(server.command("backup", str(tmp_path / "whole.zip")))
    assert contents(tmp_path / "whole.zip") == contents(path)


@pytest.mark.end_to_end
def test_a_killed_backup_leaves_nothing_behind_and_a_running_one_is_left_alone(saved, tmp_path, request):
    server, _path = saved
    os.mkfifo(endless := server.data_dir / "files/endless")  # Holds each backup at its last step.
    request.addfinalizer(endless.unlink)

    def under_way(name):
        backup = subprocess.Popen([KAIWU, "backup", tmp_path / name], env=server.env, cwd=server.folder)
        request.addfinalizer(backup.kill)
        eventually(lambda: any(each.stat().st_size for each in tmp_path.glob(f"{name}.*")), 60)
        return backup

    killed = under_way("killed")
    killed.kill()
    killed.wait()
    running = [under_way("first"), under_way("second")]
    assert sorted(each.name.partition(".")[0] for each in tmp_path.iterdir()) == ["first", "second"]
    for backup in running:
        backup.terminate()
        assert backup.wait(60) != 0
    assert not list(tmp_path.iterdir())


@pytest.mark.end_to_end
def test_the_wrong_data_folder_does_not_replace_a_backup_with_an_empty_one(tmp_path):
    server, path = KaiwuProcess().migrated(), shutil.copy(released.BACKUP, tmp_path / "nightly.zip")
    assert "KAIWU_DATA_DIR" in server.command("backup", str(path), "--replace").stderr
    assert path.read_bytes() == released.BACKUP.read_bytes()


def test_a_backup_is_not_written_among_the_files_that_it_saves(alice, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    with pytest.raises(CommandError, match="stored files"):
        call_command("backup", str(tmp_path / "kaiwu.zip"))
    assert not list(tmp_path.iterdir())


def test_damage_anywhere_in_a_backup_is_refused_or_harmless(tmp_path):
    whole, chance, path = released.BACKUP.read_bytes(), random.Random(7), tmp_path / "damaged.zip"
    expected, refusals = contents(released.BACKUP), 0
    for attempt in range(200):
        place = chance.randrange(len(whole))
        flipped = whole[:place] + bytes([whole[place] ^ 1 << chance.randrange(8)]) + whole[place + 1 :]
        path.write_bytes(flipped if attempt % 10 else whole[:place])
        try:
            with archive.opened(path):
                assert contents(path) == expected  # The bit was in a date, or the like.
        except BackupError:
            refusals += 1
    assert refusals > 100


@pytest.mark.parametrize(
    "change", [{"format": archive.FORMAT + 1}, {"migrations": [["billing", "9999_later"]]}], ids=str
)
def test_a_newer_releases_backup_is_refused(database, tmp_path, change):
    path = altered(
        released.BACKUP,
        tmp_path / "new.zip",
        archive.MANIFEST,
        lambda data: json.dumps(json.loads(data) | change),
    )
    with pytest.raises(CommandError, match=r"newer Kaiwu.*Nothing was changed"):
        call_command("restore", path, "--replace")


def test_a_backup_made_under_load_is_of_one_moment(alice, engine, tmp_path):
    done = threading.Event()

    def spend():
        while not done.is_set():
            alice.search("tea", search_depth="fast")

    (spender := threading.Thread(target=spend)).start()
    try:
        manifests = [save(tmp_path / f"{number}.zip") for number in range(4)]
    finally:
        done.set()
        spender.join()
    assert manifests[0].tables["billing_entry"].rows < manifests[-1].tables["billing_entry"].rows
    for number, manifest in enumerate(manifests):
        with ZipFile(tmp_path / f"{number}.zip") as backup:
            accounts, entries = (
                [
                    dict(zip(manifest.tables[table].columns, json.loads(line), strict=True))
                    for line in backup.open(archive.member_of(table))
                ]
                for table in ("billing_account", "billing_entry")
            )
        [account] = [each for each in accounts if each["organisation_id"] == alice.organisation.pk]
        amounts = [entry["amount"] for entry in entries if entry["account_id"] == account["id"]]
        assert sum(amounts) == account["allowance"] + account["granted"] - account["used"] - account["held"]


@pytest.mark.parametrize(
    ("field", "value", "for_sqlite", "for_postgresql"),
    [
        (models.DateTimeField(), datetime(2026, 1, 2, 3, 4, 5, 600, UTC), "2026-01-02 03:04:05.000600", None),
        (models.DateField(), date(2026, 1, 2), "2026-01-02", None),
        (models.TimeField(), time(3, 4), "03:04:00", None),
        (models.DurationField(), timedelta(seconds=2), 2_000_000, timedelta(seconds=2)),
        (models.DecimalField(), Decimal("1.50"), "1.50", None),
        (models.UUIDField(), UUID(int=10), f"{10:032x}", None),
        (models.BinaryField(), b"\0\xff", b"\0\xff", None),
        (models.BigIntegerField(), 2**63 - 1, 2**63 - 1, None),
        (models.TextField(), "a\0\\u0000\n", "a\0\\u0000\n", "a\ufffd\\u0000\n"),
        (models.JSONField(), r'["\u0000", "\\u0000"]', r'["\u0000", "\\u0000"]', r'["\ufffd", "\\u0000"]'),
    ],
)
def test_every_kind_of_value_is_spelled_as_each_database_stores_it(field, value, for_sqlite, for_postgresql):
    lines = [rows.encode([value]), rows.encode([None])]
    assert list(rows.decode(lines, [field], "sqlite")) == [[for_sqlite], [None]]
    assert list(rows.decode(lines, [field], "postgresql")) == [[for_postgresql or for_sqlite], [None]]


@pytest.mark.distributed
def test_sqlite_restores_onto_postgresql_and_back(saved, postgres_server, tmp_path):
    _source, path = saved
    server, back = (
        KaiwuProcess(KAIWU_DATABASE_URL=postgres_server.new_database()),
        KaiwuProcess("--no-worker"),
    )
    succeeds(server.command("restore", str(path)))
    succeeds(server.command("backup", str(tmp_path / "postgresql.zip")))
    assert contents(tmp_path / "postgresql.zip") == contents(path)
    with server:
        released.assert_is_whole(server)
        assert (server.data_dir / "files/figures/圖 1.png").read_bytes() == FIGURE
        succeeds(server.command("restore", str(released.BACKUP), "--replace"))
        assert "The books balance" in succeeds(server.command("ledger", "check"))
    succeeds(back.command("restore", str(tmp_path / "postgresql.zip")))
    with back:
        released.assert_is_whole(back)
