"""This module calls the rerank and embedding services that can take the local models' place."""

import asyncio
import json
import math
import re
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from retrieval.models.failures import complaint_in, describe, unavailable
from retrieval.models.service import ModelUnavailable, Service

if TYPE_CHECKING:
    import httpx2

T = TypeVar("T")
ClientFor = Callable[[str], "httpx2.AsyncClient"]

_TOO_MANY = re.compile(
    r"batch|too many|(larger|more) than|at most|max(imum)?\b.*\b(input|document|text|item)", re.IGNORECASE
)
_TOO_LONG = re.compile(r"token|character", re.IGNORECASE)
_UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)


@dataclass
class _ServiceTraits:
    batch_size: int | None = None
    is_tei: bool = False  # Text Embeddings Inference has a rerank request of its own.
    # Most services give probabilities. llama.cpp gives logits, of which a few may lie from 0 to 1 too.
    gives_logits: bool = False


@cache
def _traits_of(_service: Service) -> _ServiceTraits:
    return _ServiceTraits()


class _Refused(ModelUnavailable):
    """The service found fault with the request. `complaint` may quote it, so is not for the log."""

    complaint = ""


async def post(client_for: ClientFor, service: Service, body: dict[str, Any]) -> Any:
    from httpx2 import HTTPError, InvalidURL  # A server that uses no service starts without it.

    headers = {"Content-Type": "application/json"}
    if service.api_key:
        headers["Authorization"] = f"Bearer {service.api_key}"
    named = {"model": service.model, **body} if service.model else body
    try:
        response = await client_for(service.url).post(service.url, content=json.dumps(named), headers=headers)
        if response.status_code == 200:
            return response.json()
        complaint = complaint_in(response.text)
    except (HTTPError, InvalidURL) as error:
        raise unavailable(describe(error), service, []) from None
    except (ValueError, RecursionError):
        raise ModelUnavailable("its reply is not JSON") from None
    sent = [str(text) for value in body.values() for text in (value if isinstance(value, list) else [value])]
    failure = unavailable(f"HTTP {response.status_code}: {complaint}", service, sent)
    if response.status_code in (400, 413, 422):
        failure = _Refused(str(failure))
        failure.complaint = complaint
    raise failure


async def rerank(client_for: ClientFor, service: Service, query: str, texts: Sequence[str]) -> list[float]:
    """Return logits, by the request that Cohere, Jina, Voyage, vLLM and llama.cpp share, or else by TEI's."""
    traits = _traits_of(service)

    async def ask(batch: list[str]) -> list[float]:
        as_tei = traits.is_tei
        fields = {"texts": batch, "truncate": True} if as_tei else {"documents": batch}
        try:
            body = await post(client_for, service, {"query": query, **fields})
        except _Refused as refusal:
            if as_tei or not re.search(r"missing field .?texts", refusal.complaint):
                raise
            traits.is_tei = True
            return await ask(batch)
        return _scores(body, len(batch))

    scores = await _in_batches(service, ask, list(texts), traits.batch_size)
    traits.gives_logits |= not all(0 <= score <= 1 for score in scores)
    if traits.gives_logits:
        return scores
    return [math.log((score + 1e-5) / (1 - score + 1e-5)) for score in scores]


def _scores(body: Any, count: int) -> list[float]:
    try:
        rows = body if isinstance(body, list) else body.get("results") or body["data"]
        found = {row["index"]: float(row.get("relevance_score", row.get("score"))) for row in rows}
        return list(map(float, np.asarray_chkfinite([found[index] for index in range(count)])))
    except _UNREADABLE:
        raise ModelUnavailable("its reply does not have a score for each text") from None


async def embed(client_for: ClientFor, service: Service, texts: Sequence[str]) -> NDArray[np.float32]:
    """Return vectors of length 1, by OpenAI's embeddings request."""

    async def ask(batch: list[str]) -> list[Any]:
        body = await post(client_for, service, {"input": batch})
        # Gemini leaves out an index of 0, and some servers leave out all.
        found = {row.get("index", place): row["embedding"] for place, row in enumerate(body["data"])}
        return [found[index] for index in range(len(batch))]

    try:
        rows = await _in_batches(service, ask, list(texts), _traits_of(service).batch_size)
        vectors = np.asarray_chkfinite(rows, np.float32)
        if not vectors.size:
            raise ValueError
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12))
    except _UNREADABLE:
        raise ModelUnavailable("its reply does not have a vector for each text") from None


async def _in_batches(
    service: Service, ask: Callable[[list[str]], Awaitable[list[T]]], texts: list[str], size: int | None
) -> list[T]:
    """Ask about all the texts, in batches as large as the service takes."""
    if size and len(texts) > size:
        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        replies = await asyncio.gather(*(_in_batches(service, ask, batch, None) for batch in batches))
        return [row for reply in replies for row in reply]
    try:
        return await ask(texts)
    except _Refused as refusal:
        if not (smaller := _smaller_batch(refusal.complaint, len(texts))):
            raise
    rows = await _in_batches(service, ask, texts, smaller)
    traits = _traits_of(service)
    traits.batch_size = min(smaller, traits.batch_size or smaller)
    return rows


def _smaller_batch(complaint: str, refused: int) -> int | None:
    """Return the size that a complaint about the batch names, or else half of the refused one."""
    if refused < 2 or not _TOO_MANY.search(complaint) or _TOO_LONG.search(complaint):
        return None
    named = [size for size in map(int, re.findall(r"\b\d{1,4}\b", complaint)) if 0 < size < refused]
    return max(named, default=(refused + 1) // 2)
