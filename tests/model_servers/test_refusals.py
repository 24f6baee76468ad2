"""What a server refuses is learnt once, and an unrelated refusal teaches nothing."""

import httpx2
import numpy as np
import pytest
from aiohttp import web

from inference import neural
from retrieval.llm import LanguageModel
from retrieval.models.service import ModelUnavailable, Service
from tests.support.model_servers import TEI, DashScope, OpenAI, format_of, vector_of

SCHEMA = {"type": "object"}


@pytest.fixture
async def model(llm, settings):
    model = LanguageModel(settings.KAIWU_LLM, httpx2.AsyncClient(trust_env=False))
    yield model
    await model.close()


async def fill(model):
    return await model.json("Fill", "Tea?", SCHEMA, max_tokens=200, reasoning_effort="high")


@pytest.mark.parametrize(
    ("complaint", "is_refused", "failed_calls"),
    [
        ("This response_format type is unavailable now", lambda body: format_of(body) == "json_schema", 1),
        ("Unknown field: response_format", format_of, 2),
        ('"llama3" does not support thinking', lambda body: "reasoning_effort" in body, 1),
        ("This model only support stream mode", lambda body: not body["stream"], 1),
        ("parameter.enable_thinking必须设置为false才能进行非流式调用", lambda body: not body["stream"], 1),
        ("Range of max_tokens should be [1, 100]", lambda body: body.get("max_tokens", 0) > 100, 1),
        ("Bad request", lambda body: format_of(body) == "json_schema", 2),
    ],
)
async def test_a_refusal_is_remembered(llm, model, complaint, is_refused, failed_calls):
    llm.complaint, llm.says["Fill"] = complaint, lambda body: 400 if is_refused(body) else '{"a": 1}'
    assert [await fill(model) for _ in range(4)] == [{"a": 1}] * 4
    assert len(llm.asked) == 4 + failed_calls


@pytest.mark.parametrize(
    ("complaint", "field"),
    [
        ("You must be verified to stream this model", "stream"),
        ("Extra input: stream_options", "stream_options"),
    ],
)
async def test_a_stream_that_is_refused_is_made_another_way(llm, model, complaint, field):
    llm.complaint, llm.says["Answer"] = complaint, lambda body: 400 if body.get(field) else "Yes."
    for _ in range(2):
        assert [piece async for piece in model.pieces("Answer", "Tea?")] == ["Yes."]
    assert len(llm.asked) == 3


@pytest.mark.parametrize("refusals", [1, 99], ids=["once", "whatever is sent"])
@pytest.mark.parametrize(
    "complaint",
    [
        "Input data may contain inappropriate content.",
        "upstream error",
        "'max_tokens' or 'max_completion_tokens' is too large: 200. The maximum context length is 4096 tokens",
        "Invalid schema for response_format 'reply': 'format' is not permitted.",
    ],
)
async def test_a_refusal_of_one_request_changes_nothing_for_the_next(llm, model, complaint, refusals):
    llm.complaint, llm.says["Fill"] = complaint, lambda _body: 400 if len(llm.asked) <= refusals else "{}"
    if refusals == 1:
        await fill(model)
    else:
        with pytest.raises(ModelUnavailable, match="HTTP 400"):
            await fill(model)
    llm.says["Fill"] = "{}"
    await fill(model)
    assert llm.asked[-1] == llm.asked[0]


async def test_what_a_server_has_taken_before_is_never_given_up_on_a_guess(llm, model):
    statuses = iter(["{}", 400, "{}", 400, "{}", "{}"])
    llm.says["Fill"] = lambda _body: next(statuses)
    for _ in range(4):
        await fill(model)
    assert llm.asked[-1] == llm.asked[0]


async def test_one_complaint_about_what_a_server_has_taken_before_is_not_believed(llm, model):
    statuses = iter(["{}", 400, "{}", "{}"] * 2)
    llm.complaint, llm.says["Fill"] = "response_format is malformed", lambda _body: next(statuses)
    for _ in range(6):
        await fill(model)
    assert llm.asked[-1] == llm.asked[0]


async def test_a_reasoning_model_of_openais_gets_neither_max_tokens_nor_temperature():
    with OpenAI() as server:
        service = Service(server.url("/v1"), "o4-mini", server.key, extra_body={"temperature": 0})
        model = LanguageModel(service, httpx2.AsyncClient(trust_env=False))
        assert [await fill(model) for _ in range(3)] == [{}] * 3
        await model.close()
    assert (len(server.refused), server.taken[-1]["max_completion_tokens"]) == (2, 8200)


async def test_embeddings_come_in_order_in_batches_of_the_size_that_was_named(settings, resources):
    texts = [f"text {n}" for n in range(25)]
    expected = np.array([vector_of(text) for text in texts])
    with DashScope() as server:
        settings.KAIWU_EMBEDDING = Service(server.url("/compatible-mode/v1/embeddings"), "v4", server.key)
        for _ in range(2):
            vectors = await neural.embed(1, texts)
            assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))
    assert (len(server.refused), sorted(len(body["input"]) for body in server.taken)) == (
        1,
        [5, 5, *[10] * 4],
    )


async def test_tei_gets_its_own_request_and_batch_size_and_its_scores_become_logits(settings, resources):
    with TEI() as server:
        settings.KAIWU_RERANK = Service(server.url("/rerank"), "")
        for query in ("玉山", "雪山"):
            logits = await neural.rerank(1, query, [f"高{n}公尺" for n in range(3915, 3955)], 128)
            assert logits == pytest.approx([-2.944] * 37 + [3.892] + [-2.944] * 2, abs=0.01)
    assert len(server.refused) == 2


@pytest.mark.parametrize("complaint", ["Model not exist.", "Each input must have at most 8 tokens. Given: 9"])
async def test_a_refusal_that_is_not_about_the_batch_leaves_its_size(site, settings, resources, complaint):
    sizes = []

    async def embeddings(request):
        sizes.append(len((await request.json())["input"]))
        if len(sizes) == 1:
            return web.json_response({"error": complaint}, status=400)
        return web.json_response({"data": [{"embedding": [1]}] * sizes[-1]})

    settings.KAIWU_EMBEDDING = Service(site.route("/embeddings", embeddings), complaint)
    with pytest.raises(ModelUnavailable, match=complaint):
        await neural.embed(1, ["tea"] * 16)
    await neural.embed(1, ["tea"] * 16)
    assert sizes == [16, 16]
