"""This module says how likely a match is to be a true hit, whatever else was found.

Ranking compares matches with each other, so the best of a bad lot ranks as well as a true hit. These signals do
not. Their constants were chosen by eye from 130 questions, half of them about subjects that the corpus lacked
(DRCD, Cranfield, and Chinese questions about English abstracts). The result is not a measured probability.
"""

import math
import re

from retrieval.index.matching import Match
from retrieval.index.relevance import NEARLY_ALL, needed_share, share_of

LEAST_CONFIDENCE = 0.1  # If no match reaches this, nothing was found. At 0.2, one true lot in fifty was lost.

# Each signal gives log-odds: its weight, times how far it is past the value at which a match is as likely as not.
_WEIGHT_OF_SHARE = 12
_WEIGHT_OF_COSINE = 20
_EVEN_COSINE = 0.66  # With the local embedder. Texts in one language are alike whatever their subject.
_EVEN_COSINE_OF_TRANSLATION = 0.5
_EVEN_LOGIT = -2
_MOST_ODDS = 3  # Words or meaning give at most this much either way, so that the reranker can overrule them.
_WEIGHT_OF_EACH = 0.6  # When there is a logit, it and the first stage each count this much.

# Neither the models nor shared characters tell 張國華 from 張國榮, so a person's name must be there as it was typed.
_FAMILY_NAMES = (
    "王李张刘陈杨黄赵吴徐孙朱胡郭何林罗郑梁谢宋唐许韩冯邓曹彭曾萧蔡潘董袁蒋杜叶苏魏吕沈姚卢廖赖洪邱庄周"
)
_PERSON = re.compile(rf"(?:[{_FAMILY_NAMES}]|欧阳|司马|诸葛)[\u4e00-\u9fff]{{2}}")
_OTHER_PERSON = 0.05  # The confidence in a match that lacks the name.


def confidence(match: Match, logit: float | None, *, knows_embedder: bool) -> float:
    """Return a number from 0 to 1. Another embedder's cosines are on a scale of its own, and count as even."""
    if _lacks_person(match):
        return _OTHER_PERSON
    even = _EVEN_COSINE_OF_TRANSLATION if match.is_translation else _EVEN_COSINE
    by_meaning = _WEIGHT_OF_COSINE * (match.cosine - even) if knows_embedder or not match.cosine else 0
    by_words = _WEIGHT_OF_SHARE * (share_of(match) - needed_share(match))
    odds = min(max(by_words, by_meaning, -_MOST_ODDS), _MOST_ODDS)
    if logit is not None:
        reranked = _WEIGHT_OF_EACH * (odds + logit - _EVEN_LOGIT)
        # The reranker makes little of a bare name or code.
        odds = max(odds, reranked) if share_of(match) >= NEARLY_ALL else reranked
    return (1 + math.tanh(odds / 2)) / 2


def _lacks_person(match: Match) -> bool:
    terms, section = match.question.terms, match.section
    if match.is_translation or not _PERSON.fullmatch(name := terms.fold(terms.query).strip()):
        return False
    return name not in "".join(terms.fold(f"{section.title}。{section.text}").split())
