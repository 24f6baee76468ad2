"""This module serves the entailment model, which is loaded only when a claim first needs it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings

from inference.neural import ENTAILER, MOST_WAITING, RERANKING_QUEUE, in_time, local_models_in_use
from inference.queues import Pace
from retrieval.models.service import ModelUnavailable

if TYPE_CHECKING:
    from retrieval.models.entailment import EntailmentModel

_SHARE_OF_QUEUE = 0.5  # It is refused before the reranker's student, on which every search depends.
_BYTES_A_TOKEN = 4
_PACE = Pace(0.0017)  # It starts from what one core of an AMD Zen 3 took.


async def entailments(organisation_id: int, pairs: Sequence[tuple[str, str]]) -> list[float]:
    """Return the probability that each pair's second text follows from its first. Raises `ModelUnavailable`."""
    folder = ENTAILER.folder_in(settings.KAIWU_MODELS_DIR)
    if ENTAILER not in local_models_in_use() or not folder.exists():
        raise ModelUnavailable("not prepared")
    RERANKING_QUEUE.require_room(organisation_id, _SHARE_OF_QUEUE * MOST_WAITING)
    loading = _loading(folder)

    def work(pair: tuple[str, str], tokens: int) -> float:
        if error := loading.exception():
            raise ModelUnavailable(f"{folder} is damaged ({error}). Delete it, and start Kaiwu again.")
        return _PACE.timed(partial(loading.result().entailment, *pair), tokens)

    sized = [(pair, len("".join(pair).encode()) // _BYTES_A_TOKEN) for pair in pairs]
    queued = [
        RERANKING_QUEUE.submit(organisation_id, _PACE, size, partial(work, pair, size))
        for pair, size in sized
    ]
    return await in_time(asyncio.gather(*queued))


@cache
def _loading(folder: Path) -> "Future[EntailmentModel]":
    return RERANKING_QUEUE.threads.submit(_load, folder)


def _load(folder: Path) -> "EntailmentModel":
    from retrieval.models.entailment import (
        EntailmentModel,
    )  # A server without models does not pay for the import.

    return EntailmentModel(folder)
