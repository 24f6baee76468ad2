"""Each model service is asked what a search would ask of it, at the same size."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TypeVar

from django.conf import settings
from django.core import mail

from core.http import service_client
from core.resources import close_resources
from inference import neural
from inference.language_model import language_model
from kaiwu.doctor import Caution, Checks, Fault, mended_by
from retrieval.models import remote
from retrieval.models.service import ModelUnavailable
from search.ranking.cascade import MOST_READ

T = TypeVar("T")
Question = Callable[[], Awaitable[str]]

_QUERY = "玉山有多高"
_PASSAGE = "玉山主峰海拔三千九百五十二公尺，是台灣最高的山。"
_TEXTS = [f"{number} {_PASSAGE * 8}" for number in range(MOST_READ)]  # As many and as long as a search's.
_GREET = "Reply with one word."
_SCHEMA = {"type": "object", "properties": {"is_greeting": {"type": "boolean"}}, "required": ["is_greeting"]}
_REPLY_TOKENS = 600  # As for a basic answer.
_MOST_WORDS = 5000  # Enough to find a server that has been left at a context of 4,096 tokens.
_CONTEXT_REMEDY = (
    "Make the server's context (OLLAMA_CONTEXT_LENGTH, or vLLM's --max-model-len) at least KAIWU_LLM_CONTEXT."
)
# A red square of 32 pixels, as a PNG.
_PICTURE = (
    "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAJ0lEQVR42u3N"
    "sQkAAAjAsP7/tF7hIASyp6lTCQQCgUAgEAgEgi/BAjLD/C5w/SM9AAAAAElFTkSuQmCC"
)


def checks() -> Checks:
    questions: dict[str, tuple[object, str, Question]] = {
        "language model": (settings.KAIWU_LLM, "KAIWU_LLM_BASE_URL", _write),
        "vision model": (settings.KAIWU_VISION, "KAIWU_LLM_VISION_MODEL", _see),
        "reranker": (settings.KAIWU_RERANK, "KAIWU_RERANK_URL", _rerank),
        "embedder": (settings.KAIWU_EMBEDDING, "KAIWU_EMBEDDING_URL", _embed),
        "moderation": (settings.KAIWU_MODERATION, "KAIWU_MODERATION_URL", _moderate),
    }
    for name, (service, setting, question) in questions.items():
        if service:
            yield name, partial(_service, setting, question)
    if settings.KAIWU_EMAIL_URL or settings.KAIWU_PUBLIC_URL:
        yield "mail", _mail


def _service(setting: str, question: Question) -> str:
    async def ask() -> str:
        try:
            return await question()
        finally:
            await close_resources()

    with mended_by(f"Check {setting}, and the model and key that go with it."):
        return asyncio.run(ask())


async def _write() -> str:
    async with language_model() as model:
        await model.text(_GREET, "Hello", max_tokens=_REPLY_TOKENS)
    async with language_model() as model:
        async for _piece in model.pieces(_GREET, "Hello", max_tokens=_REPLY_TOKENS):
            pass
    async with language_model() as model:
        await model.json("Say whether the text is a greeting.", "Hello", _SCHEMA, max_tokens=_REPLY_TOKENS)
    await _fill_the_context()
    needs = f" (with {', '.join(model.concessions)})" if model.concessions else ""
    return f"answers whole, streamed and in JSON{needs}"


async def _fill_the_context() -> None:
    try:
        async with language_model() as model:
            words = min(model.room(_GREET, _REPLY_TOKENS), _MOST_WORDS)
            read = await model.tokens_read(_GREET, " the" * words)  # One token each, for any tokenizer.
    except ModelUnavailable as error:
        if isinstance(error.__cause__, TimeoutError):
            remedy = "Raise KAIWU_LLM_TIMEOUT, lower KAIWU_LLM_CONTEXT, or use a faster model."
            raise Caution(f"It answers short prompts. For a long one: {error}", remedy) from None
        raise Fault(f"It refuses a long prompt: {error}", _CONTEXT_REMEDY) from None
    if read and read < words:
        raise Fault(f"It read only {read} tokens of a prompt of {words}.", _CONTEXT_REMEDY)


async def _see() -> str:
    content = [{"type": "image_url", "image_url": {"url": _PICTURE, "detail": "low"}}]
    async with language_model(vision=True) as model:
        await model.text("Name the image's colour in one word.", content, max_tokens=200)
    return "describes an image"


async def _rerank() -> str:
    assert settings.KAIWU_RERANK
    scores = await _in_time(remote.rerank(service_client, settings.KAIWU_RERANK, _QUERY, _TEXTS))
    return f"scores {len(scores)} texts"


async def _embed() -> str:
    assert settings.KAIWU_EMBEDDING
    vectors = await _in_time(remote.embed(service_client, settings.KAIWU_EMBEDDING, _TEXTS))
    return f"gives {len(vectors)} vectors of {vectors.shape[1]} dimensions"


async def _moderate() -> str:
    assert settings.KAIWU_MODERATION
    sent = {"input": [_QUERY, _PASSAGE]}
    reply = await _in_time(remote.post(service_client, settings.KAIWU_MODERATION, sent))
    match reply:
        case {"results": [{"flagged": bool()}, {"flagged": bool()}]}:
            return "gives a verdict on each text"
    raise ModelUnavailable("its reply does not have a verdict for each text")


async def _in_time(work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, neural.SECONDS)
    except TimeoutError:
        raise ModelUnavailable(f"no reply within {neural.SECONDS} s, after which Kaiwu gives up") from None


def _mail() -> str:
    if not settings.KAIWU_EMAIL_URL:
        raise Caution("Links for signing up and resetting passwords go to the log.", "Set KAIWU_EMAIL_URL.")
    with mended_by("Check KAIWU_EMAIL_URL, as in smtp+tls://user:password@host:587."), mail.get_connection():
        return "the server takes this login"
