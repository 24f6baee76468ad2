import signal
import sqlite3
import subprocess
from contextlib import closing, suppress

import pytest

from tests.support.papers import Scholar, write_works
from tests.support.process import KAIWU, KaiwuProcess
from tests.support.server import Client, eventually


def stored(server):
    with (
        suppress(sqlite3.Error),
        closing(sqlite3.connect(f"file:{server.data_dir}/corpus.sqlite3?mode=ro", uri=True)) as db,
    ):
        return db.execute("SELECT count(*) FROM papers_storedrecord").fetchone()[0]
    return 0


@pytest.mark.end_to_end
def test_an_import_names_what_is_bad_survives_a_kill_and_is_searchable_when_it_returns(tmp_path):
    many = write_works(tmp_path / "many.txt", ((n, f"Work {n}") for n in range(1, 12_001)))
    (folder := tmp_path / "more").mkdir()
    (folder / "README").write_text("Not papers.")
    broken = write_works(folder / "broken", [(20_001, "Kestrel"), (20_002, "Osprey")])
    broken.write_text(broken.read_text().replace("\n", "\n{broken\n", 1))
    with (
        KaiwuProcess().migrated() as server,
        Client(server.url, Authorization=f"Bearer {server.create_key()}") as client,
    ):
        importing = subprocess.Popen([KAIWU, "papers", "import", many], env=server.env)
        eventually(lambda: stored(server), 120)
        importing.send_signal(signal.SIGKILL)
        importing.wait()
        assert (before := stored(server)) < 12_000
        run = server.command("papers", "import", str(many), str(folder))
        assert f"{12_002 - before:,} new or changed, 0 unchanged, 1 bad, {before:,} read before" in run.stdout
        assert (run.returncode, f"{broken}, line 2: " in run.stderr, "README: skipped" in run.stderr) == (
            1,
            True,
            True,
        )
        counted = Scholar(client).meta()
        assert (counted["total_count"], counted["exact_count"]) == (10_000, 12_002)
        assert Scholar(client).titles(query="osprey") == ["Osprey"]
