"""Documents that commit 923271e stored keep their identities, and lose those that were only names."""

import sqlite3
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from filelock import FileLock

from tests.kaiwu.released import team
from tests.knowledge.calls import PATH, add, contents, lines, statuses, uploaded
from tests.knowledge.crawling.sites import ended, left_out
from tests.support.process import KaiwuProcess
from tests.support.server import Client

INPUTS = Path(team.INPUTS)
DOCUMENTS = {reply["title"]: reply for path, reply in team.REPLIES.items() if path.startswith(PATH)}
[CRAWL] = (reply for path, reply in team.REPLIES.items() if not path.startswith(PATH))
# The shell imports every model.
_RUN_NOW = "from django.utils.timezone import now; Crawl.objects.update(due_at=now())"


@pytest.fixture
def inputs():
    """What was added, at the paths and the port that the stored identities were made from."""
    handler = partial(SimpleHTTPRequestHandler, directory=INPUTS / "site")
    with (
        FileLock(f"{INPUTS}.lock"),
        ThreadingHTTPServer(("127.0.0.1", urlsplit(team.SITE).port), handler) as site,
    ):
        team.unpack_into(INPUTS, "inputs")
        threading.Thread(target=site.serve_forever).start()
        yield INPUTS
        site.shutdown()
        team.unpack_into(INPUTS, "inputs")


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.end_to_end
def test_what_the_release_stored_is_added_again_free_and_replaced_only_by_its_identity(inputs):
    server = KaiwuProcess(KAIWU_FETCH_ALLOW="127.0.0.1/32")
    team.unpack_into(server.data_dir)
    with closing(sqlite3.connect(server.data_dir / "corpus.sqlite3")) as corpus, corpus:  # As its delete did.
        corpus.execute("DELETE FROM knowledge_document WHERE title = 'Fuel'")

    def command():
        return server.command(
            "knowledge", "add", str(inputs / "handbook"), "--owner", "owner@example.com"
        ).stdout

    with server, Client(server.url, **{"X-API-Key": team.KEYS["owner"]}) as owner:
        before, used = contents(owner), owner.get("/v1/credits").json()["credits_used"]
        files = [(path.name, path.read_bytes()) for path in (inputs / "uploads").rglob("*.*")]
        typed = [
            {"title": "備忘", "text": "週五下午盤點倉庫。"},
            {"text": "Lifejackets hang by the slipway."},
            {"title": "Charts", "url": "https://example.com/charts", "text": DOCUMENTS["Charts"]["content"]},
        ]
        notice = f"{team.SITE}/notice.html"
        again = uploaded(owner, *files) + add(owner, *typed, urls=[notice])
        assert (statuses(again), command()) == (
            ["unchanged"] * 13,
            "0 added, 0 updated, 4 unchanged, 0 failed.\n",
        )
        assert (contents(owner), owner.get("/v1/credits").json()["credits_used"]) == (before, used)
        assert "Diesel" not in owner.get(f"/v1/crawl/{CRAWL['id']}").text

        namesakes = add(owner, *({**each, "text": "Other."} for each in typed[::2]))
        assert statuses(namesakes + uploaded(owner, ("expenses.md", "Other."))) == ["added"] * 3

        edit(inputs / "handbook/hr/README.md", "八日", "十日")
        edit(inputs / "site/notice.html", "March", "April")
        edit(inputs / "site/tides.html", "two hours", "three hours")
        assert (statuses(add(owner, urls=[notice])), "0 added, 1 updated" in command()) == (["updated"], True)
        for text, status in ((DOCUMENTS["Anchors"]["content"], "unchanged"), ("Mended.", "updated")):
            [row] = uploaded(owner, ("export.jsonl", lines({"id": "a1", "title": "Anchors", "text": text})))
            assert (row["status"], row["id"]) == (status, DOCUMENTS["Anchors"]["id"])

        server.command("shell", "-c", _RUN_NOW).check_returncode()
        run = ended(owner, CRAWL["id"], run=CRAWL["run"] + 1, seconds=60)
        assert [run["counts"][name] for name in ("added", "updated", "unchanged")] == [0, 1, 4]
        assert left_out(run) == {"/fuel.html": "deleted"}
