"""Checks a claim against sources with no language model."""

from retrieval.judge.verdicts import Judgement, Quote, judge

__all__ = ["Judgement", "Quote", "judge"]
