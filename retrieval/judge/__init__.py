from retrieval.judge.verdicts import Judgement, Quote, Verdict, judge

__all__ = ["Judgement", "Quote", "Verdict", "judge"]
