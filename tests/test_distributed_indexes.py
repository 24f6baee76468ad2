"""Kaiwu on OpenSearch and pgvector. The last test kills one of the two data nodes."""

import math
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from core.nodes.registers import FileRegister
from indexing.nodes import TEXT_KIND
from retrieval.index.conditions import EVERYTHING
from retrieval.index.failures import IndexUnavailable
from retrieval.index.listing import RowListing
from retrieval.index.opensearch import client as nodes
from retrieval.index.opensearch import indexes, reading
from tests.support.cluster import Cluster
from tests.support.knowledge import MockEmbedder
from tests.support.postgres import sql
from tests.support.process import KaiwuProcess, free_port
from tests.support.redis import needs_redis
from tests.support.server import Client, eventually

pytestmark = pytest.mark.distributed

SUITE = [
    "check_distributed_indexes.py",
    "indexing",
    "knowledge/indexing",
    "search/sources/test_knowledge.py",
    *(f"papers/test_{name}.py" for name in ("listing", "metadata", "relations", "semantic")),
]
ABOUT_THE_EMBEDDED_PARTS = "lost_index or reindex_rebuilds or damaged_row"


def titles(client, query):
    reply = client.post("/v1/search", json={"query": query, "sources": ["knowledge"], "max_results": 10})
    return sorted(result["title"] for result in reply.json().get("results", []))


def add(client, title, text):
    reply = client.post("/v1/knowledge", json={"title": title, "text": text})
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_every_promise_of_search_holds_on_opensearch_and_pgvector(opensearch, pgvector_server):
    sql(url := pgvector_server.new_database(), "CREATE EXTENSION vector")
    parts = {"TEST_DATABASE_URL": url, "TEST_OPENSEARCH_URL": opensearch.url, "TEST_VECTORS": "pgvector"}
    files = [Path(__file__).parent / name for name in SUITE]
    command = [sys.executable, "-m", "pytest", "-q", "-k", f"not ({ABOUT_THE_EMBEDDED_PARTS})", *files]
    run = subprocess.run(command, env=os.environ | parts, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr


def test_pgvector_that_cannot_be_used_is_refused_with_the_remedy(pgvector_server):
    url = pgvector_server.new_database()
    sql(url, "CREATE ROLE plain LOGIN; GRANT CREATE ON SCHEMA public TO plain")
    node = KaiwuProcess(KAIWU_DATABASE_URL=url.replace("kaiwu@", "plain@"), KAIWU_VECTORS="pgvector")
    refused = node.command("reindex")
    assert (refused.returncode, "run CREATE EXTENSION vector" in refused.stderr) == (1, True)
    assert "needs a PostgreSQL" in KaiwuProcess(KAIWU_VECTORS="pgvector").command("reindex").stderr


def test_doctor_names_an_opensearch_that_is_down_but_not_its_password():
    run = KaiwuProcess(KAIWU_OPENSEARCH_URL=f"http://kaiwu:hunter2@127.0.0.1:{free_port()}").command("doctor")
    assert ("FAIL  opensearch" in run.stdout, "hunter2" in run.stdout + run.stderr) == (True, False)


def test_switching_to_opensearch_and_back_never_searches_a_stale_index(opensearch):
    with (
        KaiwuProcess("--no-worker") as server,
        Client(server.url, **{"X-API-Key": server.create_key()}) as client,
    ):
        add(client, "Memo 0", "A memo.")
        other = KaiwuProcess(KAIWU_DATA_DIR=str(server.data_dir), KAIWU_OPENSEARCH_URL=opensearch.url)
        assert "another kind of text index" in other.command("reindex").stderr
        for count, url in enumerate([opensearch.url, "", opensearch.url], 1):
            server.kill()
            claims = FileRegister(server.data_dir)  # As ten seconds later.
            claims.write(TEXT_KIND, claims.read(TEXT_KIND)._replace(until=0))
            server.env["KAIWU_OPENSEARCH_URL"] = url
            server.start()
            assert titles(client, "memo") == [f"Memo {n}" for n in range(count)]
            add(client, f"Memo {count}", "A memo.")


class Load(threading.Thread):
    """Adds notes and searches, and remembers what it was told."""

    def __init__(self, client):
        super().__init__(daemon=True)
        self.client, self.added, self.statuses, self.charged, self.goal = client, [], [], 0, math.inf
        self._add()

    def run(self):
        while len(self.statuses) < self.goal:
            self._add()
            reply = self.client.post("/v1/search", json={"query": "note0", "sources": ["knowledge"]})
            if reply.is_success:
                assert self._paid(reply.json())["results"][0]["title"] == "note0"
            self.statuses.append(reply.status_code)

    def has_vectors(self):
        time.sleep(0.2)
        progress = self.client.get("/v1/knowledge").json()["vectors"]
        return progress["done"] == progress["total"] == len(self.added)

    def _add(self):
        self._paid(add(self.client, name := f"note{len(self.added)}", f"This is {name}."))
        self.added.append(name)

    def _paid(self, reply):
        self.charged += reply["usage"]["credits"]
        return reply


@pytest.fixture
def cluster(opensearch, pgvector_server):
    """Its web node and its worker have no index folder in common."""
    parts = {"KAIWU_OPENSEARCH_URL": opensearch.url, "KAIWU_VECTORS": "pgvector"}
    with MockEmbedder() as embedder:
        parts["KAIWU_EMBEDDING_URL"] = embedder.url("/embeddings")
        with Cluster(webs=0, workers=1, postgres=pgvector_server, **parts) as cluster:
            cluster.webs.append(cluster.new_web(shares_index=False))
            cluster.mend()
            yield cluster


@pytest.fixture
def unreplicated(opensearch):
    """An index with a shard on each node."""
    shards = {"number_of_shards": 2, "number_of_replicas": 0, "routing.allocation.total_shards_per_node": 1}
    opensearch.ask("PUT", "/halved", json={"settings": shards})
    yield reading.OpenSearchIndex(indexes.Alias(nodes.Client(opensearch.url.split(",")), "halved"), {}, 0)
    opensearch.ask("DELETE", "/halved")


@needs_redis
def test_losing_a_data_node_under_load_loses_nothing_and_costs_nobody(opensearch, cluster, unreplicated):
    loads = [Load(*cluster.clients(cluster.create_key(credits=10**5, rate=10**5))) for _ in range(2)]
    opensearch.put_primary_on("second", cluster.sql("SELECT max(alias) FROM core_remoteindex")[0][0])
    diagnosis = cluster.command("doctor").stdout
    assert ("ok    opensearch" in diagnosis, "ok    pgvector" in diagnosis) == (True, True)
    assert unreplicated.count(RowListing(EVERYTHING)) == 0
    for load in loads:
        load.start()
    eventually(lambda: all(len(load.statuses) > 2 for load in loads), 60)
    opensearch.nodes[1].kill()
    for load in loads:
        load.goal = len(load.statuses) + 12
    for load in loads:
        load.join()
        assert (len(load.statuses), load.statuses[-3:]) == (load.goal, [200] * 3)
        assert set(load.statuses) <= {200, 503}
        assert load.client.get("/v1/credits").json()["credits_used"] == math.ceil(load.charged)
        eventually(load.has_vectors, 60)
        assert [name for name in load.added if name not in titles(load.client, name)] == []
    cluster.check_books()
    with pytest.raises(IndexUnavailable):  # Half an index is not passed off as the whole.
        unreplicated.count(RowListing(EVERYTHING))
