"""The whole path against each named server's mock, with the settings that docs/running/models.md gives for it."""

import io
import json
import re
from contextlib import ExitStack
from pathlib import Path

import pytest
from dotenv import dotenv_values

from knowledge.indexing import vector_progress
from knowledge.indexing.shelf import KnowledgeShelf
from tests.kaiwu.test_doctor import diagnosis
from tests.model_servers.conftest import FACT
from tests.search.answers.test_answers import ANSWER, FILL, JUDGE, SCHEMA, ask, stream, verify
from tests.support.knowledge import Owner, draft, fill_vectors
from tests.support.model_servers import TEI, VLLM, DashScope, DeepSeek, Ollama, OpenAI

MANUAL = (Path(__file__).parents[2] / "docs/running/models.md").read_text()
RECIPES = dict(re.findall(r"^### (\w+)\n.*?```sh\n(.*?)```", MANUAL, re.M | re.S))
MOCKS = {
    "Ollama": Ollama,
    "vLLM": VLLM,
    "DeepSeek": DeepSeek,
    "DashScope": DashScope,
    "OpenAI": OpenAI,
    "TEI": TEI,
}
WRITTEN = "玉山主峰很高，有3952公尺[1]。它是台灣最高的山[1]。"


def serving(setting):
    return [name for name, recipe in RECIPES.items() if setting in recipe]


@pytest.fixture
def follow(configure):
    """Starts a mock as the recipe starts the server. `is_bare` keeps only addresses, models and keys."""
    with ExitStack() as stack:

        def start(name, *, is_bare=False):
            server, recipe = stack.enter_context(MOCKS[name]()), RECIPES[name]
            values = dotenv_values(stream=io.StringIO(re.sub(r"https?://[^/\s]+", server.url(), recipe)))
            if is_bare:
                values |= {"KAIWU_LLM_CONTEXT": "", "KAIWU_LLM_EXTRA_BODY": ""}
            elif context := re.search(r"(?:CONTEXT_LENGTH=|max-model-len )(\d+)", recipe):
                server.context = int(context[1])
            server.says = {
                ANSWER: WRITTEN,
                "Summarise": "這座山很高。",
                FILL: '{"height": 3952}',
                JUDGE: json.dumps({"verdict": "supported", "quote": FACT}),
                "one word": "Hi",
            }
            configure(**values)
            return server

        yield start


def test_each_mock_has_a_recipe():
    assert RECIPES.keys() == MOCKS.keys()


def use_the_language_model(customer):
    *begun, (_done, streamed) = stream(customer, search_depth="advanced")
    assert "".join(data["text"] for name, data in begun if name == "delta") == streamed["answer"] == WRITTEN
    whole = ask(customer, include_answer="advanced", summarize=True).json()
    assert (whole["answer"], whole["results"][0]["content"]) == (WRITTEN, "這座山很高。")
    assert ask(customer, output_schema=SCHEMA).json()["output"] == {"height": 3952}
    verified = verify(customer, "玉山將近四千米高", texts=[FACT]).json()
    assert (verified["verdict"], verified["ai_generated"]) == ("supported", True)
    return whole


@pytest.mark.parametrize("is_bare", [False, True], ids=["recipe", "defaults"])
@pytest.mark.parametrize("name", serving("KAIWU_LLM_BASE_URL"))
def test_answers_summaries_output_and_verdicts_are_written(alice, mountain, follow, name, is_bare):
    server = follow(name, is_bare=is_bare)
    if (
        is_bare and name == "vLLM"
    ):  # Only this first answer shows that its reasoning needs more of the context.
        assert "quoted" in str(ask(alice, search_depth="advanced").json()["notices"])
    use_the_language_model(alice)
    server.refused.clear()
    reply = use_the_language_model(alice)
    assert server.refused == []
    assert any("room" in notice for notice in reply.get("notices", [])) == is_bare


@pytest.mark.parametrize("name", serving("KAIWU_RERANK_URL"))
def test_results_are_reranked(alice, engine, mountain, follow, site, name):
    follow(name)
    engine.results = engine.results[1::-1]
    engine.results[0]["content"] += "山友的見聞。" * 150
    reply = alice.search("玉山有多高", search_depth="basic").json()
    assert (reply["results"][0]["url"], reply["usage"]["credits"]) == (site.url("/0"), 1)


@pytest.mark.parametrize("name", serving("KAIWU_EMBEDDING_URL"))
def test_every_passage_gets_a_vector(kaiwu, follow, name):
    server, owner = follow(name), Owner(kaiwu)
    owner.add(*(draft(f"Note {n}", f"Fact number {n}.") for n in range(40)))
    fill_vectors(KnowledgeShelf(owner.id))
    assert (vector_progress(owner.id), len(server.embedded)) == ((40, 40), 40)
    assert len(server.refused) == (name == "DashScope")


@pytest.mark.parametrize("name", RECIPES)
def test_the_doctor_is_content(database, follow, name):
    follow(name)
    report, broken = diagnosis()
    assert (broken, bool(re.search("ok    (language model|reranker)", report))) == ("", True), report


@pytest.mark.parametrize(("name", "finding"), [("Ollama", "read only 4096"), ("vLLM", "length is 4096")])
def test_the_doctor_finds_a_context_that_is_less_than_stated(database, follow, name, finding):
    follow(name).context = 4096
    report, broken = diagnosis()
    assert (broken, finding in report) == ("To be mended: language model.", True)


@pytest.mark.parametrize("is_streamed", [False, True])
def test_an_answer_to_a_prompt_that_ollama_cut_is_not_delivered(alice, mountain, follow, caplog, is_streamed):
    follow("Ollama").context = 4096
    fields = {"search_depth": "advanced", "chunks_per_source": 3}
    reply = stream(alice, **fields)[-1][1] if is_streamed else ask(alice, **fields).json()
    assert (reply["ai_generated"], "OLLAMA_CONTEXT_LENGTH" in caplog.text) == (False, True)
