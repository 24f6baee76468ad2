"""`make check-llm`: the model path against a real server. It checks the protocol, not what the model says."""

import os

import pytest

from tests.search.test_answers import SCHEMA, ask, pages, stream  # noqa: F401
from tests.support.process import KaiwuProcess
from tests.support.server import Client


class Caller(Client):
    def search(self, query, **fields):
        return self.post("/v1/search", json={"query": query, **fields})


@pytest.fixture
def caller(engine):
    model = {f"KAIWU_LLM_{name}": os.environ[f"TEST_LLM_{name}"] for name in ("BASE_URL", "MODEL", "API_KEY")}
    settings = {
        "KAIWU_SEARXNG_URLS": engine.url(),
        "KAIWU_FETCH_ALLOW": "127.0.0.1/32",
        "KAIWU_LLM_TIMEOUT": "45",
    }
    with (
        KaiwuProcess(**model, **settings) as server,
        Caller(server.url, **{"X-API-Key": server.create_key()}) as caller,
    ):
        caller.timeout = 150
        yield caller
        print(server.output().partition("is serving")[2].partition("\n")[2])


def test_the_model_answers_whole_and_streamed_and_its_output_fits_or_is_null(caller):
    whole = ask(caller, lang="en").json()
    *begun, (_done, streamed) = stream(caller, lang="en")
    output = ask(caller, output_schema=SCHEMA).json()["output"]
    print(f"\nAnswer: {whole['answer']!r}\nStreamed: {streamed['answer']!r}\nOutput: {output!r}")
    assert (whole["ai_generated"], streamed["ai_generated"]) == (True, True)
    assert "".join(data["text"] for name, data in begun if name == "delta") == streamed["answer"]
    assert output is None or isinstance(output["height"], int)
