"""What only OpenSearch and pgvector can show. `test_distributed_indexes.py` runs this with both configured."""

import zlib
from statistics import mean

import numpy as np
import pytest
from aiohttp import web
from django.db import connections, transaction

from benchmarks.support.relevance import ndcg
from core.models import Lease
from core.routing import CORPUS
from indexing import opensearch
from indexing.changes import rebuild, take_turn
from kaiwu.doctor import Fault, indexes
from knowledge import store
from knowledge.indexing import make_searchable
from knowledge.indexing.shelf import KnowledgeShelf
from papers.indexing.shelf import PaperShelf
from papers.records import Collection
from retrieval.models.service import Service
from tests.support import corpus
from tests.support.data import needs_shared
from tests.support.knowledge import Owner, draft, fill_vectors
from tests.support.papers import Scholar, add, empty_corpus, paper
from tests.support.process import free_port


@pytest.fixture
def owner(kaiwu):
    owner = Owner(kaiwu)
    owner.add(draft("Parking", "A parking permit costs 800 dollars."))
    return owner


def ask(method, path, body=None):
    return opensearch.client().ask(method, path, body)


def indexes_of(owner):
    return list(ask("GET", f"/{opensearch.prefix()}knowledge-{owner.id}-*/_alias"))


async def hashed_words(request):
    """An embedder that is quick, and near for texts that share words."""
    texts = (await request.json())["input"]
    counts = (
        np.bincount([zlib.crc32(t.encode()) % 128 for t in corpus.terms(f"a {text}")], minlength=128)
        for text in texts
    )
    return web.json_response(
        {"data": [{"index": n, "embedding": np.sqrt(c).tolist()} for n, c in enumerate(counts)]}
    )


@needs_shared
@pytest.mark.parametrize("name", ["cranfield", "drcd"])
def test_ndcg_is_within_a_hundredth_of_the_embedded_parts(kaiwu, settings, site, name):
    settings.KAIWU_EMBEDDING = Service(site.route("/embeddings", hashed_words), "hashed")
    scholar, documents = Scholar(kaiwu.customer(rate=100_000, credits=100_000)), corpus.documents(name)[:400]
    ids = {document.id for document in documents}
    questions = [each for each in corpus.questions(name) if any(map(each.relevant.get, ids))][:60]

    def quality(mode, question):
        hits = scholar.hits(question.text[:400], mode=mode, top_k=10)
        grades = [question.relevant.get(by_text[hit["chunk"]], 0) for hit in hits]
        return ndcg(grades, [grade for each, grade in question.relevant.items() if each in ids])

    def measured():
        empty_corpus()
        add(
            *(
                paper(d.title or d.id, f"pmid:{n}", abstract=d.text)
                for n, d in enumerate(documents, 1)
                if d.text
            )
        )
        fill_vectors(PaperShelf(Collection.PAPERS))
        return [mean(quality(mode, question) for question in questions) for mode in ("fast", "balanced")]

    by_text = {document.text: document.id for document in documents}
    distributed = measured()
    empty_corpus()
    settings.KAIWU_OPENSEARCH_URL, settings.KAIWU_VECTORS = [], "embedded"
    embedded = measured()
    empty_corpus()
    print(f"nDCG@10 on {name}, fast and balanced: embedded {embedded}, distributed {distributed}")
    assert min(embedded) > 0.25
    assert distributed == pytest.approx(embedded, abs=0.01)


def test_a_search_by_meaning_walks_the_hnsw_index(database):
    def scans():
        with connections[CORPUS].cursor() as cursor:
            hnsw = "pg_class c JOIN pg_am a ON a.oid = relam WHERE amname = 'hnsw'"
            cursor.execute(f"SELECT sum(pg_stat_get_xact_numscans(c.oid)) FROM {hnsw}")
            return cursor.fetchone()[0]

    vectors = np.random.default_rng(1).normal(size=(4000, 8)).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    (kept := KnowledgeShelf(10**12).vectors("one")).open().append(range(4000), vectors)
    with transaction.atomic(using=CORPUS):
        before, found = scans(), kept.open().nearest(vectors[7], 200)
        assert scans() > before
    assert len(found.keys() & set(np.argsort(-vectors @ vectors[7])[:200].tolist())) >= 195
    kept.discard()


