"""Checks a claim against sources with no language model."""

from retrieval.judge.sources import Quote
from retrieval.judge.verdicts import Judgement, Verdict, judge

__all__ = ["Judgement", "Quote", "Verdict", "judge"]
