"""Serves the reranker and the embedder, local or remote, fairly between organisations."""

import asyncio
import logging
import os
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from core.cache import TenantCache
from core.http import service_client
from core.resources import PerLoop
from retrieval.models import remote
from retrieval.models.catalog import EMBEDDER, RERANKER, LocalModel
from retrieval.models.service import ModelUnavailable

if TYPE_CHECKING:
    from retrieval.models.local import Encoder

logger = logging.getLogger(__name__)

T = TypeVar("T")

SECONDS = 5  # The longest wait for a model, chosen by judgement.
_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Tokens waiting for each local model: about two seconds of work. One organisation may have two thirds.
MOST_WAITING = 6000 * _CORES

# Each model has its own threads and its own queue, so that a query's vector never waits for reranking.
_threads = {model: ThreadPoolExecutor(_CORES, thread_name_prefix="model") for model in (RERANKER, EMBEDDER)}
_waiting = {model: PerLoop[Counter[int]](Counter) for model in (RERANKER, EMBEDDER)}
_encoders: dict[Path, "Future[Encoder]"] = {}
_scores = PerLoop(
    lambda: TenantCache[float](100_000, size=lambda _: 1, lifetime=lambda _: 15 * 60), TenantCache.close
)


def local_models_in_use() -> list[LocalModel]:
    services = {RERANKER: settings.KAIWU_RERANK, EMBEDDER: settings.KAIWU_EMBEDDING}
    return [model for model, service in services.items() if settings.KAIWU_LOCAL_MODELS and not service]


def reranker_is_configured() -> bool:
    return bool(settings.KAIWU_RERANK or settings.KAIWU_LOCAL_MODELS)


def can_rerank() -> bool:
    """Say whether there is a reranker. If it is on disk, this also starts loading it."""
    return bool(settings.KAIWU_RERANK or _encoder(RERANKER))


def embedder_name() -> str | None:
    """Return None if there is no embedder yet. Only vectors made under one name can be compared."""
    if service := settings.KAIWU_EMBEDDING:
        return f"{service.url} {service.model}"
    folder = EMBEDDER.folder_in(settings.KAIWU_MODELS_DIR)
    return folder.name if settings.KAIWU_LOCAL_MODELS and folder.exists() else None


async def rerank(
    organisation_id: int, query: str, texts: Sequence[str], tokens: int, *, essential: bool = False
) -> list[float]:
    """Return a logit for each text, of which a local model reads only `tokens`. Raises `ModelUnavailable`.

    `essential` work has a longer queue: it finishes a ranking, or decides whether anything is found at all.
    """
    cache, keys = _scores.get(), {text: hash((query, text, tokens)) for text in texts}
    scores = {text: cache.get(organisation_id, key) for text, key in keys.items()}
    if new := [text for text, score in scores.items() if score is None]:
        if settings.KAIWU_RERANK:
            found = await _in_time(remote.rerank(service_client, settings.KAIWU_RERANK, query, new))
        else:
            bound = MOST_WAITING * (2 if essential else 1)
            with _queued(RERANKER, organisation_id, len(new) * tokens, bound):
                found = await _locally(RERANKER, new, lambda it, text: it.relevance(query, text, tokens))
        for text, score in zip(new, found, strict=True):
            scores[text] = score
            cache.put(organisation_id, keys[text], score)
    return [scores[text] or 0.0 for text in texts]


async def embed(organisation_id: int, texts: Sequence[str]) -> NDArray[np.float32]:
    """Return a vector of length 1 for each text. Raises `ModelUnavailable`."""
    if settings.KAIWU_EMBEDDING:
        return await _in_time(remote.embed(service_client, settings.KAIWU_EMBEDDING, texts))
    with _queued(EMBEDDER, organisation_id, sum(min(len(text), 128) for text in texts), MOST_WAITING):
        return np.array(await _locally(EMBEDDER, texts, lambda model, text: model.embedding(text)))


@contextmanager
def _queued(model: LocalModel, organisation_id: int, tokens: int, bound: int) -> Iterator[None]:
    waiting = _waiting[model].get()
    if waiting.total() >= bound or waiting[organisation_id] >= bound * 2 // 3:
        raise ModelUnavailable("busy")
    waiting[organisation_id] += tokens
    try:
        yield
    finally:
        waiting -= Counter({organisation_id: tokens})


async def _locally(model: LocalModel, texts: Sequence[str], run: Callable[["Encoder", str], T]) -> list[T]:
    loading, loop = _encoder(model), asyncio.get_running_loop()
    if not loading:
        raise ModelUnavailable("not prepared")

    def work(text: str) -> T:
        if loading.exception():
            raise ModelUnavailable("its files could not be loaded")
        return run(loading.result(), text)

    running = [loop.run_in_executor(_threads[model], work, text) for text in texts]
    return await _in_time(asyncio.gather(*running))


async def _in_time(work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, SECONDS)
    except (TimeoutError, ModelUnavailable) as error:
        logger.warning("A model's step was skipped: %s", str(error) or "timeout")
        raise ModelUnavailable(str(error)) from None


def _encoder(model: LocalModel) -> "Future[Encoder] | None":
    if not settings.KAIWU_LOCAL_MODELS:
        return None
    folder = model.folder_in(settings.KAIWU_MODELS_DIR)
    if folder not in _encoders and folder.exists():
        _encoders[folder] = _threads[model].submit(_load, folder)
    return _encoders.get(folder)


def _load(folder: Path) -> "Encoder":
    from retrieval.models.local import Encoder  # A server without models does not pay for the import.

    try:
        return Encoder(folder)
    except Exception:
        logger.exception("The model in %s is damaged. Delete that folder, and start Kaiwu again.", folder)
        raise
