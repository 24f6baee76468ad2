"""How replies end, by OpenAI's `finish_reason`."""

import json

import httpx2
import pytest

from retrieval.llm import LanguageModel
from retrieval.models.service import ModelUnavailable


def ending(body, content, reason):
    if not body["stream"]:
        return json.dumps({"choices": [{"message": {"content": content}, "finish_reason": reason}]}).encode()
    chunks = [[], [{"delta": {"content": content}}], [{"delta": {}, "finish_reason": reason}]]
    return "".join(f"data: {json.dumps({'choices': choices})}\n\n" for choices in chunks).encode()


@pytest.fixture(params=["whole", "streamed"])
async def ask(request, llm, settings):
    model = LanguageModel(settings.KAIWU_LLM, httpx2.AsyncClient(trust_env=False))

    async def streamed(*prompt, **wishes):
        return "".join([piece async for piece in model.pieces(*prompt, **wishes)])

    yield lambda: (model.text if request.param == "whole" else streamed)("Answer", "Tea?", max_tokens=200)
    await model.close()


@pytest.mark.parametrize("thought", [None, "<think>Tea is"])
async def test_a_model_that_spends_the_limit_on_thinking_gets_more_from_then_on(llm, ask, thought):
    llm.says["Answer"] = lambda body: (
        ending(body, "Yes.", "stop") if body["max_tokens"] > 2000 else ending(body, thought, "length")
    )
    assert [await ask(), await ask()] == ["Yes.", "Yes."]
    assert [body["max_tokens"] for body in llm.asked] == [200, 8200, 8200]


async def test_a_model_that_only_ever_thinks_is_asked_twice(llm, ask):
    llm.says["Answer"] = lambda body: ending(body, "", "length")
    with pytest.raises(ModelUnavailable, match="empty"):
        await ask()
    assert len(llm.asked) == 2


async def test_a_reply_cut_by_a_content_filter_is_no_answer(llm, ask):
    llm.says["Answer"] = lambda body: ending(body, "Tea is not", "content_filter")
    with pytest.raises(ModelUnavailable, match="content_filter"):
        await ask()
