"""A model's reasoning never reaches an answer or a stream."""

import random

import httpx2
import pytest

from retrieval.llm import LanguageModel
from retrieval.models.service import ModelUnavailable
from tests.search.answers.test_answers import ANSWER, FILL, SCHEMA, ask, stream
from tests.support.models import Ends

THOUGHT = "Well, the user asks about it. SECRET: it may be 40 [1]. Let me check.\n"
PIECES = ["玉山很高[1]。", "它在台灣[1]。", "山上很冷[1]。"]


@pytest.fixture(autouse=True)
def no_field_for_reasoning(llm):
    llm.reasoning = None


@pytest.fixture
async def model(llm, settings):
    model = LanguageModel(settings.KAIWU_LLM, httpx2.AsyncClient(trust_env=False))
    yield model
    await model.close()


def deltas(customer, **fields):
    return [data["text"] for name, data in stream(customer, **fields) if name == "delta"]


def test_reasoning_before_a_lone_tag_is_not_streamed_even_at_first(alice, mountain, llm):
    llm.says[ANSWER] = [THOUGHT, THOUGHT, "</th", "ink>\n\n", *PIECES]
    assert deltas(alice) == deltas(alice) == PIECES
    assert ask(alice).json()["answer"] == "".join(PIECES)


def test_an_ordinary_model_is_streamed_as_it_comes_after_its_first_answer(alice, mountain, llm):
    llm.says[ANSWER] = PIECES
    first = deltas(alice)
    assert ("".join(first), len(first) < len(PIECES)) == ("".join(PIECES), True)
    assert deltas(alice) == PIECES


def test_json_or_a_cut_reply_or_another_effort_does_not_prove_a_model_ordinary(alice, mountain, llm):
    llm.says[FILL], llm.says[ANSWER] = '{"height": 1}', [THOUGHT, Ends("length")]
    ask(alice, output_schema=SCHEMA)
    assert "SECRET" not in str(stream(alice)) + str(stream(alice))
    llm.says[ANSWER] = lambda body: [THOUGHT, "</think>", *PIECES] if "reasoning_effort" in body else PIECES
    ask(alice)
    assert deltas(alice, include_answer="advanced") == PIECES


def test_a_model_that_reasons_only_sometimes_is_not_trusted(alice, mountain, llm):
    for thought in ([THOUGHT, "</think>"], [], [THOUGHT, "</think>"]):
        llm.says[ANSWER] = [*thought, *PIECES]
        assert "".join(deltas(alice)) == "".join(PIECES)


def test_a_model_that_is_swapped_for_a_reasoning_one_has_its_stream_withdrawn_once(alice, mountain, llm):
    llm.says[ANSWER] = PIECES
    ask(alice)
    llm.says[ANSWER] = [THOUGHT, "</think>", *PIECES]
    *begun, (_done, reply) = stream(alice)
    assert (("reset", {}) in begun, reply["ai_generated"]) == (True, False)
    assert deltas(alice) == PIECES


def test_a_draft_in_the_reasoning_is_not_the_output(alice, mountain, llm):
    llm.says[FILL] = 'Perhaps {"height": 40}. No.</think>{"height": 3952}'
    assert ask(alice, output_schema=SCHEMA).json()["output"] == {"height": 3952}


@pytest.mark.parametrize("shape", ["<think>{0}</think>{1}", "{0}</think>\n{1}", "{1} <think>{0}</think>"])
async def test_the_answer_does_not_depend_on_where_the_stream_is_cut(llm, model, shape):
    answer, rng = "It is high, as 3 < 4 shows.", random.Random(shape)
    text = shape.format(THOUGHT, answer)
    for _trial in range(25):
        cuts = sorted(rng.sample(range(len(text)), rng.randrange(len(text))))
        llm.says["Answer"] = [text[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert "".join([piece async for piece in model.pieces("Answer", "?")]) == answer


async def test_an_answer_about_the_tag_is_whole_or_refused(llm, model):
    question, llm.says["Answer"] = "What is </think>?", "Never type </think> in a prompt."
    with pytest.raises(ModelUnavailable, match="cannot be told"):
        await model.text("Answer", question)
    llm.says["Greet"] = "Hello."
    await model.text("Greet", "Hi")
    assert await model.text("Answer", question) == "Never type </think> in a prompt."
