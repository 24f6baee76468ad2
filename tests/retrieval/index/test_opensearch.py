import json
from base64 import b64encode

import pytest
from aiohttp import web

from retrieval.glossary import Glossary
from retrieval.index.conditions import EVERYTHING, AllOf, AnyOf, StartsWith
from retrieval.index.failures import IndexUnavailable, TooManyClauses
from retrieval.index.listing import RowListing
from retrieval.index.matching import Matcher
from retrieval.index.opensearch.client import Client
from retrieval.index.opensearch.indexes import Alias
from retrieval.index.opensearch.writing import OpenSearchWriter
from retrieval.index.rows import IndexEntry, row_of
from retrieval.index.terms import IndexQuestion
from tests.retrieval.index.conftest import FIELDS, InOpenSearch
from tests.support.process import free_port

real = pytest.mark.distributed


def test_the_next_node_is_asked_with_its_login(site):
    site.page("/", '{"ok": 1}')
    client = Client([f"http://127.0.0.1:{free_port()}", site.url().replace("//", "//kaiwu:p%40ss@")])
    assert [client.ask("GET", "/") for _ in range(3)] == [{"ok": 1}] * 3
    assert site.requests[0].headers["Authorization"] == f"Basic {b64encode(b'kaiwu:p@ss').decode()}"


def test_a_failure_is_logged_once_and_without_the_password(caplog):
    alias = Alias(Client([f"http://kaiwu:hunter2@127.0.0.1:{free_port()}"]), "notes")
    for _ in range(2):
        with pytest.raises(IndexUnavailable):
            alias.ask("_search")
    assert (caplog.text.count("does not answer"), "hunter2" in caplog.text) == (1, False)


@pytest.mark.parametrize(
    ("status", "body", "attempts"),
    [
        (200, '{"_shards": {"failed": 1}}', 4),
        (200, '{"timed_out": true}', 4),
        (429, '{"error": {"type": "circuit_breaking_exception"}}', 4),
        (401, "Unauthorized", 1),
        (200, "<html>", 1),
    ],
)
def test_a_partial_or_refused_reply_is_a_failure_and_is_retried_only_if_that_may_help(
    site, status, body, attempts
):
    site.page("/", body, status=status)
    with pytest.raises(IndexUnavailable):
        Client([site.url()]).ask("GET", "/")
    assert len(site.requests) == attempts


@pytest.mark.parametrize(("status", "sent", "is_committed"), [(429, [2, 1], True), (400, [2], False)])
def test_every_row_of_a_bulk_reply_is_checked(site, status, sent, is_committed):
    sizes, commits = [], []

    async def bulk(request):
        sizes.append(len((await request.read()).splitlines()) // 2)
        items = [{"status": 201}, {"status": status, "error": {"type": "some_exception"}}]
        return web.json_response({"items": [{"index": item} for item in items[: sizes[-1]]]})

    site.route("/notes/_bulk", bulk)
    site.page("/notes/_refresh", json.dumps({"_shards": {"failed": 0}}))
    writer = OpenSearchWriter(Alias(Client([site.url()]), "notes"), FIELDS, 2, lambda: commits.append(1))
    writer.add(row_of(n, ["kiwi"], {}) for n in range(2))
    if is_committed:
        writer.commit()
    else:
        with pytest.raises(IndexUnavailable, match="some_exception"):
            writer.commit()
    assert (sizes, bool(commits)) == (sent, is_committed)


@real
def test_a_search_takes_two_round_trips_and_then_one(remote, monkeypatch):
    index = remote.holding(IndexEntry(n, "1", "", f"颱風假的標準 rule {n}", {}) for n in range(40))
    index.by_words({"rule": index.size}, EVERYTHING, 1)
    asked, ask = [], remote.alias.client.ask
    monkeypatch.setattr(remote.alias.client, "ask", lambda *a, **k: asked.append(a) or ask(*a, **k))
    for trips in (2, 3):
        matches = Matcher(index, IndexQuestion("颱風假怎麼決定 rules", Glossary()), EVERYTHING, None).matches(
            20
        )
        assert (len(list(matches)), len(asked)) == (20, trips)


@real
def test_a_write_that_arrives_late_does_not_undo_a_later_one(remote):
    remote.write([row_of(1, ["new"], {})], removed=[1], turn=6)
    index = remote.write([row_of(1, ["old"], {})], removed=[1], turn=4)
    assert [index.count(RowListing(EVERYTHING, {word: 1})) for word in ("new", "old")] == [1, 0]


@real
def test_too_many_clauses_are_told_from_an_outage(remote):
    index = remote.write([row_of(1, ["kiwi"], {"path": ["/1"]})])
    half = [AnyOf(tuple(StartsWith("path", f"/{n}") for n in range(at, at + 600))) for at in (0, 600)]
    assert index.count(RowListing(half[0])) == 1
    for where in (AnyOf(tuple(half)), AllOf(tuple(half))):
        with pytest.raises(TooManyClauses):
            index.count(RowListing(where))


@real
def test_an_operators_template_gives_more_shards_and_the_same_scores(opensearch, embedded):
    template = {"index_patterns": ["sharded-*"], "template": {"settings": {"number_of_shards": 3}}}
    opensearch.ask("PUT", "/_index_template/sharded", json=template)
    sharded = InOpenSearch(opensearch.url, "sharded")
    rows = [row_of(n, ["kiwi"] * (n % 2) + ["fig"] * (1 + n % 5), {}) for n in range(900)]
    indexes = embedded.write(rows), sharded.write(rows)
    ours, theirs = (
        [each.score for each in i.by_words({"kiwi": 1}, EVERYTHING, 200).values()] for i in indexes
    )
    assert theirs == pytest.approx(ours, rel=1e-4)
    assert indexes[1].holders("kiwi") == pytest.approx(450, rel=0.2)
    sharded.alias.delete()
