"""A search of several sources while the index's server does not answer."""

import pytest

from papers.store.saving import save
from tests.support.engines import hit
from tests.support.knowledge import Owner, draft
from tests.support.papers import empty_corpus, paper
from tests.support.web import Site

CORAL = "Coral reefs bleach in warm water."
MISSING = {
    "knowledge": "The search index is not available just now, so your documents were not searched.",
    "papers": "The search index is not available just now, so papers were not searched.",
}


@pytest.fixture
def owner(kaiwu, settings):
    owner = Owner(kaiwu)
    owner.save(draft("Our reefs", CORAL))
    save([paper("A paper on reefs", "pmid:1", abstract=CORAL)])
    with Site() as broken:  # It answers 404 to everything.
        settings.KAIWU_OPENSEARCH_URL = [broken.url().rstrip("/")]
        yield owner
    settings.KAIWU_OPENSEARCH_URL = []
    empty_corpus()


@pytest.mark.parametrize("stored", [["knowledge"], ["papers"], ["knowledge", "papers"]], ids=str)
def test_the_web_answers_with_a_notice_for_each_source_left_out(engine, owner, stored):
    engine.results = [hit("https://a.example/", "Coral reefs", CORAL)]
    reply = owner.search("coral reefs", sources=["web", *stored], search_depth="fast")
    assert reply.status_code == 200, reply.text
    assert [result["title"] for result in reply.json()["results"]] == ["Coral reefs"]
    assert reply.json()["notices"] == [MISSING[source] for source in stored]


@pytest.mark.parametrize("sources", [["papers"], ["knowledge", "papers"], ["web", "knowledge"]], ids=str)
def test_an_outage_never_passes_for_nothing_found(engine, owner, sources):
    reply = owner.search("coral reefs", sources=sources, search_depth="fast")
    assert (reply.status_code, reply.json()["code"], owner.client.spent) == (503, "index_unavailable", 0)


def test_with_every_source_down_the_search_fails_free(engine, owner):
    engine.status = 500
    reply = owner.search("coral reefs", sources=["web", "knowledge"])
    assert (reply.status_code, owner.client.spent) == (503, 0)
