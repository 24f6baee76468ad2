"""The proxy is for the outside: services on the operator's own network are reached directly."""

import pytest

from core.http import proxy_for
from tests.search.answers.test_answers import ANSWER, ask
from tests.support.model_servers import TEI
from tests.support.web import Site

OWN = [
    *("127.0.0.1", "[::1]", "10.1.2.3", "172.17.0.1", "192.168.1.20", "100.64.0.7", "[fd00::1]"),
    *("localhost", "searxng", "my_ollama", "Host.Docker.Internal", "nas.local.", "ollama.ai.svc"),
    *("corp.example.com", "gpu.corp.example.com"),
]
OUTSIDE = [
    "8.8.8.8",
    "[2606:4700::1]",
    "api.example.com",
    "local.example.com",
    "notcorp.example.com",
    "a.milan",
]


def test_the_host_alone_decides(configure):
    configure(KAIWU_PROXY="http://127.0.0.1:3128", KAIWU_NO_PROXY="*.corp.example.com, other.example")
    assert [host for host in OWN + OUTSIDE if proxy_for(f"http://me:pass@{host}:8080/v1")] == OUTSIDE


@pytest.fixture
def proxy():
    with Site() as proxy:
        yield proxy


def test_searxng_and_models_on_the_operators_network_go_direct(alice, mountain, llm, configure, proxy):
    llm.says[ANSWER] = "很高[1]。"
    with TEI() as reranker:
        configure(
            KAIWU_PROXY=proxy.url().replace("//", "//me:secret@"),
            KAIWU_LLM_BASE_URL=llm.url("/v1"),
            KAIWU_LLM_MODEL="mock",
            KAIWU_RERANK_URL=reranker.url("/rerank"),
        )
        assert ask(alice).json()["answer"] == "很高[1]。"
    assert (bool(reranker.taken), proxy.connections) == (True, 0)
    assert "Proxy-Authorization" not in reranker.requests[0].headers


def test_services_outside_go_through_the_proxy(alice, mountain, configure, proxy):
    """The names are never looked up: only the proxy, which serves nothing, hears of them."""
    configure(
        KAIWU_PROXY=proxy.url(),
        KAIWU_LLM_BASE_URL="http://llm.example/v1",
        KAIWU_LLM_MODEL="mock",
        KAIWU_RERANK_URL="http://rerank.example/rerank",
    )
    ask(alice)
    assert {request.headers["Host"] for request in proxy.requests} == {"llm.example", "rerank.example"}
