"""A team's installation as commit 923271e wrote it, in format 1: a data folder and a backup.

Never write these files again: they stand for what operators have on disk. `recorded.json` has the keys, and what
that release replied when asked for each document, the crawl and the papers. `inputs.tar.xz` has what was added,
from `INPUTS`: `handbook/` by the command, `uploads/` in one call under their base names, `papers/` by import, and
`site/`, served at `SITE`, by a repeating crawl and one URL. Three typed texts were added too.
"""

import json
import tarfile
from pathlib import Path

from tests.kaiwu.released import titles_found
from tests.support.server import Client

_HERE = Path(__file__).parent
_RECORDED = json.loads((_HERE / "recorded.json").read_text())

BACKUP = _HERE / "backup.zip"
INPUTS = "/tmp/kaiwu-sample"
SITE = "http://127.0.0.1:18713"
KEYS = _RECORDED["keys"]
REPLIES = _RECORDED["replies"]
WORKS = _RECORDED["works"]

_FACTS = """
import json
from accounts.models import ApiKey, Invitation, Membership, User
from billing.models import Account
from core.models import GlossaryEntry
capped = ApiKey.objects.get(name="Capped")
account = Account.objects.get(organisation=1)
print(json.dumps({
    "signs_in": User.objects.get(email="owner@example.com").check_password("a released password"),
    "team": list(Membership.objects.filter(organisation__name="港務團隊").order_by("pk")
        .values_list("user__email", "role")),
    "invited": list(Invitation.objects.values_list("email", "role")),
    "capped": [capped.expires_at.isoformat(), capped.monthly_cap],
    "spent": account.total_spent,
    "grants": list(account.entries.filter(kind="grant").values_list("amount", "reason")),
    "glossary": GlossaryEntry.objects.get().mainland,
}))
"""


def unpack_into(folder, archive="data"):
    with tarfile.open(_HERE / f"{archive}.tar.xz") as files:
        files.extractall(folder, filter="data")


def assert_is_whole(server):
    _assert_accounts(server)
    with Client(server.url, **{"X-API-Key": KEYS["owner"]}) as owner:
        for path, recorded in REPLIES.items():
            _assert_holds(owner.get(path).json(), recorded, path)
        assert len(owner.get("/v1/knowledge").json()["documents"]) == len(REPLIES) - 1
        found = [titles_found(owner, word) for word in ("婚假", "bowline", "causeway", "pelicans")]
        assert found == [["人事"], ["Knots"], ["Tides"], []]
        assert owner.post("/v1/search", json={"query": "contraband"}).json()["code"] == "blocked"
        _index_the_regrouped_papers(server)
        works = owner.post("/v1/papers/meta-search", json={"page_size": 50}).json()["results"]
        assert {work["title"] for work in WORKS} <= {work["title"] for work in works}
    with Client(server.url, **{"X-API-Key": KEYS["outsider"]}) as outsider:
        assert titles_found(outsider, "pelicans") == ["備忘"]
    checked = server.command("ledger", "check")
    assert checked.returncode == 0, checked.stderr


def _index_the_regrouped_papers(server):
    """The upgrade queues them for the worker, which this server may lack. Until then, searches say so."""
    program = (
        "from indexing.changes import catch_up; from papers.indexing.shelf import PaperShelf; "
        "assert catch_up(PaperShelf.every(), 60)"
    )
    indexed = server.command("shell", "-c", program)
    assert indexed.returncode == 0, indexed.stderr


def _assert_accounts(server):
    facts = server.command("shell", "-v0", "-c", _FACTS)
    assert json.loads(facts.stdout or "null") == {
        "signs_in": True,
        "team": [["owner@example.com", "owner"], ["member@example.com", "member"]],
        "invited": [["invited@example.com", "admin"]],
        "capped": ["2099-03-01T08:30:00+00:00", 20_000],
        "spent": 27_500,
        "grants": [[100_000, "A welcome grant"]],
        "glossary": "引航员",
    }, facts.stdout + facts.stderr
    for name, key in KEYS.items():
        with Client(server.url, **{"X-API-Key": key}) as client:
            assert client.get("/v1/credits").status_code == (401 if name == "revoked" else 200)


def _assert_holds(now, then, place):
    """Fields may have been added since, and a document's own address has the server's port in it."""
    if isinstance(then, dict):
        for name, value in then.items():
            _assert_holds(now[name], value, f"{place} {name}")
    elif isinstance(then, list):
        for index, pair in enumerate(zip(now, then, strict=True)):
            _assert_holds(*pair, f"{place} {index}")
    else:
        assert str(now).split("/v1/knowledge/")[-1] == str(then).split("/v1/knowledge/")[-1], place
