"""The reranker reads the likeliest of the web's results, starting before the last engine has answered."""

import asyncio
from dataclasses import replace

import numpy as np
from django.conf import settings

from inference.passages import Reader
from retrieval.bm25 import Floats, rarity, scores
from retrieval.excerpts import excerpt
from search.planning.subject import Subject
from search.results import Result

MOST_SCORED = 20
# The model's time is in proportion to what it reads, so it reads the best part of each snippet.
_TOKENS, _EXCERPT_BYTES, _TITLE_BYTES = 63, 180, 90


class Scoring:
    def __init__(self, reader: Reader, subject: Subject) -> None:
        self._reader, self._terms = reader, subject.aim
        self._batches: list[asyncio.Task[dict[str, float]]] = []
        self._scored: set[str] = set()

    def start(self, results: list[Result], share: float) -> None:
        """Set the model to work on the likeliest results so far, up to this share of its allowance."""
        room = int(MOST_SCORED * share) - len(self._scored)
        if room <= 0 or not results:
            return
        texts = [result.text for result in results]
        promise = scores(self._terms, texts) + [0.1 / result.rank for result in results]
        likeliest = (results[index] for index in np.argsort(-promise, kind="stable"))
        batch = [result for result in likeliest if result.key not in self._scored][:room]
        self._scored.update(result.key for result in batch)
        self._batches.append(
            asyncio.create_task(self._score(batch, rarity(self._terms.count_in(texts)) + 0.5))
        )

    async def with_logits(self, results: list[Result]) -> list[Result]:
        """Raise `ModelUnavailable` if any batch was refused."""
        self.start(results, 1)
        logits = {
            key: logit for batch in await asyncio.gather(*self._batches) for key, logit in batch.items()
        }
        return [replace(result, logit=logits.get(result.key)) for result in results]

    def cancel(self) -> None:
        for batch in self._batches:
            batch.cancel()

    async def _score(self, results: list[Result], weights: Floats) -> dict[str, float]:
        texts = [self._for_model(result, weights) for result in results]
        logits = await self._reader.logits(texts, _TOKENS, essential=len(self._scored) > len(results))
        return {result.key: logit for result, logit in zip(results, logits, strict=True)}

    def _for_model(self, result: Result, weights: Floats) -> str:
        if settings.KAIWU_RERANK:
            return result.text[:1000]
        title = result.title.encode()[:_TITLE_BYTES].decode(errors="ignore")
        return f"{title} {excerpt(self._terms, weights, result.snippet, _EXCERPT_BYTES - len(title.encode()))}".strip()
