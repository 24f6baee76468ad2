"""`make check-llm`: the model path against a real server. It checks the protocol, not what the model says."""

import os

import pytest

from tests.search.answers.test_answers import events
from tests.support.engines import hit
from tests.support.process import KaiwuProcess
from tests.support.server import Client
from tests.support.web import article

FACT = "Yushan is 3952 metres high."
SCHEMA = {"type": "object", "properties": {"metres": {"type": "integer"}}, "required": ["metres"]}


@pytest.fixture
def server(engine, site):
    page = article("Yushan", f"{FACT} It is the highest mountain in Taiwan, and lies in a national park.")
    engine.results = [hit(site.page("/yushan", page), "Yushan", FACT)]
    names = ("BASE_URL", "MODEL", "API_KEY", "CONTEXT", "EXTRA_BODY")
    model = {f"KAIWU_LLM_{name}": os.environ.get(f"TEST_LLM_{name}", "") for name in names}
    assert model["KAIWU_LLM_BASE_URL"], "Set KAIWU_LLM_BASE_URL and KAIWU_LLM_MODEL."
    settings = {
        "KAIWU_SEARXNG_URLS": engine.url(),
        "KAIWU_FETCH_ALLOW": "127.0.0.1/32",
        "KAIWU_LLM_TIMEOUT": "45",
    }
    with KaiwuProcess(**model, **settings) as server:
        yield server
        print(*(line for line in server.output().splitlines() if "WARNING" in line), sep="\n")


def test_the_model_answers_streams_summarises_fills_in_and_judges(server):
    with Client(server.url, **{"X-API-Key": server.create_key()}) as caller:
        caller.timeout = 150

        def search(**fields):
            return caller.post("/v1/search", json={"query": "How high is Yushan?", "lang": "en", **fields})

        whole = search(include_answer=True).json()
        *begun, (_done, streamed) = events(search(include_answer="advanced", stream=True).iter_lines())
        summarised = search(summarize=True).json()
        output = search(output_schema=SCHEMA).json()["output"]
        claim = {"claim": "Yushan is almost four kilometres tall", "texts": [FACT]}
        verified = caller.post("/v1/verify", json=claim).json()
    print(f"\nAnswer: {whole['answer']!r}\nStreamed: {streamed['answer']!r}")
    print(
        f"Summary: {summarised['results'][0]['content']!r}\nOutput: {output!r}\nVerdict: {verified['verdict']}"
    )
    assert [reply["ai_generated"] for reply in (whole, streamed, summarised)] == [True] * 3
    assert "".join(data["text"] for name, data in begun if name == "delta") == streamed["answer"]
    assert isinstance(output["metres"], int)
    assert "language model failed" not in str(verified.get("notices"))
