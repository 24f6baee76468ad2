"""Adds, adds again, refreshes and deletes in a seeded random order, through the API and the command.

Every text has a mark of its own. After each step the marks in knowledge are compared with those that must be.
"""

import random
import re
from functools import partial
from itertools import count

import pytest

from knowledge import likeness, operation
from knowledge.crawling import saving
from knowledge.matching import Policy
from tests.knowledge.calls import PATH, add, lines, uploaded
from tests.knowledge.crawling.sites import crawl, html, put, run_again
from tests.knowledge.test_command import add as run_command
from tests.knowledge.test_command import write

PAGES = [f"/p{number}" for number in range(4)]
MARK = re.compile(r"mark\d+")
STEPS = 45


class History:
    def __init__(self, client, site, worker, folder, seed):
        self.client, self.site, self.worker, self.folder = client, site, worker, folder
        self.chance, self.marks = random.Random(seed), (f"mark{number}" for number in count())
        self.owed = {}  # Each mark that must be stored, with the identity whose replacement may take it.
        self.sendings, self.read, self.page_of = [], {}, {}
        self.served, self.missed, self.deleted = {}, set(), set()
        for path in PAGES:
            self.serve(path, next(self.marks))
        self.crawl_id = crawl(client, put(site, "/", *PAGES), save_to_knowledge=True, refresh_hours=24)["id"]
        self.owed = {mark: path for path, mark in self.served.items()}

    def run(self):
        steps = [self.send] * 4 + [self.send_again, self.delete, self.edit_site, self.fetch, self.refresh]
        for number in range(STEPS):
            (step := self.chance.choice([*steps, self.edit_site, self.refresh_a_broken_site]))()
            stored = set(self.stored().values())
            assert not self.owed.keys() - stored, f"lost at step {number}, {step.__name__}"
            assert not {self.served.get(path) for path in self.deleted} & stored, f"back at step {number}"

    def stored(self):
        """Each document's mark, by its id."""
        listed = self.client.get(PATH, params={"limit": 200}).json()["documents"]
        for each in (versions := [(each["id"], each["revision"]) for each in listed]):
            if each not in self.read:
                self.read[each] = MARK.search(self.client.get(f"{PATH}/{each[0]}").json()["content"])
        return {each[0]: self.read[each][0] for each in versions if self.read[each]}

    def owe(self, mark, identity):
        self.owed = {kept: own for kept, own in self.owed.items() if not identity or own != identity}
        self.owed[mark] = identity

    def send(self):
        pick, mark = self.chance.choice, next(self.marks)
        own, title = pick([None, None, "a", "1"]), pick([None, "備忘"])
        url, path = pick([None, self.site.url(pick(PAGES))]), pick(["hr/README.md", "it/README.md"])
        row = lines({"id": own, "title": title, "url": url, "text": mark})
        ways = [
            (own, partial(add, self.client, {"external_id": own, "title": title, "url": url, "text": mark})),
            (own, partial(uploaded, self.client, ("README.md", mark), external_id=own or "")),
            (own, partial(uploaded, self.client, (pick(["a.jsonl", "b.jsonl"]), row))),
            (path, partial(self.command, path, mark)),
        ]
        self.sendings.append((mark, *pick(ways)))
        self.carry_out(*self.sendings[-1])

    def send_again(self):
        if self.sendings:
            self.carry_out(*self.chance.choice(self.sendings))

    def carry_out(self, mark, identity, way):
        way()
        self.owe(mark, identity)

    def command(self, path, mark):
        write(self.folder, {path: mark})
        assert run_command(self.client.user.email, self.folder / path)[1]

    def delete(self):
        if stored := self.stored():
            uid = self.chance.choice(list(stored))
            assert self.client.delete(f"{PATH}/{uid}").status_code == 200
            self.owed.pop(mark := stored[uid], None)
            self.deleted |= {self.page_of[mark]} if mark in self.page_of else set()

    def serve(self, path, mark):
        self.served[path], self.page_of[mark] = mark, path
        self.site.page(path, html(mark) if mark else "", status=200 if mark else 404)

    def edit_site(self):
        """One page at most is missing, which is no reason for a run to stop."""
        path = self.chance.choice(PAGES)
        may_go = all(self.served.values()) and not self.deleted and self.chance.random() < 0.5
        self.serve(path, None if may_go else next(self.marks))

    def fetch(self):
        add(self.client, urls=[self.site.url(path := self.chance.choice(PAGES))])
        if mark := self.served[path]:
            self.deleted.discard(path)
            self.owe(mark, path)

    def refresh(self):
        is_sound = run_again(self.client, self.worker, self.crawl_id)["stop_reason"] == "finished"
        missing = {path for path, mark in self.served.items() if not mark}
        assert is_sound or missing
        self.owed = {mark: own for mark, own in self.owed.items() if own not in missing & self.missed}
        self.missed = missing if is_sound else set()
        for path in set(PAGES) - missing - self.deleted:
            if is_sound or self.served[path] in self.stored().values():
                self.owe(self.served[path], path)

    def refresh_a_broken_site(self):
        body, status = self.chance.choice(
            [("", 404), ("<h1>Error establishing a database connection</h1>", 200)]
        )
        for path in PAGES:
            self.site.page(path, body, status=status)
        for _run in range(2):
            run_again(self.client, self.worker, self.crawl_id)
        self.missed = set()
        for path, mark in self.served.items():
            self.serve(path, mark)


@pytest.fixture
def history(owner, site, worker, tmp_path):
    return partial(History, owner, site, worker, tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_no_text_disappears_unless_its_identity_is_replaced_or_a_user_deletes_it(history, seed):
    history(seed).run()


@pytest.mark.parametrize(
    ("holder", "rule", "broken", "complaint"),
    [
        (operation, "Policy", lambda *_asked: Policy(replace=True), "lost at step .* send"),
        (likeness, "is_over_a_third", lambda *_counts: False, "lost at step .* refresh_a_broken_site"),
        (saving, "reason_to_skip", lambda *_page: None, "back at step"),
    ],
    ids=["namesakes replace", "no run is stopped", "deleted pages return"],
)
def test_a_broken_rule_is_noticed(history, monkeypatch, holder, rule, broken, complaint):
    monkeypatch.setattr(holder, rule, broken)
    with pytest.raises(AssertionError, match=complaint):
        history(0).run()
