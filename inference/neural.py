"""This module serves the reranker and the embedder, local or remote, fairly between organisations."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from core.cache import TenantCache
from core.http import service_client
from core.resources import PerLoop
from inference.queues import ModelQueue, Pace
from retrieval.models import remote
from retrieval.models.catalog import EMBEDDED_TOKENS, EMBEDDER, RERANKER, STUDENT_GRAPH, LocalModel
from retrieval.models.service import ModelUnavailable

if TYPE_CHECKING:
    from retrieval.models.local import Encoder

logger = logging.getLogger(__name__)

T = TypeVar("T")
Text = TypeVar("Text", bound=Sequence[str])

SECONDS = 5  # The longest wait for a model, chosen by judgement.
MOST_WAITING = 4  # Seconds of queued work at which everything is refused. Any more would end in a timeout.
# Other work is refused at these shares of that, and essential work only at the whole. Set by judgement.
_SHARE_FOR_TEACHER = 0.45
_SHARE_FOR_STUDENT = 0.8
_SHARE_FOR_EMBEDDER = 0.5


@dataclass(frozen=True)
class _Runner:
    model: LocalModel
    queue: ModelQueue
    pace: Pace  # It starts from what one core of an AMD Zen 3 took.
    graph: Path | None = None


# The embedder has a queue of its own, so that a query's vector never waits for reranking.
_EMBEDDER = _Runner(EMBEDDER, ModelQueue(), Pace(0.0003))
_TEACHER = _Runner(RERANKER, ModelQueue(), Pace(0.0003))
_STUDENT = _Runner(RERANKER, _TEACHER.queue, Pace(0.0001), STUDENT_GRAPH)

_encoders: dict[tuple[Path, Path | None], "Future[Encoder]"] = {}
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
    return bool(settings.KAIWU_RERANK or (has_student() and _encoder(_TEACHER)))


async def wait_for_reranker() -> None:
    """Load the local reranker now, for a job that would rather wait than have its first search go without."""
    if not settings.KAIWU_RERANK and (loading := list(filter(None, map(_encoder, (_STUDENT, _TEACHER))))):
        await asyncio.to_thread(wait, loading)


def has_student() -> bool:
    """Say whether `rerank(student=True)` is cheaper than `rerank()`. A rerank service has no student."""
    return not settings.KAIWU_RERANK and _encoder(_STUDENT) is not None


def embedder_name() -> str | None:
    """Return None if there is no embedder yet. Only vectors made under one name can be compared."""
    if service := settings.KAIWU_EMBEDDING:
        return f"{service.url} {service.model}"
    folder = EMBEDDER.folder_in(settings.KAIWU_MODELS_DIR)
    return folder.name if settings.KAIWU_LOCAL_MODELS and folder.exists() else None


async def rerank(
    organisation_id: int,
    query: str,
    texts: Sequence[str],
    tokens: int,
    *,
    student: bool = False,
    essential: bool = False,
) -> list[float]:
    """Return a logit for each text, of which a local model reads only `tokens`. Raises `ModelUnavailable`.

    The `student` gives a rougher logit on the same scale, for a third of the work. Under load the teacher is
    refused before the student. `essential` work, which has nothing to fall back on, goes first.
    """
    student = student and not settings.KAIWU_RERANK
    cache, keys = _scores.get(), {text: hash((query, text, tokens, student)) for text in texts}
    scores = {text: cache.get(organisation_id, key) for text, key in keys.items()}
    if new := [text for text, score in scores.items() if score is None]:
        if settings.KAIWU_RERANK:
            found = await _in_time(remote.rerank(service_client, settings.KAIWU_RERANK, query, new))
        else:
            share = 1 if essential else _SHARE_FOR_STUDENT if student else _SHARE_FOR_TEACHER
            runner = _STUDENT if student else _TEACHER
            runner.queue.require_room(organisation_id, share * MOST_WAITING, essential=essential)
            sized = [(text, min(len(query) + len(text), tokens)) for text in new]
            found = await _locally(
                runner,
                organisation_id,
                sized,
                lambda it, text: it.relevance(query, text, tokens),
                essential=essential,
            )
        for text, score in zip(new, found, strict=True):
            scores[text] = score
            cache.put(organisation_id, keys[text], score)
    return [scores[text] or 0.0 for text in texts]


async def read(
    organisation_id: int, query: str, passages: Sequence[Sequence[str]], tokens: int
) -> list[list[float]]:
    """Return the pointer's log odds for each sentence. Raises `ModelUnavailable`.

    A passage is a heading and then sentences. Only an answer asks for this, so it is essential work.
    """
    _TEACHER.queue.require_room(organisation_id, MOST_WAITING, essential=True)
    sized = [(passage, min(len(query) + sum(map(len, passage)), tokens)) for passage in passages]
    return await _locally(
        _TEACHER, organisation_id, sized, lambda it, each: it.reading(query, each, tokens), essential=True
    )


async def embed(organisation_id: int, texts: Sequence[str]) -> NDArray[np.float32]:
    """Return a vector of length 1 for each text. Raises `ModelUnavailable`."""
    if settings.KAIWU_EMBEDDING:
        return await _in_time(remote.embed(service_client, settings.KAIWU_EMBEDDING, texts))
    _EMBEDDER.queue.require_room(organisation_id, _SHARE_FOR_EMBEDDER * MOST_WAITING)
    sized = [(text, min(len(text), EMBEDDED_TOKENS)) for text in texts]
    return np.array(await _locally(_EMBEDDER, organisation_id, sized, lambda it, text: it.embedding(text)))


async def _locally(
    runner: _Runner,
    organisation_id: int,
    texts: list[tuple[Text, int]],
    read: Callable[["Encoder", Text], T],
    *,
    essential: bool = False,
) -> list[T]:
    """Read each text, which comes with an estimate of its tokens."""
    if not (loading := _encoder(runner)):
        raise ModelUnavailable("not prepared")

    def work(text: Text, tokens: int) -> T:
        if loading.exception():
            raise ModelUnavailable("its files could not be loaded")
        return runner.pace.timed(partial(read, loading.result(), text), tokens)

    queued = [
        runner.queue.submit(
            organisation_id, runner.pace, tokens, partial(work, text, tokens), essential=essential
        )
        for text, tokens in texts
    ]
    return await _in_time(asyncio.gather(*queued))


async def _in_time(work: Awaitable[T]) -> T:
    try:
        return await asyncio.wait_for(work, SECONDS)
    except (TimeoutError, ModelUnavailable) as error:
        logger.warning("A model's step was skipped: %s", str(error) or "timeout")
        raise ModelUnavailable(str(error)) from None


def _encoder(runner: _Runner) -> "Future[Encoder] | None":
    if not settings.KAIWU_LOCAL_MODELS:
        return None
    folder = runner.model.folder_in(settings.KAIWU_MODELS_DIR)
    if (files := (folder, runner.graph)) not in _encoders and folder.exists():
        _encoders[files] = runner.queue.threads.submit(_load, *files, reads=runner is _TEACHER)
    return _encoders.get(files)


def _load(folder: Path, graph: Path | None, *, reads: bool) -> "Encoder":
    from retrieval.models.local import Encoder  # A server without models does not pay for the import.

    try:
        return Encoder(folder, graph, reads=reads)
    except Exception:
        logger.exception("The model in %s is damaged. Delete that folder, and start Kaiwu again.", folder)
        raise
