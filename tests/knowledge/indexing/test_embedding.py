import shutil

import pytest

from indexing.background import _VectorTurns
from indexing.backlog import Backlog, shelves_with_backlog
from indexing.changes import rebuild, take_turn
from inference import neural
from knowledge import store
from knowledge.indexing import make_searchable, vector_progress
from knowledge.indexing.shelf import KnowledgeShelf
from retrieval.models.service import Service
from tests.support.knowledge import MockEmbedder, Owner, draft, fill_vectors
from tests.support.process import KaiwuProcess
from tests.support.server import Client, eventually

FIRST, SECOND = "A long opening sentence. " * 24, "Then quite another thing. " * 20


@pytest.fixture
def embedder(settings):
    with MockEmbedder() as service:
        settings.KAIWU_EMBEDDING = Service(service.url("/embeddings"), "one")
        yield service


def filled(owner):
    fill_vectors(KnowledgeShelf(owner.id))
    return vector_progress(owner.id)


def test_text_is_searchable_before_its_vectors_and_an_edit_embeds_only_what_changed(kaiwu, embedder):
    owner = Owner(kaiwu)
    owner.add(draft("Notes", FIRST + SECOND))
    assert (owner.titles("opening sentence"), vector_progress(owner.id)) == (["Notes"], (0, 2))
    assert filled(owner) == (2, 2)
    embedder.texts.clear()
    owner.add(draft("Notes", FIRST + "A new ending."))
    assert (filled(owner), embedder.texts) == ((2, 2), ["Notes\nA new ending."])


def test_no_backlog_is_kept_without_an_embedder_and_a_later_one_misses_nothing(kaiwu, embedder, settings):
    service, settings.KAIWU_EMBEDDING, settings.KAIWU_LOCAL_MODELS = settings.KAIWU_EMBEDDING, None, False
    owner = Owner(kaiwu)
    owner.add(draft("Notes", FIRST + SECOND))
    assert shelves_with_backlog()
    assert (_VectorTurns([KnowledgeShelf]).due(), shelves_with_backlog()) == ([], set())
    settings.KAIWU_EMBEDDING = service
    assert filled(owner) == (2, 2)


def test_a_changed_embedder_is_noticed(kaiwu, embedder, settings):
    owner = Owner(kaiwu)
    owner.add(draft("Notes", FIRST))
    first = neural.embedder_name()
    assert (filled(owner), len(KnowledgeShelf(owner.id).vectors(first).open().keys)) == ((1, 1), 1)
    settings.KAIWU_EMBEDDING = Service(embedder.url("/embeddings"), "another")
    assert vector_progress(owner.id) == (0, 1)
    assert filled(owner) == (1, 1)
    assert len(KnowledgeShelf(owner.id).vectors(first).open().keys) == 0


def test_deleted_documents_give_their_vectors_room_back(kaiwu, embedder):
    owner = Owner(kaiwu)
    documents = owner.add(*(draft(f"Note {n}", FIRST) for n in range(10)))
    filled(owner)
    store.delete(owner.id, [document.uid for document in documents[1:]])
    make_searchable()
    assert filled(owner) == (1, 1)
    assert len(KnowledgeShelf(owner.id).vectors(neural.embedder_name()).open().keys) == 1


def test_the_newest_text_is_embedded_first_without_listing_the_shelf(kaiwu, embedder, monkeypatch):
    owner = Owner(kaiwu)
    owner.add(*(draft(f"Note {n}", "Old.") for n in range(30)))
    filled(owner)
    embedder.texts.clear()
    owner.add(draft("Earlier", "One."))
    owner.add(draft("Later", "Two."), draft("Latest", "Three."))
    with monkeypatch.context() as patched:
        patched.setattr(type(KnowledgeShelf(owner.id).text_index()), "passage_keys", None)
        fill_vectors(KnowledgeShelf(owner.id))
    assert embedder.texts == ["Latest\nThree.", "Later\nTwo.", "Earlier\nOne."]


def test_vectors_outlive_a_rebuilt_index_and_are_remade_if_lost(kaiwu, embedder):
    shelf = KnowledgeShelf((owner := Owner(kaiwu)).id)
    owner.add(*(draft(f"Note {n}", "Old.") for n in range(5)))
    filled(owner)
    embedder.texts.clear()
    shelf.text.discard()
    take_turn(shelf)
    assert (filled(owner), embedder.texts) == ((5, 5), [])
    shelf.vectors(neural.embedder_name()).discard()
    assert (filled(owner), len(embedder.texts)) == ((5, 5), 5)


def test_what_a_rebuild_adds_is_embedded_though_the_worker_saw_the_new_index_first(
    kaiwu, embedder, monkeypatch
):
    shelf = KnowledgeShelf((owner := Owner(kaiwu)).id)
    owner.add(draft("Note", "Old."))
    turns, save = _VectorTurns([KnowledgeShelf]), Backlog.save

    def work():
        while shelf in turns.due() and turns.take(shelf):
            pass

    work()
    shelf.documents().update(text="Words that the index had missed.")
    monkeypatch.setattr(Backlog, "save", lambda backlog: (work(), save(backlog)))
    rebuild(shelf, lambda _count: None)
    work()
    assert vector_progress(owner.id) == (1, 1)


@pytest.mark.end_to_end
def test_a_running_server_fills_in_vectors_and_restores_a_lost_index_by_itself(embedder):
    server = KaiwuProcess(KAIWU_EMBEDDING_URL=embedder.url("/embeddings")).migrated()
    with server, Client(server.url, Authorization=f"Bearer {server.create_key(rate=100_000)}") as client:

        def is_complete():
            return client.get("/v1/knowledge").json()["vectors"] == {"done": 2, "total": 2}

        client.post("/v1/knowledge", json={"title": "Notes", "text": FIRST + SECOND})
        eventually(is_complete, 60)
        shutil.rmtree((server.data_dir / "index").rename(server.folder / "lost"))
        eventually(is_complete, 60)
