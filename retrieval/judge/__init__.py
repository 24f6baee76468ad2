from retrieval.judge.verdicts import Evidence, Judgement, Quote, judge

__all__ = ["Evidence", "Judgement", "Quote", "judge"]