def test_an_outage_is_a_free_503_and_what_is_added_meanwhile_is_found_afterwards(kaiwu, owner, settings):
    urls, settings.KAIWU_OPENSEARCH_URL = settings.KAIWU_OPENSEARCH_URL, [f"http://127.0.0.1:{free_port()}"]
    newcomer, refused = Owner(kaiwu), owner.search("permit")
    assert (refused.status_code, refused.json()["code"], owner.client.spent) == (503, "index_unavailable", 0)
    for each in (owner, newcomer):
        added = each.client.post("/v1/knowledge", json={"title": "Memo", "text": "A memo."})
        assert (added.status_code, added.json()["searchable"]) == (200, False)
    assert (newcomer.search("memo").status_code, KnowledgeShelf(newcomer.id).changes().count()) == (503, 1)
    ready = kaiwu.anonymous.get("/api/ready")
    assert (ready.status_code, ready.json()["parts"]["opensearch"]) == (200, False)
    settings.KAIWU_OPENSEARCH_URL = urls
    assert make_searchable()
    assert owner.titles("memo") == newcomer.titles("memo") == ["Memo"]


def test_an_index_that_takes_no_writes_loses_no_change(owner):
    [index] = indexes_of(owner)
    ask("PUT", f"/{index}/_settings", {"index.blocks.write": True})
    owner.save(draft("Memo", "A memo."))
    assert not make_searchable(organisation_id=owner.id)
    ask("PUT", f"/{index}/_settings", {"index.blocks.write": False})
    assert make_searchable(organisation_id=owner.id)
    assert owner.titles("memo") == ["Memo"]


def test_past_the_shard_limit_a_new_organisations_documents_wait(kaiwu, owner):
    newcomer = Owner(kaiwu)
    newcomer.save(draft("Memo", "A memo."))
    ask("PUT", "/_cluster/settings", {"transient": {"cluster.max_shards_per_node": 1}})
    try:
        assert (newcomer.search("memo").status_code, owner.titles("permit")) == (503, ["Parking"])
        with pytest.raises(Fault, match="shards are used"):
            dict(indexes.checks())["opensearch"]()
    finally:
        ask("PUT", "/_cluster/settings", {"transient": {"cluster.max_shards_per_node": None}})
    assert newcomer.titles("memo") == ["Memo"]


@pytest.mark.parametrize("noticed_by", ["search", "writer"])
def test_a_deleted_index_is_never_taken_for_an_empty_one(owner, noticed_by):
    ask("DELETE", f"/{indexes_of(owner)[0]}")
    if noticed_by == "search":
        assert owner.search("permit").status_code == 503
    else:
        owner.save(draft("Memo", "A memo."))
        assert not make_searchable(organisation_id=owner.id)
    assert KnowledgeShelf(owner.id) in KnowledgeShelf.behind()
    assert owner.titles("parking permit") == ["Parking"]


def test_a_rebuilt_index_takes_the_old_ones_place_while_searches_go_on(owner):
    before, seen = indexes_of(owner), []
    with pytest.raises(ZeroDivisionError):
        rebuild(KnowledgeShelf(owner.id), lambda _count: 1 / 0)
    rebuild(KnowledgeShelf(owner.id), lambda _count: seen.append(owner.titles("permit")))
    assert [*seen, owner.titles("permit")] == [["Parking"]] * 2
    assert len(after := indexes_of(owner)) == 1
    assert after != before


def test_a_writer_that_outlasts_its_lease_does_not_bring_back_what_was_deleted(owner, monkeypatch):
    shelf, [memo] = KnowledgeShelf(owner.id), owner.save(draft("Memo", "A memo."))

    def stalling(_shelf, documents):
        monkeypatch.undo()
        rows = list(shelf.rows(documents))
        Lease.objects.filter(name=f"knowledge-index-{owner.id}").delete()
        store.delete(owner.id, [memo.uid])
        assert take_turn(shelf)
        return rows

    monkeypatch.setattr(KnowledgeShelf, "rows", stalling)
    assert not take_turn(shelf)
    assert make_searchable(organisation_id=owner.id)
    assert shelf.text_index().size == 1


def test_an_organisation_without_documents_gives_its_shards_back(kaiwu):
    owner = Owner(kaiwu)
    [memo] = owner.add(draft("Memo", "A memo."))
    assert len(indexes_of(owner)) == 1
    store.delete(owner.id, [memo.uid])
    assert make_searchable(organisation_id=owner.id)
    assert (indexes_of(owner), owner.titles("memo")) == ([], [])


def test_a_copy_of_the_database_leaves_the_originals_index_alone(owner, monkeypatch):
    originals = indexes_of(owner)
    with monkeypatch.context() as copy:
        copy.setattr(opensearch, "prefix", lambda: "kaiwu-copy-")
        owner.add(draft("Memo", "A memo."))
        assert owner.titles("permit") == ["Parking"]
        KnowledgeShelf(owner.id).discard()
    assert ask("GET", f"/{originals[0]}/_count")["count"] == 1
