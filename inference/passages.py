"""A page's best passages are found by words, and the reranker settles their order where words leave doubt."""

import asyncio
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Self

from django.utils.translation import gettext_lazy as _

from core.errors import Message
from inference import neural
from retrieval.bm25 import Terms
from retrieval.chinese import to_simplified
from retrieval.everyday.cantonese import in_standard_chinese
from retrieval.glossary import Glossary
from retrieval.models.service import ModelUnavailable
from retrieval.passages import Passage, best_passages, leading_passages

# These were set by hand, and the `passages` benchmark measures them.
_TOKENS = 200  # The reranker reads this many of the query and a passage.
_CONTENDERS = 4  # Passages that the reranker may read.
_SHARE_OF_BEST = 0.7  # Of the best passage's BM25 score, which a contender must reach.
_WEIGHT_OF_WORDS = 12  # Logits that the best BM25 score adds.
_LEAST_MATCH = (
    0.02  # Below this BM25 score no word is shared, as across languages, and only the model can tell.
)
_UNMATCHED_CONTENDERS = 12  # Opening passages that it then reads.


class Gap(Enum):
    """A gap is a reason why the passages that were chosen may not be the best."""

    NO_RERANKER = auto()
    OPENING_ONLY = auto()

    @property
    def message(self) -> Message:
        if self is Gap.NO_RERANKER:
            return _("The reranker was not available, so passages were chosen by their words.")
        return _("A page shares no word with the query, so its passages come only from its opening.")


@dataclass(frozen=True)
class Scorer:
    """A scorer scores texts against one query, on behalf of one organisation."""

    organisation_id: int
    query: str
    glossary: Glossary

    def asking(self, query: str) -> Self:
        return replace(self, query=query)

    async def logits(
        self, texts: list[str], tokens: int, *, student: bool = False, essential: bool = False
    ) -> list[float]:
        """Return the reranker's verdict on each text, or raise `ModelUnavailable`."""
        query, *texts = map(self._as_learnt, (in_standard_chinese(self.query), *texts))
        return await neural.rerank(
            self.organisation_id, query, texts, tokens, student=student, essential=essential
        )

    async def readings(self, passages: list[list[str]], tokens: int) -> list[list[float]]:
        """Return the pointer's log odds for the sentences that follow each heading, or raise `ModelUnavailable`."""
        query = self._as_learnt(in_standard_chinese(self.query))
        reworded = [list(map(self._as_learnt, passage)) for passage in passages]
        return await neural.read(self.organisation_id, query, reworded, tokens)

    def _as_learnt(self, text: str) -> str:
        """The reranker learnt its Chinese in the Mainland's script and words."""
        return to_simplified(self.glossary.reword(text, "CN"))

    async def passages(
        self, text: str, count: int, *, use_model: bool = True
    ) -> tuple[list[Passage], Gap | None]:
        """Return the best passages, best first. Without the model, words alone decide."""
        terms = Terms(self.query, self.glossary)
        found = await asyncio.to_thread(best_passages, terms, text, max(count, _CONTENDERS))
        if not found:
            return [], None
        has_model = use_model and neural.reranker_is_configured()
        if found[0].score < _LEAST_MATCH:
            contenders = leading_passages(text, _UNMATCHED_CONTENDERS) if has_model else found[:count]
            rest, unseen = [], text[contenders[-1].end :] if contenders else ""
            gap = Gap.OPENING_ONLY if any(map(str.isalnum, unseen)) else None
        else:
            contenders = [passage for passage in found if passage.score >= _SHARE_OF_BEST * found[0].score]
            rest, gap = found[len(contenders) :], None
        try:
            return [*await self._ordered(contenders), *rest][:count] if has_model else found[:count], gap
        except ModelUnavailable:
            return found[:count], Gap.NO_RERANKER

    async def _ordered(self, passages: list[Passage]) -> list[Passage]:
        if len(passages) < 2:
            return passages
        logits = await self.logits([passage.text for passage in passages], _TOKENS)
        best = passages[0].score or 1
        marks = {
            p: logit + _WEIGHT_OF_WORDS * p.score / best for p, logit in zip(passages, logits, strict=True)
        }
        return sorted(passages, key=lambda passage: -marks[passage])
