import numpy as np
import pytest
from aiohttp import web
from onnxruntime import InferenceSession

from inference import neural
from retrieval.models.graph import build_graph
from retrieval.models.service import ModelUnavailable, Service

# Query, text, and what the original checkpoints give in transformers at full precision: logit and cosine.
REFERENCE = [
    ("玉山有多高", "玉山主峰海拔3952公尺，是台灣最高的山。", 3.33, 0.581),
    ("玉山有多高", "今天的晚餐是牛肉麵。", -8.71, 0.131),
    ("how long do cats sleep", "貓一天大約睡十五個小時。", 7.45, 0.805),
    ("how long do cats sleep", "Dogs like long walks 🐕.", -7.67, 0.194),
]


@pytest.fixture(autouse=True)
def time_to_load(monkeypatch):
    monkeypatch.setattr(neural, "SECONDS", 60)


@pytest.mark.parametrize(("query", "text", "logit", "cosine"), REFERENCE)
async def test_the_built_graphs_agree_with_the_reference(local_models, resources, query, text, logit, cosine):
    assert await neural.rerank(1, query, [text], 128) == pytest.approx([logit], abs=1.2)
    one, other = await neural.embed(1, [query, text])
    assert one @ other == pytest.approx(cosine, abs=0.05)


async def test_the_student_gives_nearly_the_teachers_logits(local_models, resources):
    assert neural.has_student()
    for query, text, logit, _cosine in REFERENCE:
        [teachers] = await neural.rerank(1, query, [text], 64)
        [students] = await neural.rerank(1, query, [text], 64, student=True)
        assert students != teachers
        assert students == pytest.approx(logit, abs=3)


@pytest.mark.parametrize(("query", "text"), [("", ""), ("茶" * 400, "茶葉" * 5000), ("</s> tea", "</s>")])
async def test_the_student_reads_empty_long_and_odd_texts(local_models, resources, query, text):
    [logit] = await neural.rerank(1, query, [text], 220, student=True)
    assert -15 < logit < 15


async def test_a_rerank_service_has_no_student_and_is_asked_once(local_models, site, settings, resources):
    body = '{"results": [{"index": 0, "relevance_score": 4}]}'
    settings.KAIWU_RERANK = Service(site.page("/rerank", body), "m")
    logits = [await neural.rerank(1, "tea", ["tea"], 64, student=student) for student in (True, False)]
    assert (neural.has_student(), logits, len(site.requests)) == (False, [[4], [4]], 1)


async def test_an_embedding_service_takes_the_local_models_place(site, settings, resources):
    async def embeddings(request):
        texts = (await request.json())["input"]
        return web.json_response(
            {"data": [{"index": n, "embedding": [len(text), 4]} for n, text in enumerate(texts)][::-1]}
        )

    settings.KAIWU_EMBEDDING = Service(site.route("/embeddings", embeddings), "m")
    assert await neural.embed(1, ["abc", ""]) == pytest.approx(np.array([[0.6, 0.8], [0, 1]]))


async def test_embeddings_with_no_index_are_taken_in_order(site, settings, resources):
    body = '{"data": [{"embedding": [1, 0]}, {"index": 1, "embedding": [0, 1]}]}'
    settings.KAIWU_EMBEDDING = Service(site.page("/embeddings", body), "m")
    assert (await neural.embed(1, ["a", "b"])).tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    "rows", ["", "7", *(f'{{"index": 0, "embedding": {bad}}}' for bad in ("[]", "[1, null]", "[NaN]", "1"))]
)
async def test_what_is_no_vector_is_refused(site, settings, resources, rows):
    settings.KAIWU_EMBEDDING = Service(site.page("/embeddings", f'{{"data": [{rows}]}}'), "m")
    with pytest.raises(ModelUnavailable):
        await neural.embed(1, ["abc"])


async def test_a_small_logit_is_not_taken_for_a_probability(site, settings, resources):
    for text, logit in (("far", -6), ("near", 0.99)):
        body = f'{{"results": [{{"index": 0, "relevance_score": {logit}}}]}}'
        settings.KAIWU_RERANK = Service(site.page("/rerank", body), "gives logits")
        assert await neural.rerank(1, "tea", [text], 128) == [logit]


def test_a_students_later_layers_update_only_the_query():
    sizes = {"hidden_size": 8, "num_attention_heads": 2, "num_hidden_layers": 3}
    config = {**sizes, "model_type": "bert", "layer_norm_eps": 1e-5}
    random = np.random.default_rng(0)

    class RandomWeights(dict):
        def __missing__(self, name):
            is_vector = name.endswith("bias") or "LayerNorm" in name
            return self.setdefault(name, random.normal(size=8 if is_vector else (8, 8)).astype(np.float32))

    weights, words = RandomWeights(), random.normal(size=(1, 6, 8)).astype(np.float32)

    def states(config, **inputs):
        session = InferenceSession(build_graph(config, weights).SerializeToString())
        return session.run(None, {"words": words, **inputs})[0]

    student = config | {"full_layers": 1}
    assert states(student, query_tokens=np.array([6])) == pytest.approx(states(config))
    assert states(student, query_tokens=np.array([2])) != pytest.approx(states(config), abs=0.01)
