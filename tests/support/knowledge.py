"""Customers with documents of their own, and an embedding service on loopback."""

from aiohttp import web

from accounts.models import Scope
from extraction.document import Document
from extraction.formats.text import read_plain
from indexing.embedding import Turn, vector_turn
from knowledge import store
from knowledge.drafts import Draft
from knowledge.indexing import make_searchable
from retrieval.language import language_of
from tests.support.web import Site


class Owner:
    def __init__(self, kaiwu, scopes=Scope.values):
        self.client = kaiwu.customer(scopes=scopes, rate=10_000)
        self.id = self.client.organisation.pk

    def save(self, *drafts):
        """Stored and queued, but not yet indexed."""
        return [saved.document for saved in store.save_many(self.id, drafts, storage_megabytes=100)]

    def add(self, *drafts):
        documents = self.save(*drafts)
        assert make_searchable(organisation_id=self.id)
        return documents

    def search(self, query, **fields):
        return self.client.search(query, **{"sources": ["knowledge"], **fields})

    def titles(self, query, **fields):
        reply = self.search(query, **fields)
        assert reply.status_code == 200, reply.text
        return [result["title"] for result in reply.json()["results"]]


def save_text(organisation_id, text):
    store.save_many(organisation_id, [Draft(read_plain(text))], storage_megabytes=1)


def draft(title, text, url=None, published=None):
    document = Document(title, None, language_of(text), published, f"# {title}\n\n{text}", text)
    return Draft(document, url, key=title)


class MockEmbedder(Site):
    """A text's vector says how often it has each of a few letters."""

    def __init__(self):
        super().__init__()
        self.texts = []
        self.route("/embeddings", self._embed)

    async def _embed(self, request):
        self.texts += (texts := (await request.json())["input"])
        vectors = ([text.count(letter) + 0.1 for letter in "aeiou"] for text in texts)
        return web.json_response(
            {"data": [{"index": n, "embedding": each} for n, each in enumerate(vectors)]}
        )


def fill_vectors(shelf):
    """Do the worker's embedding in this thread, and return when every passage has a vector."""
    while vector_turn(shelf) is not Turn.COMPLETE:
        pass
